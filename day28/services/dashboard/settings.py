"""A site's settings."""

from typing import Annotated
from zoneinfo import available_timezones

from fastapi import Form, Response
from pydantic import Field

from day28.models.kinds import KINDS
from day28.operations.data.typed import typed_value
from day28.operations.sites.settings import change_settings
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, page_router
from day28.storage.sites import all_sites

router = page_router()

_ON_THE_PAGE = {
    "timezone",
    "limit_mpa",
    "specimen",
    "method",
    "retrain_days",
    "swarm",
    "shifts",
    "brief_cron",
}


class SettingsForm(PageForm):
    setting: dict[str, str] = Field(default_factory=dict)
    source: dict[str, str] = Field(default_factory=dict)
    simulated: bool = False


@router.get("/settings")
def settings_form(page: OnSite) -> Response:
    site, settings = page.site, page.site.settings
    others = [
        each.name for each in all_sites(page.workspace) if each.kind == site.kind and each.id != site.id
    ]
    chosen = {name.casefold() for name in settings.sources}
    return page.show(
        "settings.html",
        zones=list(dict.fromkeys([settings.timezone, *sorted(available_timezones())])),
        limit=page.units.text(site.target.column, settings.limit_mpa) if settings.limit_mpa else "",
        paper=KINDS[site.kind].paper_method,
        sources={name: name.casefold() in chosen for name in others},
    )


@router.post("/settings")
def save_settings(page: OnSite, form: Annotated[SettingsForm, Form()]) -> Response:
    changes: dict[str, object] = {name: text for name, text in form.setting.items() if name in _ON_THE_PAGE}
    changes |= {"simulated": form.simulated, "sources": list(form.source)}
    if least := form.setting.get("limit_mpa"):
        changes["limit_mpa"] = typed_value(page.units, page.site.target.column, least)
    site = change_settings(page.workspace, page.site.name, changes, page.now, page.user.name)
    if site.settings == page.site.settings:
        return page.go(page.url("/settings", done="unchanged"))
    return page.go_after_change(page.url("/settings", done="settings"), pause=not site.champion)
