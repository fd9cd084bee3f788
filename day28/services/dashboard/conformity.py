"""The conformity report with its workbook, and the limits that it judges by."""

from typing import Annotated, Any

from fastapi import Form, Response

from day28.decisions.conformity.report import Conformity
from day28.domain.columns import AGE, describe, holds, in_order
from day28.domain.errors import InputError, NotEnoughDataError, NotFoundError
from day28.domain.standards.kinds import KINDS
from day28.domain.standards.limits import EVERY_OTHER_PRODUCT
from day28.domain.standards.request import ConformityRequest
from day28.domain.standards.requirement import bound_name
from day28.domain.standards.tables import STANDARDS
from day28.operations.data.entries import entry_columns
from day28.operations.decisions.conformity import site_conformity
from day28.operations.monitoring.trends import months_on_record
from day28.operations.sites.acceptance import number_columns
from day28.operations.sites.limits import list_limits, store_limits
from day28.operations.sites.recall import current_samples, remembered
from day28.presentation.limit_cards import limit_card
from day28.presentation.reports.conformity import page_context
from day28.presentation.reports.conformity_workbook import conformity_workbook
from day28.services.dashboard.limits_form import LimitsForm
from day28.services.dashboard.page import OnSite, SitePage, download, page_router

router = page_router()

_PRODUCTS_A_PAGE = 12
_conformity = remembered(16)(site_conformity)
_limits = remembered(16)(list_limits)


def _asked(page: SitePage) -> ConformityRequest:
    names = ("product", "month", "months", "age_days")
    return ConformityRequest.checked(**{name: page.query[name] for name in names if page.query.get(name)})


def _judged(page: SitePage) -> Conformity:
    return _conformity(page.workspace, page.site, _asked(page), page.today)


@router.get("/conformity")
def conformity(page: OnSite) -> Response:
    report: dict[str, Any] = {"conformity": None, "problem": None}
    try:
        report |= page_context(_judged(page), page.voice)
    except NotEnoughDataError:
        pass
    except (InputError, NotFoundError) as error:
        report["problem"] = error.message
    months, asks_age = months_on_record(page.workspace, page.site), bool(describe(AGE, page.site.kind))
    return page.show("conformity_page.html", months=months, asks_age=asks_age, **report)


@router.get("/conformity.xlsx")
def workbook(page: OnSite) -> Response:
    judged = _judged(page)
    month = f"-{judged.end:%Y-%m}" if judged.end else ""
    content = conformity_workbook(page.site, judged, page.voice)
    return download(content, f"{page.site.name}-conformity{month}.xlsx")


@router.get("/limits")
def limits(page: OnSite, start: int = 0) -> Response:
    listed, start = _limits(page.workspace, page.site), max(start, 0)
    stored = number_columns(page.site, current_samples(page.workspace, page.site))
    columns = in_order({*entry_columns(page.workspace, page.site), *stored}, page.site.kind)
    return page.show(
        "limits.html",
        cards=[limit_card(each, page.units) for each in listed[start : start + _PRODUCTS_A_PAGE]],
        paging=(start, _PRODUCTS_A_PAGE, len(listed)),
        columns={name: page.units.title(name) for name in columns if holds(name, page.site.kind) == "number"},
        bounds={bound: bound_name(bound) for bound in KINDS[page.site.kind].bounds},
        usual=KINDS[page.site.kind],
        standards=[name for name, standard in STANDARDS.items() if standard.kind == page.site.kind],
        every_other=EVERY_OTHER_PRODUCT,
    )


@router.post("/limits")
def save_limits(page: OnSite, form: Annotated[LimitsForm, Form()]) -> Response:
    changes = form.changes_by_product(page.units)
    site = store_limits(page.workspace, page.site.name, changes, now=page.now, by=page.user.name)
    url = page.url("/limits", done="saved", start=page.query.get("start"))
    return page.go_after_change(url, pause=not site.champion)
