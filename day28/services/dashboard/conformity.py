"""The conformity report with its workbook, and the limits that it judges by."""

from collections.abc import Mapping
from typing import Any

from fastapi import Response
from pydantic import TypeAdapter, ValidationError

from day28.domain.columns import holds, in_order
from day28.domain.errors import InputError, NotEnoughDataError, NotFoundError
from day28.domain.standards.entered import BOUNDS
from day28.domain.standards.limits import EVERY_OTHER_PRODUCT
from day28.domain.standards.request import ConformityRequest
from day28.domain.standards.requirement import BOUND_WORDS
from day28.domain.standards.tables import STANDARDS
from day28.operations.data.entries import entry_columns
from day28.operations.decisions.conformity import site_conformity
from day28.operations.decisions.limit_cards import Card, as_fields
from day28.operations.monitoring.alarms import sound_alarms
from day28.operations.monitoring.trends import months_on_record
from day28.operations.sites.acceptance import number_columns
from day28.operations.sites.limits import list_limits, store_limits
from day28.operations.sites.recall import current_samples, remembered
from day28.presentation.reports.conformity import page_context
from day28.presentation.reports.conformity_workbook import conformity_workbook
from day28.services.dashboard.page import Fields, OnSite, SitePage, download, page_router, prefixed
from day28.storage.sites import site_time

router = page_router()

_PRODUCTS_A_PAGE = 12
_SHOWN = TypeAdapter(dict[str, str])
_conformity = remembered(16)(site_conformity)
_limits = remembered(16)(list_limits)


def _asked(page: SitePage) -> ConformityRequest:
    names = ("product", "month", "months", "age_days")
    return ConformityRequest.checked(**{name: page.query[name] for name in names if page.query.get(name)})


@router.get("/conformity")
def conformity(page: OnSite) -> Response:
    report: dict[str, Any] = {"conformity": None, "problem": None}
    try:
        report |= page_context(
            _conformity(page.workspace, page.site, _asked(page), site_time(page.site, page.now).date())
        )
    except NotEnoughDataError:
        pass
    except (InputError, NotFoundError) as error:
        report["problem"] = error
    return page.show("conformity_page.html", months=months_on_record(page.workspace, page.site), **report)


@router.get("/conformity.xlsx")
def workbook(page: OnSite) -> Response:
    judged = _conformity(page.workspace, page.site, _asked(page), site_time(page.site, page.now).date())
    month = f"-{judged.end:%Y-%m}" if judged.end else ""
    return download(conformity_workbook(page.site, judged), f"{page.site.name}-conformity{month}.xlsx")


@router.get("/limits")
def limits(page: OnSite, start: int = 0) -> Response:
    listed, start = _limits(page.workspace, page.site), max(start, 0)
    stored = number_columns(page.site, current_samples(page.workspace, page.site))
    columns = in_order({*entry_columns(page.workspace, page.site), *stored}, page.site.kind)
    return page.show(
        "limits.html",
        products=listed[start : start + _PRODUCTS_A_PAGE],
        paging=(start, _PRODUCTS_A_PAGE, len(listed)),
        columns=[name for name in columns if holds(name, page.site.kind) == "number"],
        bounds={bound: BOUND_WORDS[bound] for bound in BOUNDS[page.site.kind]},
        bound_words=BOUND_WORDS,
        standards=[name for name, standard in STANDARDS.items() if standard.kind == page.site.kind],
        every_other=EVERY_OTHER_PRODUCT,
        as_fields=as_fields,
    )


@router.post("/limits")
def save_limits(page: OnSite, fields: Fields) -> Response:
    """The page is one form. A card's fields start with its number; a new product's have none."""
    numbers = dict.fromkeys(name.partition(".")[0] for name in fields if name.partition(".")[0].isdigit())
    cards = [_card(page, prefixed(fields, number)) for number in numbers]
    added = _card(page, {"shown": "{}", **fields} if "new" in fields else fields)
    if "new" in fields and not added.changes:
        raise InputError("there is nothing to judge the product by; give its designation or a limit")
    if added.changes and "shown" in fields and not added.product:
        raise InputError("the product to add has no name; give it")
    changes = [(card.product, card.applied) for card in (*cards, added) if card.is_touched]
    site = store_limits(page.workspace, page.site.name, changes)
    if site.champion:
        page.start("update")
    sound_alarms(page.workspace, site.name, page.now)
    return page.go(page.url("/limits", done="saved", start=page.query.get("start")))


def _card(page: SitePage, fields: Mapping[str, str]) -> Card:
    try:
        shown = _SHOWN.validate_json(fields["shown"]) if "shown" in fields else None
    except ValidationError:
        raise InputError("the form is damaged; reload the page") from None
    return Card(fields.get("product", ""), page.units, fields, shown)
