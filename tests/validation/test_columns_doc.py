"""The columns' tables in docs/data.md. Run this file to print them as the catalogue has them now."""

from pathlib import Path

import pytest

from day28.domain.columns import describe, usual_names
from day28.domain.units import units_of
from day28.validation import sizes

PAGE = Path(__file__).parents[2] / "docs" / "data.md"


def columns_table(kind):
    lines = ["| column | meaning | role | possible | also read from |", "| --- | --- | --- | --- | --- |"]
    for column in (describe(name, kind) for name in usual_names(kind)):
        possible = "{:g} to {:g} {}".format(*column.possible, column.unit) if column.possible else ""
        others = ", ".join(list(units_of(column))[1:])
        lines.append(f"| `{column.name}` | {column.label} | {column.role} | {possible} | {others} |")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("kind", ["cement", "concrete"])
def test_the_columns_tables_are_current(kind):
    assert f"\n\n{columns_table(kind)}\n" in PAGE.read_text(encoding="utf-8")


def test_the_stated_limits_are_current():
    page = PAGE.read_text(encoding="utf-8")
    limits = [value for name, value in vars(sizes).items() if name.startswith("MAX_")]
    assert limits and all(f"| {limit:,} " in page for limit in limits)


if __name__ == "__main__":
    print(columns_table("cement"), columns_table("concrete"), sep="\n")
