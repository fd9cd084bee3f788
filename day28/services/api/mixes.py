"""Each mix's overdesign at a concrete site, and the figures that put a worth on it."""

from fastapi import APIRouter

from day28.operations.decisions.mixes import MixFigures, SiteMixes, change_mix_figures, site_mixes
from day28.services.dependencies import CurrentSite, CurrentWorkspace, Editor, Now
from day28.services.errors import API_VOICE
from day28.services.limits import OTHER_API_BYTES
from day28.storage.sites import site_time

router = APIRouter(prefix="/v1/sites/{site}", tags=["Mix design"], max_body_size=OTHER_API_BYTES)


@router.get("/mixes")
def mixes(workspace: CurrentWorkspace, site: CurrentSite, now: Now) -> SiteMixes:
    """Each mix against its required mean. Only a margin whose status is "spare" may be spent."""
    return API_VOICE.worded(site_mixes(workspace, site, site_time(site, now).date()))


@router.patch("/mixes")
def enter_mix_figures(
    workspace: CurrentWorkspace, site: CurrentSite, user: Editor, now: Now, figures: MixFigures
) -> SiteMixes:
    """Enter volumes, the price of cement, or the cement that a MPa takes."""
    return mixes(workspace, change_mix_figures(workspace, site.name, figures, now, user.name), now)
