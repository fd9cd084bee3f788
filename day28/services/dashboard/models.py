"""The model in use, the evidence for each version, and a person's say in which is served."""

from typing import Annotated, Literal

from fastapi import Form, Query, Response

from day28.operations.forecasting.site_reasons import site_reasons
from day28.operations.training.overview import early_overviews, model_overview
from day28.presentation.figures import shap as shap_figures
from day28.presentation.figures.forecasts import error_by_day
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, page_router

router = page_router()

_VERSIONS_A_PAGE, _EARLY_VERSIONS = 20, 5


class VersionForm(PageForm):
    version: str = ""


@router.get("/models")
def models(page: OnSite, start: Annotated[int, Query(ge=0)] = 0) -> Response:
    overview = model_overview(page.workspace, page.site, page.site.target)
    return page.show(
        "models.html",
        overview=overview,
        listed=overview.versions[start : start + _VERSIONS_A_PAGE],
        paging=(start, _VERSIONS_A_PAGE, len(overview.versions)),
        early=[
            (each, each.versions[:_EARLY_VERSIONS]) for each in early_overviews(page.workspace, page.site)
        ],
        by_day=overview.champion and error_by_day(overview.champion, page.site.kind),
    )


@router.post("/models/{task}")
def change_model(
    page: OnSite, task: Literal["train", "rollback", "pin", "unpin"], form: Annotated[VersionForm, Form()]
) -> Response:
    page.start(task, form.version)
    return page.go(page.url("/models"))


@router.get("/reasons")
def reasons(page: OnSite) -> Response:
    kind, champion = page.site.kind, page.champion
    explained = champion and site_reasons(page.workspace, page.site, champion)
    if not explained:
        return page.show("reasons.html", beeswarm=None)
    return page.show(
        "reasons.html",
        samples=len(explained.inputs),
        beeswarm=shap_figures.beeswarm(explained, kind, page.units),
        dependence=[shap_figures.dependence(explained, kind, name, page.units) for name in explained.varied],
    )
