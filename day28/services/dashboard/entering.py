"""Entering results and new samples."""

from typing import Annotated, Any, Literal

from fastapi import Form, Response

from day28.operations.data import entries
from day28.operations.data.due_tests import entry_list
from day28.services.dashboard.page import Fields, OnSite, SitePage, page_router, prefixed

router = page_router()


@router.get("/enter")
def entry_forms(page: OnSite, sample: int | None = None) -> Response:
    """`sample` is the one that was entered last."""
    return page.show(
        "enter.html",
        waiting=entry_list(page.workspace, page.site, page.today, sample),
        columns=entries.entry_columns(page.workspace, page.site),
    )


@router.post("/results")
def enter_result(
    page: OnSite,
    key: Annotated[int, Form()],
    value: Annotated[str, Form()] = "",
    column: Annotated[str, Form()] = "",
    age: Annotated[str, Form()] = "",
    only_new: Annotated[bool, Form()] = False,
    then: Annotated[Literal["sample", "enter"], Form()] = "sample",
) -> Response:
    """A cell by its column, or a concrete's strength by its age."""
    place, author = (page.workspace, page.site, page.units, key), (page.now, page.user.name)
    if column or page.site.kind == "cement":
        entry = entries.enter_value(*place, column, value, *author, only_new)
    else:
        entry = entries.enter_test(*place, age, value, *author)
    return after_entry(page, entry, "/enter" if then == "enter" else f"/samples/{key}")


@router.post("/samples")
def enter_sample(page: OnSite, fields: Fields) -> Response:
    values = prefixed(fields, "value")
    entry = entries.enter_sample(page.workspace, page.site, page.units, values, page.now, page.user.name)
    return after_entry(page, entry, "/enter")


def after_entry(page: SitePage, entry: entries.Entry, path: str, **query: Any) -> Response:
    if not entry.report.changed:
        return page.go(page.url(path, done="unchanged", **query))
    url = page.url(path, done="entered", sample=entry.key, load=entry.report.loads[-1], **query)
    return page.go_after_change(url, pause=True)
