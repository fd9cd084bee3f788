"""The history of loads, undoing one, and exports."""

from typing import Annotated, Literal

from fastapi import Form, Query, Response

from day28.domain.errors import Day28Error
from day28.operations.data import entries, export
from day28.operations.data.load_outcome import load_outcome, load_outcomes
from day28.operations.data.undo import list_loads, undo_load, undo_preview
from day28.services.dashboard.page import OnSite, download, page_router

router = page_router()

_LOADS_A_PAGE, _CHANGES_A_PAGE = 25, 100
Start = Annotated[int, Query(ge=0)]


@router.get("/record")
def record(page: OnSite, start: Start = 0, load: int = 0) -> Response:
    """After an undo, `load` is the one that was asked for."""
    loads = list_loads(page.workspace, page.site)[::-1]
    undone_at = next((each.undone_at for each in loads if each.id == load), None)
    return page.show(
        "record.html",
        outcomes=load_outcomes(page.workspace, page.site, loads[start : start + _LOADS_A_PAGE]),
        just_undone=[each for each in loads[::-1] if undone_at and each.undone_at == undone_at],
        paging=(start, _LOADS_A_PAGE, len(loads)),
    )


@router.get("/record/{load}")
def one_load(page: OnSite, load: int, start: Start = 0) -> Response:
    outcome = load_outcome(page.workspace, page.site, load)
    return page.show("load.html", outcome=outcome, paging=(start, _CHANGES_A_PAGE, len(outcome.changes)))


@router.get("/record/{load}/undo")
def what_an_undo_takes(page: OnSite, load: int) -> Response:
    undoing = undo_preview(page.workspace, page.site, load)
    outcomes = load_outcomes(page.workspace, page.site, undoing.loads)
    return page.show("undo.html", load=load, undoing=undoing, outcomes=outcomes)


@router.post("/record/{load}/undo")
def undo(page: OnSite, load: int, listed: Annotated[str, Form()] = "") -> Response:
    """`listed` has the loads that the person saw, so that none goes unannounced."""
    with entries.when_free(page.workspace, page.site):
        going = {str(each.id) for each in undo_preview(page.workspace, page.site, load).loads}
        if going - {str(load), *listed.split(",")}:
            raise Day28Error("nothing was undone: more loads would go than were listed; reload the page")
        undo_load(page.workspace, page.site, load, page.now, with_later=True, by=page.user.name)
    return page.go_after_change(page.url("/record", done="undone", load=load))


@router.get("/export/{what}.{ending}")
def export_table(
    page: OnSite, what: Literal["samples", "forecasts", "quarantine"], ending: Literal["csv", "xlsx"]
) -> Response:
    table = export.table_of(page.workspace, page.site, what, everything=True)
    content = export.as_csv(table).encode("utf-8-sig") if ending == "csv" else export.as_xlsx(table, what)
    return download(content, f"{page.site.name}-{what}-{page.today}.{ending}")
