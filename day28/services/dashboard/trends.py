"""Results over time, the control charts, Evidently's reports, and alerts."""

from typing import Annotated, Literal

import pandas as pd
from fastapi import Form, Query, Response

from day28.domain.errors import NotFoundError
from day28.operations.monitoring.alerts import acknowledge, list_alerts
from day28.operations.monitoring.attention import attention_so_far
from day28.operations.monitoring.trends import drift_reports, site_trends, site_watch, trend_columns
from day28.presentation.figures import control_charts as chart_figures
from day28.presentation.figures.forecasts import trend_figure
from day28.services.content_types import file_response
from day28.services.dashboard.forms import PageForm
from day28.services.dashboard.page import OnSite, page_router

router = page_router()

_PRODUCTS_PLOTTED = 8
# Evidently's pages run inline scripts, so they get an origin of their own, with no way out.
_SANDBOX = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:; frame-ancestors 'self'"
)


@router.get("/trends")
def trends(
    page: OnSite, column: str = "", months: Annotated[int, Query(ge=0, le=1200)] = 12, product: str = ""
) -> Response:
    columns = trend_columns(page.workspace, page.site)
    column = column if column in columns else page.site.target.column
    found = site_trends(page.workspace, page.site, column, months)
    shown = [trend for trend in found if product and trend.product == product] or found[:_PRODUCTS_PLOTTED]
    return page.show(
        "trends.html",
        columns=columns,
        column=column,
        months=months,
        products=[trend.product for trend in found if trend.product],
        product=product,
        most_plotted=_PRODUCTS_PLOTTED,
        plots=[
            (
                trend,
                _measured(page.units.value(column, trend.rows["measured"])),
                trend_figure(trend, page.units),
            )
            for trend in shown
        ],
    )


def _measured(values: pd.Series) -> dict[str, float]:
    return {"count": int(values.count()), "mean": values.mean(), "sd": values.std()}


@router.get("/charts")
def charts(page: OnSite, chart: str = "", whole: bool = False) -> Response:
    watched = site_watch(page.workspace, page.site, page.today)
    titled = {chart_figures.chart_title(each, page.voice): each for each in watched.charts}
    shown = [titled[chart]] if chart in titled else chart_figures.main_charts(watched)
    figures = [chart_figures.control_chart(each, whole, page.voice) for each in shown]
    if chart not in titled and (coverage := chart_figures.running_coverage(watched)):
        figures.append(coverage)
    ongoing = [episode for episode in reversed(watched.episodes) if episode.ongoing]
    return page.show(
        "charts.html",
        watched=watched,
        ongoing=ongoing,
        titles=sorted(titled),
        chart=chart,
        whole=whole,
        figures=figures,
    )


@router.get("/drift")
def drift(page: OnSite, report: str = "") -> Response:
    written = drift_reports(page.workspace, page.site)
    return page.show("evidently.html", reports=list(written), report=report if report in written else "drift")


@router.get("/drift/{report}")
def drift_report(page: OnSite, report: str) -> Response:
    if not (path := drift_reports(page.workspace, page.site).get(report)):
        raise NotFoundError("drift.no_report")
    return file_response(path, headers={"Content-Security-Policy": _SANDBOX})


@router.get("/alerts")
def alerts(page: OnSite) -> Response:
    found = attention_so_far(page.workspace, page.site, page.now)
    earlier = [alert for alert in list_alerts(page.workspace, page.site) if not alert.open]
    return page.show("alerts.html", attention=found, earlier=earlier)


class AcknowledgeForm(PageForm):
    then: Literal["", "/alerts"] = ""


@router.post("/alerts/{alert}/acknowledge")
def acknowledge_alert(page: OnSite, alert: int, form: Annotated[AcknowledgeForm, Form()]) -> Response:
    acknowledge(page.workspace, page.site, alert, page.now, page.user.name)
    return page.go(page.url(form.then, done="acknowledged"))
