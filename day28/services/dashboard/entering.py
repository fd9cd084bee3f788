"""Entering results and new samples."""

from typing import Annotated, Any, Literal

from fastapi import Form, Response
from pydantic import Field

from day28.operations.data import entries
from day28.operations.data.due_tests import entry_list
from day28.presentation.entering import first_values, open_choices
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, SitePage, page_router, prefixed
from day28.services.dashboard.pours import entry_page
from day28.services.turns import in_turn

router = page_router()


@router.get("/enter")
def entry_forms(page: OnSite, sample: int | None = None) -> Response:
    """`sample` is the one that was entered last."""
    if page.keeps_pours:
        return entry_page(page)
    recent, older = open_choices(entry_list(page.workspace, page.site, page.today, sample))
    return page.show(
        "enter.html",
        recent=recent,
        older=older,
        first_values=first_values(page.site, page.today, prefixed(page.query, "value")),
        columns=entries.entry_columns(page.workspace, page.site),
    )


class ResultForm(PageForm):
    key: int
    value: str = ""
    column: str = ""
    age: str = ""
    only_new: bool = False
    then: Literal["sample", "enter"] = "sample"


class SampleForm(PageForm):
    value: dict[str, str] = Field(default_factory=dict)


@router.post("/results")
@in_turn
def enter_result(page: OnSite, form: Annotated[ResultForm, Form()]) -> Response:
    """A cell by its column, or a concrete's strength by its age."""
    place, author = (page.workspace, page.site, page.units, form.key), (page.now, page.user.name)
    if form.column or page.site.kind == "cement":
        entry = entries.enter_value(*place, form.column, form.value, *author, form.only_new)
    else:
        entry = entries.enter_test(*place, form.age, form.value, *author)
    return after_entry(page, entry, "/enter" if form.then == "enter" else f"/samples/{form.key}")


@router.post("/samples")
@in_turn
def enter_sample(page: OnSite, form: Annotated[SampleForm, Form()]) -> Response:
    entry = entries.enter_sample(page.workspace, page.site, page.units, form.value, page.now, page.user.name)
    return after_entry(page, entry, "/enter")


def after_entry(page: SitePage, entry: entries.Entry, path: str, **query: Any) -> Response:
    if not entry.report.changed:
        return page.go(page.url(path, done="unchanged", **query))
    url = page.url(path, done="entered", sample=entry.key, load=entry.report.loads[-1], **query)
    return page.go_after_change(url, pause=True)
