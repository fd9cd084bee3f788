"""Results that a person enters by hand, in the site's units."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Literal

import pandas as pd
from filelock import Timeout

from day28.domain.columns import AGE, CONCRETE_TARGET, DATE, SAMPLE_ID, describe, in_order, usual_names
from day28.domain.errors import Day28Error, InputError, NotFoundError
from day28.operations.data import quarantine
from day28.operations.data.ingest import IngestReport, ingest_table
from day28.operations.data.site_units import Units
from day28.operations.data.typed import typed_cells, typed_value
from day28.operations.forecasting.sample_story import sample_story
from day28.operations.locks import site_lock
from day28.operations.sites.recall import current_samples
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

Settlement = Literal["correct", "accept", "discard"]

_PATIENCE_SECONDS = 30


@contextmanager
def when_free(workspace: Workspace, site: Site) -> Iterator[None]:
    """The site's lock, for someone who sits waiting: a long training is reported, not sat out."""
    try:
        held = site_lock(workspace, site.name).acquire(timeout=_PATIENCE_SECONDS)
    except Timeout:
        raise Day28Error(
            f"{site.name} is busy, so nothing was saved; try again when it has finished"
        ) from None
    with held:
        yield


def entry_columns(workspace: Workspace, site: Site) -> list[str]:
    """The columns that the site uses or, while it has no results, the usual ones."""
    samples = current_samples(workspace, site)
    used = [name for name in samples if describe(name, site.kind) or name in site.own_inputs]
    always = [SAMPLE_ID, DATE[site.kind], *([AGE] if site.kind == "concrete" else [])]
    return in_order({*always, *used}, site.kind) if len(samples) else usual_names(site.kind)


def enter_value(
    workspace: Workspace, site: Site, units: Units, key: int, column: str, text: str, now: datetime, by: str
) -> IngestReport:
    """Add or correct one cell of a sample on record."""
    cells = _filled(units, {column: text})
    with when_free(workspace, site):
        return quarantine.enter_results(
            workspace, site, sample_story(workspace, site, key).key, cells, now, by
        )


def enter_test(
    workspace: Workspace, site: Site, units: Units, key: int, age: str, strength: str, now: datetime, by: str
) -> IngestReport:
    """A concrete's strength at an age: it fills the batch's planned test, or else becomes a new one."""
    days, cells = typed_value(units, AGE, age), _filled(units, {CONCRETE_TARGET: strength})
    with when_free(workspace, site):
        story = sample_story(workspace, site, key)
        at_that_age = story.tests[story.tests.reindex(columns=[AGE])[AGE] == days]
        if len(planned := at_that_age.index[at_that_age[CONCRETE_TARGET].isna()]):
            return quarantine.enter_results(workspace, site, int(planned[0]), cells, now, by)
        if len(at_that_age):
            raise InputError(f"this batch has its {days:g}-day strength already; correct it on its own page")
        shared = [name for name in story.own if describe(name, site.kind) or name in site.own_inputs]
        test = story.own[shared].assign(**{AGE: days}, **cells).dropna(axis="columns")
        return ingest_table(
            workspace, site.name, test.reset_index(drop=True), now, quarantine.TYPED_IN, by=by
        )


def enter_sample(
    workspace: Workspace, site: Site, units: Units, fields: Mapping[str, str], now: datetime, by: str
) -> IngestReport:
    """A new sample. Like a file's row, one that is on record already is completed, not doubled."""
    cells = _filled(units, fields)
    with when_free(workspace, site):
        return ingest_table(workspace, site.name, pd.DataFrame([cells]), now, quarantine.TYPED_IN, by=by)


def settle(
    workspace: Workspace,
    site: Site,
    units: Units,
    cell: int,
    how: Settlement,
    text: str,
    now: datetime,
    by: str,
) -> IngestReport:
    """Put `text` in place of a quarantined or flagged value or, with none, accept or discard that value."""
    with when_free(workspace, site):
        columns = quarantine.quarantined(workspace, site, flagged=True).set_index("id")["column"]
        if cell not in columns.index:
            raise NotFoundError("this value has been settled already; reload the page")
        if how == "discard" and text.strip():
            raise InputError("a value is typed beside Not measured; press Correct, or empty the field")
        # What was typed is the person's last word, whichever button they pressed.
        if how == "correct" or text.strip():
            value = _filled(units, {columns[cell]: text})[columns[cell]]
            return quarantine.correct(workspace, site, cell, value, now, by)
        return (quarantine.accept if how == "accept" else quarantine.discard)(workspace, site, cell, now, by)


def _filled(units: Units, fields: Mapping[str, str]) -> dict[str, str]:
    if not (cells := typed_cells(units, fields)):
        raise InputError("no value was entered; fill one in")
    return cells
