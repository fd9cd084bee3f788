"""Results from another system, such as a LIMS, validated and stored as a file's are."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from day28.domain.columns import AGE, SAMPLE_ID, WATER, components, usual_names
from day28.domain.requests import Entered
from day28.operations.data.ingest import IngestReport, ingest_table
from day28.operations.locks import site_lock
from day28.operations.monitoring.monitor import raise_alerts
from day28.operations.running import jobs
from day28.operations.running.after_change import after_change
from day28.operations.training.due import training_due
from day28.services.api import record_models
from day28.services.dashboard import worker
from day28.services.dependencies import CurrentSite, CurrentWorkspace, Editor
from day28.services.errors import API_VOICE, FieldError
from day28.services.limits import MOST_RESULT_COLUMNS, MOST_RESULT_ROWS, RESULTS_BYTES
from day28.storage import results
from day28.storage.sites import Site, get_site
from day28.storage.workspace import Workspace

router = APIRouter(prefix="/v1/sites/{site}", tags=["Results"], max_body_size=RESULTS_BYTES)

_NEARLY_THE_SAME = 0.8


class Results(Entered):
    samples: list[dict[str, object]] = Field(
        min_length=1,
        max_length=MOST_RESULT_ROWS,
        description="One object a sample, or a test of concrete. A known sample_id adds to that sample.",
        examples=[[{"sample_id": "A-1042", "compressive_3d_mpa": 27.4}]],
        json_schema_extra={
            "items": {"type": "object", "additionalProperties": {"type": ["number", "string", "null"]}}
        },
    )


class Stored(BaseModel):
    site: str
    samples: int = Field(description="How many the site now holds.")
    new_samples: int
    new_values: int
    corrections: int
    withdrawn: int
    changes: list[record_models.Change] = Field(
        description="What was corrected or withdrawn, old beside new."
    )
    questions: list[record_models.Question] = Field(
        description="What has two readings, and waits for an answer."
    )
    quarantined: int = Field(description="Impossible values, which are kept apart and never used.")
    flagged: int = Field(description="Unusual values, which are used.")
    faults: list[str] = Field(description="The first few quarantined values, each with its reason.")
    loads: list[int] = Field(description="For day28 undo. Empty where nothing was new.")
    forecasts_issued: int
    training_due: str | None = Field(description="Why a retraining follows in the background, if one does.")
    notes: list[str]


@dataclass
class _Change:
    """A request that changes the record, and what follows it."""

    workspace: CurrentWorkspace
    site: CurrentSite
    user: Editor
    start_worker: Annotated[worker.Starter, Depends(worker.starter)]

    @property
    def by(self) -> str:
        return self.user.name

    def made(self, change: Callable[[datetime], IngestReport]) -> Stored:
        workspace, name = self.workspace, self.site.name
        with site_lock(workspace, name):
            # Read once the lock is held, so that a load which waited is not dated before the one ahead of it.
            now = datetime.now(UTC)
            report = change(now)
            if report.dry_run:
                return Stored.model_validate(
                    {**API_VOICE.as_json(report), "forecasts_issued": 0, "training_due": None}
                )
            if report.changed:
                raise_alerts(workspace, name, now)
            issued, problems = after_change(workspace, name, now)
            report.notes += problems
            site = get_site(workspace, name)
            due = training_due(workspace, site, now)
        if due and report.changed:
            # Training takes minutes and gigabytes, so it is left to the dashboard's worker.
            jobs.ask_for(workspace, site, "update", now, self.by)
            self.start_worker(workspace)
        return Stored.model_validate(
            {
                **API_VOICE.as_json(report),
                "forecasts_issued": issued,
                "training_due": due and API_VOICE.say(due),
            }
        )


Change = Annotated[_Change, Depends()]


@router.post("/results")
def submit_results(change: Change, sent: Results, dry_run: bool = False) -> Stored:
    """Store results, then issue fresh forecasts and raise alerts. Sending the same again changes nothing.

    With `dry_run` the answer says what would be stored, and nothing is.
    """
    workspace, site, table = change.workspace, change.site, _table(sent.samples)
    if site.kind == "concrete":
        _refuse_misspelt_components(workspace, site, components(table))
        _require_mixes(sent.samples)
    return change.made(
        lambda now: ingest_table(workspace, site.name, table, now, "API", by=change.by, dry_run=dry_run)
    )


def _table(rows: list[dict[str, object]]) -> pd.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    if not 0 < len(names) <= MOST_RESULT_COLUMNS:
        raise FieldError(["samples"], f"there are {len(names)} columns; send 1 to {MOST_RESULT_COLUMNS}")
    for position, row in enumerate(rows):
        for name, value in row.items():
            if not _is_cell(value):
                raise FieldError(("samples", position, name), "this must be a number, a text or null")
    return pd.DataFrame({name: [row.get(name) for row in rows] for name in names}, dtype=object)


def _refuse_misspelt_components(workspace: Workspace, site: Site, sent: list[str]) -> None:
    """Any name can be a component, and nobody reads a system's mapping as they would a file's."""
    with workspace.read() as connection:
        known = components([*usual_names(site.kind), *results.samples(connection, site)])
    materials = {name.removesuffix("_kg_m3"): name for name in known}
    for name in sorted(set(sent) - set(known)):
        for close in get_close_matches(name.removesuffix("_kg_m3"), materials, 1, _NEARLY_THE_SAME):
            remedy = f"did you mean {materials[close]}? If not, load the material's first mix from a file"
            raise FieldError(("samples", name), f"site {site.name} has no such column; {remedy}")


def _require_mixes(rows: list[dict[str, object]]) -> None:
    for position, row in enumerate(rows):
        for name in (WATER, AGE):
            if row.get(name) is None and row.get(SAMPLE_ID) is None:
                cause = "this is missing; give the whole mix and its age, or the sample_id of a stored test"
                raise FieldError(("samples", position, name), cause)


def _is_cell(value: object) -> bool:
    if isinstance(value, str):
        # JSON can spell half a character, and NUL, which a database cannot hold.
        return "\0" not in value and value == value.encode(errors="replace").decode()
    return value is None or (type(value) in (int, float) and abs(value) < 1e300)  # type: ignore[arg-type]
