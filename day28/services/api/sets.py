"""A concrete lab's break list, and the results of a set."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from day28.domain.requests import Entered
from day28.domain.units import Units
from day28.operations.pours.breaks import break_list
from day28.operations.pours.log import find_pour
from day28.operations.pours.sets import MOST_SPECIMENS, enter_set
from day28.operations.records import as_records
from day28.services.api.changing import Change
from day28.services.api.results import Stored, stored
from day28.services.dependencies import CurrentSite, CurrentWorkspace, Now
from day28.services.limits import OTHER_API_BYTES
from day28.services.turns import in_turn
from day28.storage.sites import site_time

router = APIRouter(prefix="/v1/sites/{site}", tags=["Results"], max_body_size=OTHER_API_BYTES)

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]


class SetToBreak(BaseModel):
    pour: str
    mix: str
    cast_at: date
    age_days: float
    specimens: int
    due: date
    overdue: bool


class Breaks(BaseModel):
    sets: list[SetToBreak]


class BrokenSet(Entered):
    pour: str = Field(description="The id of a pour on record.", examples=["S1114"], max_length=200)
    cast_at: date | None = Field(None, description="Needed where several pours have that id.")
    age_days: Positive = Field(description="The age at which the specimens were broken.", examples=[7])
    strengths_mpa: list[Positive] = Field(min_length=1, max_length=MOST_SPECIMENS, examples=[[24.1, 24.9]])
    further: bool = Field(False, description="These are further specimens of a set that has results.")


@router.get("/breaks")
def sets_to_break(workspace: CurrentWorkspace, site: CurrentSite, now: Now) -> Breaks:
    """The sets of concrete that are still to be broken, in the order of their days."""
    sets = break_list(workspace, site, site_time(site, now).date())
    sets = sets.assign(pour=sets["sample"], cast_at=sets["cast_at"].dt.normalize())
    return Breaks.model_validate({"sets": as_records(sets)})


@router.post("/sets")
@in_turn
def submit_set(change: Change, sent: BrokenSet) -> Stored:
    """Store the strengths of one pour at one age. Sending the same again changes nothing."""
    workspace, site = change.workspace, change.site
    pour = find_pour(workspace, site, sent.pour, sent.cast_at)
    typed = (str(sent.age_days), [str(each) for each in sent.strengths_mpa])
    entry = enter_set(workspace, site, Units(site.kind), pour, *typed, change.now, change.by, sent.further)
    return stored(change, entry.report)
