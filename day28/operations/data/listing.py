"""Names stored samples and their cells for people, whether or not they are still in use."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from day28.domain.columns import AGE, DATE, SAMPLE_ID
from day28.operations.data.ingest_report import Change
from day28.operations.records import as_records
from day28.storage import loads, quarantine
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.validation.record import Record
from day28.validation.table import locate


def last_values(connection: sa.Connection, site: Site, keys: Collection[int]) -> dict[int, dict[str, str]]:
    """By sample and column, each value as text. A withdrawn sample has those that it had last."""
    cells = Record(site, loads.versions(connection, site, keys)).views[0]
    values: dict[int, dict[str, str]] = {key: {} for key in keys}
    for cell in as_records(cells):
        values[cell[KEY]][cell["name"]] = as_text(cell)
    return values


def as_text(cell: dict[str, Any]) -> str:
    number = "" if cell["number"] is None else f"{cell['number']:g}"
    return cell["written"] or cell["text"] or number


def sample_name(site: Site, key: int | None, values: dict[str, str]) -> str:
    """Such as "A-1042 of 2026-04-07", or "#12 at 7 days"."""
    name = (
        values.get(SAMPLE_ID)
        or " ".join(filter(None, [f"#{key}" if key else None, values.get("mix_name")]))
        or "a row"
    )
    day, age = values.get(DATE[site.kind]), values.get(AGE)
    return name + (f" of {day[:10]}" if day else "") + (f" at {age} days" if age else "")


def changes_in(connection: sa.Connection, site: Site, load_id: int) -> list[Change]:
    """What a load corrected and withdrew."""
    cells = quarantine.replaced_in(connection, load_id)
    # A value that only moved to another column, with its header's mapping, has no reason.
    cells = cells[(cells["status"] != "withdrawn") | cells["reason"].notna()]
    values = last_values(connection, site, set(cells[KEY].tolist()))
    return [
        Change(
            cell[KEY],
            sample_name(site, cell[KEY], values[cell[KEY]]),
            cell["column"],
            site.label(cell["column"]),
            cell["old"],
            cell["new"],
            cell["reason"] or "",
            locate("", cell["sheet"], cell["cell"], cell["row"]),
        )
        for cell in as_records(cells)
    ]
