"""The forms for results and new samples, and a sample's cells with their history."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import pandas as pd

from day28.domain.columns import AGE
from day28.operations.forecasting.sample_story import Story
from day28.presentation.formats import shown
from day28.presentation.units import ShownUnits
from day28.storage.results import KEY
from day28.storage.sites import Site


@dataclass(frozen=True)
class OpenSample:
    """`due` is the test that its form suggests."""

    key: int
    words: str
    due: Any


def open_choices(waiting: pd.DataFrame) -> tuple[list[OpenSample], list[OpenSample]]:
    """The recent samples, and the older ones that are still open."""
    recent: list[OpenSample] = []
    older: list[OpenSample] = []
    for row in waiting.reset_index().to_dict("records"):
        parts = (row["sample"], row["product"], shown(row["date"]) if pd.notna(row["date"]) else "")
        choice = OpenSample(row[KEY], " · ".join(filter(None, parts)), row["due"])
        (older if row["older"] else recent).append(choice)
    return recent, older


def first_values(site: Site, today: date, asked: Mapping[str, str]) -> dict[str, Any]:
    """What the form of a new sample starts with, unless a link has `asked` for other values."""
    return {site.date_column: today, AGE: site.target.age_days, **asked}


@dataclass(frozen=True)
class Version:
    """`value` is None where the version says that nothing was measured."""

    value: str | None
    in_use: bool
    loaded_at: datetime
    row: dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """`status` is that of the standing version, or `undone`. `text` is None for a withdrawn value."""

    column: str
    title: str
    status: str
    tag: str
    text: str | None
    versions: Sequence[Version]


def cells_shown(
    site: Site, units: ShownUnits, story: Story, local: Callable[[datetime], datetime]
) -> list[Cell]:
    cells = []
    for cell in story.cells(site):
        name, standing = cell["column"], cell["standing"]
        status = standing["status"] if standing else "undone"
        versions = [
            Version(
                units.amount(name, row["value"]) if pd.notna(row["value"]) else None,
                row is standing and status != "quarantined",
                local(row["loaded_at"]),
                row,
            )
            for row in cell["versions"]
        ]
        tag = status if status != "accepted" else "corrected" if cell["corrected"] else ""
        text: str | None = cell["operator"] + units.text(name, cell["value"])
        # A withdrawn sample shows its last values, struck out.
        if story.withdrawal:
            tag = ""
        elif status == "withdrawn":
            text = None
        cells.append(Cell(name, units.title(name), status, tag, text, versions))
    return cells


def tests_by_age(story: Story) -> list[dict[str, Any]]:
    """The tests of the sample's batch, where it has several."""
    if len(story.tests) < 2:
        return []
    return story.tests.reset_index().sort_values(AGE, kind="stable").to_dict("records")
