"""A concrete lab's pages: strength curves, a new mix, mix design, the next trials, and materials."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Query, Response

from day28.domain.errors import InputError, NotFoundError
from day28.domain.materials import Material
from day28.operations.data import export
from day28.operations.data.typed import typed_number
from day28.operations.decisions.design import site_design, site_trials
from day28.operations.decisions.materials import change_materials, list_materials
from day28.operations.forecasting import curves
from day28.operations.forecasting.champion import Champion
from day28.operations.forecasting.sample_story import changeable_inputs
from day28.operations.sites.recall import remembered
from day28.presentation.figures.plots import Figure
from day28.presentation.figures.strength import strength_curve
from day28.presentation.reports import design as design_report
from day28.presentation.samples import as_typed
from day28.services.dashboard.design_form import design_request
from day28.services.dashboard.page import Fields, OnSite, SitePage, download, page_router, prefixed


def _concrete_only(page: OnSite) -> None:
    if page.site.kind != "concrete":
        raise NotFoundError(f"{page.site.name} is a cement site, and this page is for concrete mixes")


router = page_router()
router.dependencies.append(Depends(_concrete_only))

_CURVES_A_PAGE = 6
_FACTORS = {"density_kg_m3": "Density", "co2_kg_per_kg": "CO2", "price_per_t": "Price"}
_design = remembered(16)(site_design)
# The sheet must hold the very trials that the page showed.
_trials = remembered(16)(site_trials)
_materials = remembered(16)(list_materials)


@router.get("/curves")
def strength_curves(page: OnSite, start: Annotated[int, Query(ge=0)] = 0) -> Response:
    site, champion = page.site, page.champion
    batches, count = curves.newest_batches(page.workspace, site, start, _CURVES_A_PAGE)
    if not champion or not count:
        return page.show("curves.html", names=None)
    names, typed, new, problem = changeable_inputs(site, champion), prefixed(page.query, "value"), None, None
    if typed:
        try:
            mix, by_age = curves.new_mix(site, page.units, champion, typed)
            new = {
                "by_age": by_age,
                "curve": strength_curve(site, champion.model, mix, page.units, titled=False),
            }
        except InputError as error:
            problem = str(error)
    return page.show(
        "curves.html",
        names=names,
        fields=typed or as_typed(page.units, batches[0].tests if batches else None, names),
        new=new,
        problem=problem,
        batches=[(batch, _curve(page, champion, batch)) for batch in batches],
        paging=(start, _CURVES_A_PAGE, count),
    )


def _curve(page: SitePage, champion: Champion, batch: curves.Batch) -> Figure | InputError:
    try:
        return strength_curve(page.site, champion.model, batch.tests, page.units, titled=False)
    except InputError as error:
        return error


@router.get("/design")
def design(page: OnSite) -> Response:
    def proposed() -> dict[str, Any]:
        request = design_request(page.units, page.query)
        return design_report.page_context(_design(page.workspace, page.site, request).design)

    return _design_page(page, "design_page.html", proposed)


@router.get("/trials")
def trials(page: OnSite, count: int = 4) -> Response:
    def proposed() -> dict[str, Any]:
        found = _trials(page.workspace, page.site, design_request(page.units, page.query), count)
        return {"mixes": found.mixes, "rows": design_report.mix_rows(found.mixes, found.request.confidence)}

    return _design_page(page, "trials.html", proposed, count=count)


@router.get("/trials.xlsx")
def trial_sheet(page: OnSite, count: int = 4) -> Response:
    found = _trials(page.workspace, page.site, design_request(page.units, page.query), count)
    return download(export.as_xlsx(found.sheet(), "trials"), f"{page.site.name}-trials-{page.today}.xlsx")


def _design_page(
    page: SitePage, template: str, proposed: Callable[[], dict[str, Any]], **context: Any
) -> Response:
    """The form, and what it asks for once it has been sent."""
    answer, problem, tested = {}, None, curves.tested_ranges(page.workspace, page.site)
    if tested and "confidence" in page.query:
        try:
            answer = proposed()
        except InputError as error:
            problem = error
    context |= {"tested": tested, "conditions": curves.conditions(page.workspace, page.site), **answer}
    return page.show(template, answered=bool(answer), problem=problem, **context)


@router.get("/materials")
def materials(page: OnSite) -> Response:
    return page.show("materials.html", materials=_materials(page.workspace, page.site), factors=_FACTORS)


@router.post("/materials")
def save_materials(page: OnSite, fields: Fields) -> Response:
    changes = {}
    for row, name in prefixed(fields, "name").items():
        given = {
            factor: typed_number(f"{word} of {name}", fields.get(f"{factor}.{row}", ""))
            for factor, word in _FACTORS.items()
        }
        if name:
            changes[name] = Material.checked(**given)
        elif any(value is not None for value in given.values()):
            raise InputError("the new material has no name; give it one")
    change_materials(page.workspace, page.site.name, changes)
    return page.go(page.url("/materials", done="saved"))
