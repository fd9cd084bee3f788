"""Taking a value or a whole sample out of use, and restoring it."""

from typing import Annotated

from fastapi import Form, Response

from day28.domain.errors import InputError
from day28.operations.data import withdrawals
from day28.operations.data.entries import Entry, when_free
from day28.services.dashboard.entering import after_entry
from day28.services.dashboard.page import OnSite, page_router

router = page_router()

Column = Annotated[str, Form(description="Empty for the whole sample.")]


@router.post("/samples/{key}/withdraw")
def withdraw(page: OnSite, key: int, column: Column = "") -> Response:
    if not (reason := page.fields.get("reason")):
        raise InputError("no reason was given; say in a few words why this is taken out of use")
    with when_free(page.workspace, page.site):
        report = withdrawals.withdraw(
            page.workspace, page.site, key, column or None, reason, page.now, page.user.name
        )
    if not column:  # its page now says that it is withdrawn
        return page.go_after_change(page.url(f"/samples/{key}"), pause=True)
    return after_entry(page, Entry(key, report), f"/samples/{key}")


@router.post("/samples/{key}/restore")
def restore(page: OnSite, key: int, column: Column = "") -> Response:
    with when_free(page.workspace, page.site):
        report = withdrawals.restore(page.workspace, page.site, key, column or None, page.now, page.user.name)
    return after_entry(page, Entry(key, report), f"/samples/{key}")
