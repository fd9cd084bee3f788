"""Mill advice for a cement site, its settings and its step trials."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from day28.decisions.mill.report import MillAdvice
from day28.domain.mill_settings import MillSettings
from day28.domain.requests import Entered
from day28.operations.decisions import mill_changes
from day28.operations.decisions.mill import (
    PastMove,
    Trial,
    check_has_mills,
    past_moves,
    site_advice,
    site_trials,
)
from day28.services.api.changing import Change
from day28.services.dependencies import CurrentSite, CurrentWorkspace, Now, changes_nothing
from day28.services.errors import API_VOICE
from day28.services.limits import OTHER_API_BYTES

router = APIRouter(prefix="/v1/sites/{site}", tags=["Mill"], max_body_size=OTHER_API_BYTES)


class AdviceRequest(Entered):
    targets: dict[str, float] = Field(default_factory=dict, description="Mean 28-day MPa, by product.")
    mill: str | None = None


class PastMoves(BaseModel):
    moves: list[PastMove] = Field(description="Newest first.")


class Trials(BaseModel):
    trials: list[Trial]


@router.get("/advice")
def advice(workspace: CurrentWorkspace, site: CurrentSite, now: Now, mill: str | None = None) -> MillAdvice:
    """The next move for each cement and mill, and each cement's savings."""
    return API_VOICE.worded(site_advice(workspace, site, now, mill=mill))


@router.post("/advice")
@changes_nothing
def advice_for_targets(
    workspace: CurrentWorkspace, site: CurrentSite, now: Now, asked: AdviceRequest
) -> MillAdvice:
    """The same for other targets than the site's. Nothing is recorded."""
    return API_VOICE.worded(site_advice(workspace, site, now, asked.targets, asked.mill))


@router.get("/advice/history")
def advice_history(workspace: CurrentWorkspace, site: CurrentSite) -> PastMoves:
    """The moves that were advised, whether each was followed, and what came of it."""
    return PastMoves(moves=API_VOICE.worded(past_moves(workspace, site)))


@router.get("/mill/settings")
def mill_settings(site: CurrentSite) -> MillSettings:
    """Targets, ranges, sensitivities, prices and tonnages."""
    check_has_mills(site)
    return site.settings.mill


@router.patch("/mill/settings")
def change_mill_settings(change: Change, changes: Annotated[dict[str, Any], Body()]) -> MillSettings:
    """Replace the entries that are named, at any depth. Null removes one."""
    site = mill_changes.change_mill_settings(change.workspace, change.site, changes, change.now, change.by)
    change.follow()
    return site.settings.mill


@router.get("/mill/trials")
def step_trials(workspace: CurrentWorkspace, site: CurrentSite) -> Trials:
    """Each step trial's plan and result."""
    check_has_mills(site)
    return Trials(trials=API_VOICE.worded(site_trials(workspace, site)))


@router.post("/mill/trials", status_code=201)
def plan_step_trial(change: Change, asked: mill_changes.TrialRequest) -> Trial:
    """Plan a trial: the lever is at `high` for two days from `start`, then at `low` for two, and so on."""
    trial = mill_changes.start_trial(change.workspace, change.site, asked, change.now, change.by)
    change.follow()
    return API_VOICE.worded(trial)


@router.delete("/mill/trials/{number}", status_code=204)
def cancel_step_trial(change: Change, number: int) -> None:
    """Cancel a step trial. Its result is no longer used."""
    mill_changes.cancel_trial(change.workspace, change.site, number, change.now, change.by)
    change.follow()
