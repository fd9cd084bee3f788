"""A load's validation result, as Great Expectations' Data Docs."""

from fastapi import Response
from fastapi.responses import HTMLResponse

from day28.operations.data.load_checks import load_checks
from day28.presentation.reports.checks import checks_page
from day28.services.dashboard.page import OnSite, page_router

router = page_router()


@router.get("/record/{load}/checks")
def checks(page: OnSite, load: int) -> Response:
    return HTMLResponse(
        checks_page(load_checks(page.workspace, page.site, load), page.voice, page.url("/record"))
    )
