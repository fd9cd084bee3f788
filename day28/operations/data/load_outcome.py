"""What a stored load came to: its counts, what it corrected and withdrew, and what it still asks."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from day28.domain.columns import SAMPLE_ID, Kind
from day28.domain.errors import NotFoundError
from day28.domain.messages import Message, verbatim
from day28.operations.data.ingest_report import COUNTS, Change, counted
from day28.operations.data.listing import last_values, sample_name
from day28.operations.data.load_checks import checked_loads
from day28.operations.data.questions import Question, open_questions
from day28.operations.data.recording import ACCEPTED, DISCARDED, RESTORED, TYPED_IN, WITHDRAWN
from day28.operations.data.undo import list_loads, load_changes
from day28.operations.sites.recall import remembered
from day28.operations.upkeep.clock import CLOCK
from day28.storage.loads import Load
from day28.storage.results import KEY
from day28.storage.schema import results
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_MOST_ENTERED = 40
_changes = remembered(64)(load_changes)
_BY_HAND = {
    TYPED_IN: Message("loads.from_typing"),
    ACCEPTED: Message("loads.from_accepting"),
    DISCARDED: Message("loads.from_discarding"),
    WITHDRAWN: Message("loads.from_withdrawing"),
    RESTORED: Message("loads.from_restoring"),
    CLOCK: Message("upkeep.from_clock"),
}


def origin(load: Load) -> Message:
    """Its file's name, or what a person did."""
    if load.digest:
        return verbatim(load.file)
    if answer := load.summary.get("answer"):
        return Message("loads.from_answer", **answer)
    return _BY_HAND.get(load.file) or verbatim(load.file)


@remembered(64)
def origins(workspace: Workspace, site: Site) -> dict[str, Message]:
    """What a person did, by what stands for it where a value names its file."""
    return {load.file: origin(load) for load in list_loads(workspace, site) if not load.digest}


@dataclass(frozen=True)
class LoadOutcome:
    """`entered` tells one typed entry from another: each of its samples' key, name and `cells`."""

    load: Load
    kind: Kind
    entered: list[dict[str, Any]]
    changes: list[Change]
    questions: list[Question]
    has_checks: bool

    def count(self, what: str) -> int:
        return int(self.load.summary.get(what, 0))

    @property
    def origin(self) -> Message:
        return origin(self.load)

    @property
    def counts(self) -> Message:
        told = [counted(what, self.count(what), self.kind) for what in COUNTS if self.count(what)]
        return Message("loads.counts", counts=told) if told else Message("loads.no_value_changed")

    @property
    def needs_attention(self) -> bool:
        return bool(self.questions or any(map(self.count, ("quarantined", "flagged", "withdrawn"))))


def load_outcomes(workspace: Workspace, site: Site, loads: Sequence[Load]) -> list[LoadOutcome]:
    if not loads:
        return []
    asked, checked = open_questions(workspace, site), checked_loads(workspace, site)
    entered = _entered(workspace, site, loads)
    return [
        LoadOutcome(
            load,
            site.kind,
            entered.get(load.id, []),
            _changes(workspace, site, load.id)
            if any(map(load.summary.get, ("corrections", "withdrawn")))
            else [],
            [question for question in asked if question.load == load.id],
            load.id in checked,
        )
        for load in loads
    ]


def outcomes_by_id(workspace: Workspace, site: Site, ids: Collection[int]) -> list[LoadOutcome]:
    loads = [load for load in list_loads(workspace, site) if load.id in ids] if ids else []
    return load_outcomes(workspace, site, loads)


def load_outcome(workspace: Workspace, site: Site, load_id: int) -> LoadOutcome:
    if not (found := outcomes_by_id(workspace, site, [load_id])):
        raise NotFoundError("loads.unknown", site=site.name, load=load_id)
    return found[0]


def _entered(workspace: Workspace, site: Site, loads: Sequence[Load]) -> dict[int, list[dict[str, Any]]]:
    small = [load.id for load in loads if not load.digest and 0 < load.summary["new_values"] <= _MOST_ENTERED]
    query = sa.select(*results.c["load_id", KEY, "name", "number", "text", "written"]).order_by(results.c.id)
    query = query.where(results.c.load_id.in_(small), results.c.status != "withdrawn")
    cells: dict[tuple[int, int], dict[str, Any]] = defaultdict(dict)
    with workspace.read() as connection:
        for load_id, key, name, number, text, written in connection.execute(query):
            cells[load_id, key][name] = written or text or number
        known = last_values(connection, site, {key for _, key in cells})
    entered = defaultdict(list)
    for (load_id, key), values in cells.items():
        name = sample_name(site, key, known.get(key) or values)
        shown = {
            column: value for column, value in values.items() if column not in (SAMPLE_ID, site.date_column)
        }
        entered[load_id].append({"key": key, "sample": name, "cells": shown})
    return entered
