"""A site's settings."""

from zoneinfo import available_timezones

from fastapi import Response

from day28.domain.columns import TARGET
from day28.models.kinds import PAPER_METHOD
from day28.operations.data.typed import typed_value
from day28.operations.sites.settings import change_settings
from day28.services.dashboard.page import Fields, OnSite, page_router, prefixed

router = page_router()


@router.get("/settings")
def settings_form(page: OnSite) -> Response:
    return page.show("settings.html", zones=sorted(available_timezones()), paper=PAPER_METHOD[page.site.kind])


@router.post("/settings")
def save_settings(page: OnSite, fields: Fields) -> Response:
    changes: dict[str, object] = {**prefixed(fields, "setting"), "simulated": "simulated" in fields}
    changes["sources"] = list(prefixed(fields, "source"))
    if least := fields.get("setting.limit_mpa"):
        changes["limit_mpa"] = typed_value(page.units, TARGET[page.site.kind], least)
    site = change_settings(page.workspace, page.site.name, changes)
    if site.settings == page.site.settings:
        return page.go(page.url("/settings", done="unchanged"))
    if site.champion:
        return page.go_after_change(page.url("/settings", done="settings"))
    return page.go_with_alarms(page.url("/settings", done="settings"))
