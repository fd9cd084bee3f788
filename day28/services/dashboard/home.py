"""The overview of all sites, a new site, and each site's Today."""

from contextlib import suppress
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import BackgroundTasks, Form, Response
from fastapi.responses import RedirectResponse

from day28.domain.columns import Kind
from day28.domain.errors import Day28Error
from day28.domain.settings import SiteSettings
from day28.operations.data.site_units import site_units
from day28.operations.mill_samples.brief import morning_brief
from day28.operations.monitoring.attention import attention_so_far
from day28.operations.monitoring.trends import site_trends
from day28.operations.sites.new_site import add_site
from day28.operations.sites.open_samples import ABANDONED
from day28.presentation.figures.forecasts import trend_figure
from day28.presentation.today import today_shown
from day28.presentation.voice import Voice
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import AnyPage, OnSite, SitePage, page_router, site_url
from day28.services.dashboard.pours import lab_day
from day28.storage.sites import all_sites

router = page_router("")

_RECENT_MONTHS = 3
_PRODUCTS_PLOTTED = 4


class NewSiteForm(PageForm):
    name: str
    kind: Kind
    timezone: str


@router.get("/")
def home(page: AnyPage) -> Response:
    sites = all_sites(page.workspace)
    if not sites:
        return new_site_form(page)
    if len(sites) == 1:
        return RedirectResponse(site_url(sites[0]), 303)
    units = {site.name: site_units(page.workspace, site) for site in sites}
    states = [attention_so_far(page.workspace, site, page.now) for site in sites]
    voices = {name: Voice("page", own.instead, own.labels) for name, own in units.items()}
    return page.show("sites.html", states=states, voices=voices)


@router.get("/new-site")
def new_site_form(page: AnyPage) -> Response:
    zone = SiteSettings().timezone
    return page.show("new_site.html", zone=zone, zones=sorted(available_timezones()))


@router.post("/new-site")
def new_site(page: AnyPage, form: Annotated[NewSiteForm, Form()]) -> Response:
    name = "-".join(form.name.split())
    site = add_site(page.workspace, name, form.kind, {"timezone": form.timezone}, page.now, page.user.name)
    return page.go(site_url(site, "/upload", done="created"))


@router.get("/sites/{site}")
def today(page: OnSite, afterwards: BackgroundTasks) -> Response:
    workspace, site = page.workspace, page.site
    afterwards.add_task(_load_model, page)
    trends = site_trends(workspace, site, site.target.column, _RECENT_MONTHS)[:_PRODUCTS_PLOTTED]
    found = attention_so_far(workspace, site, page.now)
    return page.show(
        "today.html",
        attention=found,
        brief=morning_brief(page.workspace, found, page.now),
        abandoned=ABANDONED,
        lab=lab_day(page) if page.keeps_pours else None,
        shown=today_shown(found, page.today),
        plots=[(trend.product, trend_figure(trend, page.units, small=True)) for trend in trends],
    )


def _load_model(page: SitePage) -> None:
    """A sample's page is the usual next one, and a process's first model takes a second to import."""
    with suppress(Day28Error):
        page.champions.of(page.site)
