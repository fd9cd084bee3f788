"""Models that earlier versions saved, from simulated data. `stored/make.py` made them."""

import tempfile
import zipfile
from functools import cache
from pathlib import Path

import pandas as pd

from day28.models.kinds import KINDS


def _archive(model_format):
    return zipfile.ZipFile(Path(__file__).parent / "stored" / f"format_{model_format}.zip")


@cache
def stored(name, model_format=1):
    with tempfile.TemporaryDirectory() as folder, _archive(model_format) as archive:
        archive.extractall(folder)
        return KINDS[name.partition("-")[0]].regressor.load(Path(folder, name))


def stored_answers(name, model_format=1):
    """Ordinary rows, then the forecast and the interval's width that that version gave for each."""
    with _archive(model_format) as archive, archive.open(f"{name}.csv") as file:
        rows = pd.read_csv(file)
    return rows, rows.pop("forecast_mpa"), rows.pop("width_mpa")
