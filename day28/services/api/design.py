"""Mix design for a concrete site: the leanest mixes, the trials to cast next, and the materials' factors."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from day28.decisions.design.leanest import Design
from day28.decisions.design.proposals import Mix
from day28.decisions.design.request import MOST_TRIALS, DesignRequest
from day28.domain.materials import Factors, Material
from day28.operations.decisions.design import site_design, site_trials
from day28.operations.decisions.materials import change_materials, list_materials
from day28.operations.records import as_records
from day28.services.dependencies import CurrentSite, CurrentWorkspace, Editor, Now, changes_nothing
from day28.services.errors import API_VOICE
from day28.services.limits import OTHER_API_BYTES

router = APIRouter(prefix="/v1/sites/{site}", tags=["Mix design"], max_body_size=OTHER_API_BYTES)

_ANY_MIX = DesignRequest.checked()


class Designed(BaseModel):
    model: str | None = Field(description="Null where newer results called for a model fitted this once.")
    design: Design


class NextTrials(BaseModel):
    mixes: list[Mix] = Field(description="The most useful first.")
    sheet: list[dict[str, Any]] = Field(description="Fill in the strengths, and send these rows as results.")


class Materials(BaseModel):
    materials: list[Factors]


@router.post("/design")
@changes_nothing
def design(workspace: CurrentWorkspace, site: CurrentSite, asked: DesignRequest) -> Designed:
    """The mixes of least CO2 or cost that reach the strengths. A refusal says which limit binds."""
    return Designed(**vars(API_VOICE.worded(site_design(workspace, site, asked))))


@router.post("/trials")
@changes_nothing
def next_trials(
    workspace: CurrentWorkspace,
    site: CurrentSite,
    asked: DesignRequest = _ANY_MIX,
    count: Annotated[int, Query(ge=1, le=MOST_TRIALS)] = 3,
) -> NextTrials:
    """The most useful and distinct trial mixes to cast next."""
    trials = API_VOICE.worded(site_trials(workspace, site, asked, count))
    return NextTrials(mixes=trials.mixes, sheet=as_records(trials.sheet()))


@router.get("/materials")
def materials(workspace: CurrentWorkspace, site: CurrentSite) -> Materials:
    """Each component's density, price and CO2 factor; null where it is unknown."""
    return Materials(materials=list_materials(workspace, site))


@router.patch("/materials")
def enter_materials(
    workspace: CurrentWorkspace, site: CurrentSite, user: Editor, now: Now, changes: dict[str, Material]
) -> Materials:
    """Replace the fields that are named. Null restores the built-in value."""
    return materials(workspace, change_materials(workspace, site.name, changes, now=now, by=user.name))
