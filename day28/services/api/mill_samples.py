"""A cement plant's morning brief, its spots by shift, and the strength of a silo."""

from dataclasses import replace
from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel

from day28.operations.mill_samples.brief import morning_brief
from day28.operations.mill_samples.silo import SiloForecast, SiloRequest, silo_forecast
from day28.operations.mill_samples.spots import USUAL_DAYS, Shift, require_mill, spots_by_shift
from day28.operations.monitoring.attention import attention_so_far
from day28.services.dependencies import CurrentSite, CurrentWorkspace, Now, changes_nothing
from day28.services.errors import API_VOICE
from day28.services.limits import OTHER_API_BYTES
from day28.storage.sites import site_time

router = APIRouter(prefix="/v1/sites/{site}", tags=["Mill samples"], max_body_size=OTHER_API_BYTES)


class Shifts(BaseModel):
    shifts: list[Shift]


class BriefLines(BaseModel):
    lines: list[str]


@router.get("/brief")
def brief(workspace: CurrentWorkspace, site: CurrentSite, now: Now) -> BriefLines:
    """One line a cement, and what was not judged."""
    require_mill(site)
    made = morning_brief(workspace, attention_so_far(workspace, site, now), now)
    return BriefLines(lines=API_VOICE.worded(made.lines()))


@router.get("/spots")
def spots(
    workspace: CurrentWorkspace,
    site: CurrentSite,
    now: Now,
    days: int = USUAL_DAYS,
    last_day: date | None = None,
) -> Shifts:
    """The spots' forecasts and their means by shift, newest first. They are not issued."""
    shifts = [
        replace(
            shift,
            start=shift.start.replace(tzinfo=site.zone),
            spots=[
                replace(spot, sampled_at=spot.sampled_at.replace(tzinfo=site.zone)) for spot in shift.spots
            ],
        )
        for shift in spots_by_shift(workspace, site, site_time(site, now).date(), days, last_day)
    ]
    return Shifts(shifts=API_VOICE.worded(shifts))


@router.post("/silo")
@changes_nothing
def silo(workspace: CurrentWorkspace, site: CurrentSite, asked: SiloRequest) -> SiloForecast:
    """The tonnage-weighted 28-day strength of what was made over some days. Results count as measured."""
    return API_VOICE.worded(silo_forecast(workspace, site, asked))
