"""Connecting a site to its LIMS, with a preview, and pulling by hand."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import Depends, Form, Request, Response

from day28.domain.errors import Day28Error
from day28.domain.lims import EVERY_MINUTES, TIMEOUT_SECONDS
from day28.domain.messages import Message
from day28.operations.lims import connecting, pulling
from day28.operations.lims.status import find_link, link_of, troubles
from day28.operations.monitoring.alarms import check_alarms
from day28.presentation.lims import standing
from day28.presentation.owed_work import upload_outcome
from day28.presentation.upload_review import review_form
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, SitePage, page_router
from day28.services.dashboard.uploads import ConfirmationForm
from day28.services.errors import ForbiddenError

router = page_router()
_ROWS_SHOWN = 8
_SAID = {
    "saved": Message("lims.connected"),
    "unchanged": Message("lims.unchanged"),
    "empty": Message("lims.empty"),
}


class SourceForm(PageForm):
    url: str = ""
    query: str = ""
    changed: str | None = None
    every_minutes: int = EVERY_MINUTES
    timeout_seconds: int = TIMEOUT_SECONDS


class PullForm(PageForm):
    everything: bool = False


async def _password(request: Request) -> str:
    """Apart from the form's model, which would trim it, and could quote it in a refusal."""
    return str((await request.form()).get("password", ""))


def _require_administrator(page: SitePage) -> None:
    if not page.user.may_administer:
        raise ForbiddenError("lims.not_an_administrator")


@router.get("/lims")
def connection_page(page: OnSite) -> Response:
    link = find_link(page.workspace, page.site)
    shown = (find_link(page.workspace, page.site, draft=True) if "draft" in page.query else None) or link
    amiss = troubles(page.workspace, page.site, page.now)
    blank = {"url": "", "query": "", "changed": ""}
    defaults = blank | {"every_minutes": EVERY_MINUTES, "timeout_seconds": TIMEOUT_SECONDS}
    return page.show(
        "lims.html",
        connected=bool(link),
        failing=bool(link and link.failure),
        standing=standing(page.site, link) if link else [],
        amiss=[told for subject, (_, *told) in amiss.items() if subject != "failing"],
        source=shown.source.shown() if shown else defaults,
        has_password=bool(shown and shown.source.password),
        said=_SAID.get(page.query.get("said", "")),
    )


@router.post("/lims")
def try_connection(
    page: OnSite, form: Annotated[SourceForm, Form()], password: Annotated[str, Depends(_password)]
) -> Response:
    _require_administrator(page)
    source = connecting.new_source(
        form.url, form.query, password, **form.model_dump(exclude={"url", "query"})
    )
    source = connecting.with_known_password(page.workspace, page.site, source)
    if link := find_link(page.workspace, page.site):
        source = connecting.read_with(source, connecting.options_of(link.source))
    trial = connecting.try_source(page.workspace, page.site, source, page.now)
    connecting.review(page.workspace, page.site, trial, source)  # Unusable rows are refused beside the form.
    connecting.keep_draft(page.workspace, page.site, source)
    return page.go(page.url("/lims/preview"))


@router.get("/lims/preview")
def preview(page: OnSite) -> Response:
    _require_administrator(page)
    source = link_of(page.workspace, page.site, draft=True).source
    trial, options = (
        connecting.try_source(page.workspace, page.site, source, page.now),
        connecting.options_of(source),
    )
    found = connecting.review(page.workspace, page.site, trial, source)
    return page.show(
        "lims_preview.html",
        upload={"options": options, "names": [source.url]},
        is_query=True,
        review=found,
        shown=review_form(page.site.kind, found),
        rows=trial.rows,
        headers=trial.answer.layout.read,
        first_rows=trial.answer.head(_ROWS_SHOWN),
    )


@router.post("/lims/preview")
def confirm(page: OnSite, form: Annotated[ConfirmationForm, Form()]) -> Response:
    _require_administrator(page)
    workspace, site = page.workspace, page.site
    source = connecting.read_with(link_of(workspace, site, draft=True).source, form.options(form.mapping()))
    found = connecting.review(
        workspace, site, connecting.try_source(workspace, site, source, page.now), source
    )
    if found.questions or not form.load:
        connecting.keep_draft(workspace, site, source)
        return page.go(page.url("/lims/preview"))
    connecting.connect(workspace, site.name, source, page.now, page.user.name)
    return page.go(page.url("/lims", said="saved"))


@router.post("/lims/pull")
def pull_now(page: OnSite, form: Annotated[PullForm, Form()]) -> Response:
    workspace, name, clock = page.workspace, page.site.name, partial(datetime.now, UTC)
    try:
        pulled = pulling.pull(workspace, name, clock, page.user.name, form.everything)
    except Day28Error:
        check_alarms(workspace, name, clock())
        raise
    page.now = clock()
    if not pulled.report:
        check_alarms(workspace, name, page.now)
        return page.go(page.url("/lims", said="unchanged" if pulled.rows else "empty"))
    outcome, tone = upload_outcome(pulled.report)
    page.start("load", [*outcome, *pulled.notes], tone, pulled.report.loads)
    return page.go_after_change(page.url(), pause=True)


@router.post("/lims/remove")
def remove(page: OnSite) -> Response:
    _require_administrator(page)
    connecting.disconnect(page.workspace, page.site, page.now, page.user.name)
    check_alarms(page.workspace, page.site.name, page.now)
    return page.go(page.url("/lims"))
