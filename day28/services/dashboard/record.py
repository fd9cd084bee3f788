"""The history of loads, undoing one, and exports."""

from typing import Annotated, Literal

from fastapi import Form, Query, Response

from day28.domain.errors import Day28Error
from day28.domain.messages import Message
from day28.operations.data import export
from day28.operations.data.load_outcome import load_outcome, load_outcomes, origin
from day28.operations.data.undo import list_loads, undo, undo_preview
from day28.presentation.spreadsheets import as_csv, as_xlsx
from day28.presentation.voice import Voice
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, download, page_router
from day28.services.turns import in_turn

router = page_router()

_LOADS_A_PAGE, _CHANGES_A_PAGE = 25, 100
Start = Annotated[int, Query(ge=0)]


class UndoForm(PageForm):
    """`listed` has the loads that the person saw, so that none goes unannounced."""

    listed: str = ""


@router.get("/record")
def record(page: OnSite, start: Start = 0, load: int = 0) -> Response:
    """After an undo, `load` is the one that was asked for."""
    loads = list_loads(page.workspace, page.site)[::-1]
    undone_at = next((each.undone_at for each in loads if each.id == load), None)
    return page.show(
        "record.html",
        outcomes=load_outcomes(page.workspace, page.site, loads[start : start + _LOADS_A_PAGE]),
        just_undone={
            each.id: origin(each) for each in loads[::-1] if undone_at and each.undone_at == undone_at
        },
        paging=(start, _LOADS_A_PAGE, len(loads)),
    )


@router.get("/record/{load}")
def one_load(page: OnSite, load: int, start: Start = 0) -> Response:
    outcome = load_outcome(page.workspace, page.site, load)
    return page.show(
        "load.html",
        outcome=outcome,
        changes=outcome.changes[start : start + _CHANGES_A_PAGE],
        paging=(start, _CHANGES_A_PAGE, len(outcome.changes)),
    )


@router.get("/record/{load}/undo")
def what_an_undo_takes(page: OnSite, load: int) -> Response:
    undoing = undo_preview(page.workspace, page.site, load)
    outcomes = load_outcomes(page.workspace, page.site, undoing.loads)
    return page.show(
        "undo.html",
        load=load,
        undoing=undoing,
        outcomes=outcomes,
        later=len(undoing.loads) - 1,
        listed=",".join(str(each.id) for each in undoing.loads),
        samples=Message("loads.samples", kind=page.site.kind, count=undoing.samples),
        models=Message("loads.models_going", models=undoing.models),
    )


@router.post("/record/{load}/undo")
@in_turn
def confirm_undo(page: OnSite, load: int, form: Annotated[UndoForm, Form()]) -> Response:
    going = {str(each.id) for each in undo_preview(page.workspace, page.site, load).loads}
    if going - {str(load), *form.listed.split(",")}:
        raise Day28Error("loads.more_than_listed")
    undo(page.workspace, page.site, load, page.now, with_later=True, by=page.user.name)
    return page.go_after_change(page.url("/record", done="undone", load=load))


@router.get("/export/{what}.{ending}")
def export_table(
    page: OnSite, what: Literal["samples", "forecasts", "quarantine"], ending: Literal["csv", "xlsx"]
) -> Response:
    table = export.table_of(page.workspace, page.site, what, everything=True)
    voice = Voice("page")  # An export is in the catalogue's units, and so are its reasons.
    content = as_csv(table, voice).encode("utf-8-sig") if ending == "csv" else as_xlsx(table, what, voice)
    return download(content, f"{page.site.name}-{what}-{page.today}.{ending}")
