"""Samples as their pages list them, and as a what-if's form shows them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from day28.domain.columns import AGE
from day28.presentation.formats import shown
from day28.presentation.units import ShownUnits
from day28.storage.sites import Site


def strength_headings(units: ShownUnits, columns: Sequence[str]) -> list[str]:
    return [units.title(name).replace(" compressive strength", "") for name in columns]


def sample_rows(
    site: Site, units: ShownUnits, listed: pd.DataFrame, columns: Sequence[str]
) -> list[dict[str, Any]]:
    """Each with `strengths`: the text of each column, and whether it is a result below the limit."""
    rows, target = listed.reset_index().to_dict("records"), site.target
    for row in rows:
        judged = row.get(AGE, target.age_days) == target.age_days
        row["strengths"] = [
            (
                row["operators"].get(name, "")
                + (units.rounded if name.endswith("_mpa") else shown)(row[name]),
                judged and name == target.column and row[name] < row["limit_mpa"],
            )
            for name in columns
        ]
    return rows


def as_typed(units: ShownUnits, rows: pd.DataFrame | None, names: Sequence[str]) -> dict[str, str]:
    """The first row's values as a form shows them."""
    known = {} if rows is None else rows.iloc[0].dropna()
    return {name: units.text(name, known[name]) if name in known else "" for name in names}


def changed_fields(as_shown: Mapping[str, str], typed: Mapping[str, str]) -> dict[str, str]:
    """A form shows rounded values, and one that was left alone must not move the forecast."""
    return {name: text for name, text in typed.items() if text != as_shown.get(name)}
