"""Tells a record of production from one of trial mixes."""

from typing import Literal

import pandas as pd

from day28.domain.columns import FRESH_TESTS, SPECIFIED, SPECIFIED_AGE, Kind, components
from day28.domain.mixes import has_recipe
from day28.domain.pours import CAST

Practice = Literal["cement", "concrete", "pours"]
"""How a site is forecast: as its kind is, or pour by pour."""
DESCRIBING = ("mix_name", "product", "plant", SPECIFIED, SPECIFIED_AGE, *FRESH_TESTS)
"""What a model of pours reads besides the date, the early results and the inputs of a model of recipes."""

# A trial lab repeats its reference mix too, but most of its mixes are cast once or twice.
_LEAST_DAYS, _LEAST_SHARE = 3, 0.5


def practice(kind: Kind, pours: bool) -> Practice:
    return "pours" if pours else kind


def has_pours(tests: pd.DataFrame) -> bool:
    """Whether most of a site's dated castings are of mixes that were cast on three days or more.

    A mix goes by its name, or else its recipe, or else its product. A record without any recipe is one of
    pours from its third day on, since nothing else can forecast it.

    >>> days = pd.date_range("2026-10-01", periods=3)
    >>> trials = pd.DataFrame({"cast_at": days, "cement_kg_m3": [300, 350, 400], "water_kg_m3": 180})
    >>> has_pours(trials), has_pours(trials.assign(cement_kg_m3=300))
    (False, True)
    """
    if CAST not in tests or not (dated := tests[CAST].notna()).any():
        return False
    tests = tests[dated]
    days, recipes = pd.to_datetime(tests[CAST]).dt.normalize(), has_recipe(tests)
    if not recipes.any():
        return bool(days.nunique() >= _LEAST_DAYS)
    names = tests.reindex(columns=["mix_name", "product"])
    unnamed = names["mix_name"].isna()
    masses = (tests[components(tests)].astype(float) / 10).round().where(unnamed & recipes, axis="index")
    mixes = masses.assign(mix=names["mix_name"], product=names["product"].where(unnamed & ~recipes))
    castings = mixes.assign(day=days).drop_duplicates()
    repeats = castings.groupby(list(mixes), dropna=False)["day"].transform("size")
    return bool((repeats >= _LEAST_DAYS).mean() > _LEAST_SHARE)
