"""Models that the first release saved, from simulated data. `format_1/make.py` made them."""

import tempfile
import zipfile
from functools import cache
from pathlib import Path

import pandas as pd

from day28.models.kinds import regressor_for

_ARCHIVE = Path(__file__).parent / "format_1" / "models.zip"


@cache
def stored(name):
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(_ARCHIVE) as archive:
        archive.extractall(folder)
        return regressor_for(name.partition("-")[0]).load(Path(folder, name))


def stored_answers(name):
    """Ordinary rows, then the forecast and the interval's width that the release gave for each."""
    with zipfile.ZipFile(_ARCHIVE) as archive, archive.open(f"{name}.csv") as file:
        rows = pd.read_csv(file)
    return rows, rows.pop("forecast_mpa"), rows.pop("width_mpa")
