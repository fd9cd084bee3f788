"""What a stored load came to: its counts, what it corrected and withdrew, and what it still asks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from day28.domain.errors import NotFoundError
from day28.operations.data.ingest_report import Change
from day28.operations.data.load_checks import checked_loads
from day28.operations.data.questions import Question, open_questions
from day28.operations.data.undo import list_loads, load_changes
from day28.storage.loads import Load
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class LoadOutcome:
    load: Load
    changes: list[Change]
    questions: list[Question]
    has_checks: bool

    def count(self, what: str) -> int:
        return int(self.load.summary.get(what, 0))

    @property
    def needs_attention(self) -> bool:
        return bool(self.questions or any(map(self.count, ("quarantined", "flagged", "withdrawn"))))


def load_outcomes(workspace: Workspace, site: Site, loads: Sequence[Load]) -> list[LoadOutcome]:
    if not loads:
        return []
    asked, checked = open_questions(workspace, site), checked_loads(workspace, site)
    return [
        LoadOutcome(
            load,
            load_changes(workspace, site, load.id)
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
        raise NotFoundError(f"{site.name} has no load {load_id}; choose one from its history")
    return found[0]
