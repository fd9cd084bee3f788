"""The quarantine, the history of loads, and exports."""

from typing import Annotated, Literal

from fastapi import Form, Query, Response

from day28.operations.data import entries, export
from day28.operations.data.quarantine import quarantined
from day28.operations.data.undo import list_loads, undo_load
from day28.services.dashboard.page import OnSite, download, page_router
from day28.services.dashboard.samples import after_entry

router = page_router()

_ROWS_A_PAGE = 50
Start = Annotated[int, Query(ge=0)]


@router.get("/quarantine")
def quarantine(page: OnSite, flagged: bool = False, start: Start = 0) -> Response:
    doubtful = quarantined(page.workspace, page.site, flagged=True).iloc[::-1]
    cells = doubtful[doubtful["status"] == ("flagged" if flagged else "quarantined")]
    return page.show(
        "quarantine.html",
        cells=cells.iloc[start : start + _ROWS_A_PAGE],
        flagged=flagged,
        counts=doubtful["status"].value_counts().to_dict(),
        paging=(start, _ROWS_A_PAGE, len(cells)),
    )


@router.post("/quarantine/{cell}")
def settle(
    page: OnSite,
    cell: int,
    action: Annotated[entries.Settlement, Form()],
    value: Annotated[str, Form()] = "",
    flagged: bool = False,
) -> Response:
    report = entries.settle(
        page.workspace, page.site, page.units, cell, action, value, page.now, page.user.name
    )
    return after_entry(page, report, "/quarantine", flagged=flagged or None)


@router.get("/record")
def record(page: OnSite, start: Start = 0) -> Response:
    loads = list_loads(page.workspace, page.site)[::-1]
    paging = (start, _ROWS_A_PAGE, len(loads))
    return page.show("record.html", loads=loads[start : start + _ROWS_A_PAGE], paging=paging)


@router.post("/record/{load}/undo")
def undo(page: OnSite, load: int, with_later: Annotated[bool, Form()] = False) -> Response:
    with entries.when_free(page.workspace, page.site):
        undo_load(page.workspace, page.site, load, page.now, with_later)
    page.start("update")
    return page.go(page.url("/record", done="undone"))


@router.get("/export/{what}.{ending}")
def export_table(
    page: OnSite, what: Literal["samples", "forecasts", "quarantine"], ending: Literal["csv", "xlsx"]
) -> Response:
    table = export.table_of(page.workspace, page.site, what, everything=True)
    content = export.as_csv(table).encode("utf-8-sig") if ending == "csv" else export.as_xlsx(table, what)
    return download(content, f"{page.site.name}-{what}-{page.today}.{ending}")
