"""The model in use, the evidence for each version, and a person's say in which is served."""

from typing import Annotated, Literal

from fastapi import Form, Query, Response

from day28.domain.messages import Message
from day28.operations.forecasting.site_reasons import site_reasons
from day28.operations.training import versions
from day28.operations.training.overview import early_overviews, model_overview
from day28.presentation.figures import shap as shap_figures
from day28.presentation.figures.forecasts import error_by_day
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, page_router
from day28.services.turns import in_turn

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


@router.post("/models/train")
def retrain(page: OnSite) -> Response:
    page.start("train")
    return page.go(page.url("/models"))


@router.post("/models/unpin")
@in_turn
def release_model(page: OnSite) -> Response:
    versions.unpin(page.workspace, page.site.name, page.now, page.user.name)
    return page.go_after_change(page.url("/models"))


@router.post("/models/{action}")
@in_turn
def hold_model(
    page: OnSite, action: Literal["rollback", "pin"], form: Annotated[VersionForm, Form()]
) -> Response:
    hold = versions.rollback if action == "rollback" else versions.pin
    decision = hold(page.workspace, page.site.name, page.now, page.user.name, form.version or None)
    page.start(outcome=[Message("changes.model_held", model=decision.version)])
    return page.go_after_change(page.url("/models"), pause=True)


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
