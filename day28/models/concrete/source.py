"""The source domain: results from elsewhere that a site's model starts from."""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from day28.domain.columns import STRENGTH
from day28.domain.errors import InputError
from day28.models.concrete.results import Results
from day28.models.table import as_numbers, as_table


def uci_concrete() -> pd.DataFrame:
    """Yeh's 1,030 results (1998; UCI data set 165, CC BY 4.0) in day28's columns."""
    with files(__package__).joinpath("uci_concrete.csv").open("rb") as table:
        return pd.read_csv(table)


@cache
def uci_results() -> Results:
    table = uci_concrete()
    return source_results(table, list(table.columns.drop(STRENGTH)))


def is_uci(source: Results) -> bool:
    """Whether a source is the shipped table, even in a user's own rounded copy."""
    shipped = uci_results().strength
    return len(source) == len(shipped) and np.allclose(np.sort(source.strength), np.sort(shipped), atol=0.01)


def source_results(table: pd.DataFrame, inputs: list[str]) -> Results:
    if STRENGTH not in table:
        raise InputError("models.source_without_strength", column=STRENGTH)
    try:
        strength = as_numbers(STRENGTH, table[STRENGTH])
        return Results.of(as_table(table, "concrete", inputs), strength)
    except InputError as error:
        raise InputError("models.in_source", fault=error.message) from None
