"""The control charts, and the running coverage of the intervals."""

from typing import Any

import pandas as pd

from day28.monitoring.charts import SCHEMES, Chart
from day28.monitoring.watch import COVERAGE_RESULTS, Watch
from day28.presentation.figures.plots import BLUE, GREY, INK, ORANGE, RED, Figure, figure, line, points, text
from day28.presentation.formats import long_date
from day28.presentation.voice import PLAIN, Voice

_RECENT = pd.Timedelta(days=365)
_CUSUM_RANGE = 2.0


def overview(watched: Watch, whole_history: bool = False) -> list[Figure]:
    """The main charts, and the running coverage once there is one."""
    charts = [control_chart(chart, whole_history) for chart in main_charts(watched)]
    return list(filter(None, [*charts, running_coverage(watched)]))


def main_charts(watched: Watch) -> list[Chart]:
    """The site-wide charts of compressive strength and of the errors, and any with a change going on."""
    moving = {(each.column, each.measure, each.product) for each in watched.episodes if each.ongoing}

    def shown(chart: Chart) -> bool:
        strength = chart.quantity.is_strength and not chart.column.startswith("flexural")
        main = SCHEMES[chart.quantity.target.kind].main
        usual = strength and chart.product is None and chart.measure in main
        return usual or (chart.column, chart.measure, chart.product) in moving

    return list(filter(shown, watched.charts))


def chart_title(chart: Chart, voice: Voice = PLAIN) -> str:
    return voice.say(chart.title) + (f", {chart.product}" if chart.product else "")


def control_chart(chart: Chart, whole_history: bool = False, voice: Voice = PLAIN) -> Figure:
    """Above, each result's distance from its product's level; below, the two CUSUMs between their limits."""
    rows = chart.points.dropna(subset="centre")
    if not whole_history:
        rows = rows[rows["date"] >= rows["date"].max() - _RECENT]
    dates, unit = rows["date"], chart.quantity.unit
    apart = (rows["value"] - rows["centre"]).round(3)
    # A long episode's sum would flatten the part of the chart that decides.
    sums = rows[["cusum_up", "cusum_down"]].clip(-_CUSUM_RANGE, _CUSUM_RANGE).round(3)
    traces = [
        points(dates, apart, "Result", INK, marker={"size": 4}, opacity=0.55, text=rows["product"].map(text)),
        line(dates, sums["cusum_up"], "Sum of rises", BLUE, yaxis="y2"),
        line(dates, sums["cusum_down"], "Sum of falls", ORANGE, yaxis="y2"),
    ]
    days, found = chart.points["date"], chart.trace.signals
    spans = [(days[each.onset], days.iloc[-1 if each.last is None else each.last]) for each in found]
    signals = bool(found) and found[-1].closed is None
    beside = "From forecast" if chart.measure == "error" else "From usual"
    return figure(
        traces,
        y=beside + (f", {unit}" if unit else ""),
        xaxis={"anchor": "y2"},
        yaxis={"domain": [0.5, 1], "zeroline": True},
        yaxis2={
            "domain": [0, 0.42],
            "title": {"text": "CUSUM"},
            "range": [-1.05 * _CUSUM_RANGE, 1.05 * _CUSUM_RANGE],
            "tickvals": [-1, 0, 1],
            "ticktext": ["limit", "0", "limit"],
        },
        shapes=[
            _limit(-1),
            _limit(1),
            *(_band(max(a, dates.min()), b) for a, b in spans if b >= dates.min()),
        ],
        title=_heading(
            chart_title(chart, voice) + (f": signals since {long_date(spans[-1][0])}" if signals else "")
        ),
        margin={"t": 64},
        height=380,
    )


def running_coverage(watched: Watch, product: str | None = None) -> Figure | None:
    """The share of results inside their issued intervals; None until enough forecasts have been answered."""
    rows = watched.coverage
    rows = rows[rows["product"].isna() if product is None else rows["product"] == product]
    if rows.empty:
        return None
    traces = [
        line(rows["date"], rows["coverage"].round(3), f"Last {COVERAGE_RESULTS} results"),
        line(rows["date"], rows["promised"].round(3), "Promised", GREY, "dot"),
    ]
    return figure(
        traces,
        yaxis={"tickformat": ".0%", "range": [min(0.6, rows["coverage"].min() - 0.05), 1.02]},
        title=_heading("Results inside their intervals"),
        margin={"t": 64},
        height=380,
    )


def _limit(level: int) -> dict[str, Any]:
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
    return {
        **across,
        "yref": "y2",
        "y0": level,
        "y1": level,
        "line": {"color": RED, "width": 1, "dash": "dot"},
    }


def _band(first: pd.Timestamp, last: pd.Timestamp) -> dict[str, Any]:
    """The results that a signal is about."""
    across = {
        "type": "rect",
        "x0": first.isoformat(),
        "x1": last.isoformat(),
        "yref": "paper",
        "y0": 0,
        "y1": 1,
    }
    return {**across, "fillcolor": RED, "opacity": 0.07, "line": {"width": 0}, "layer": "below"}


def _heading(title: str) -> dict[str, Any]:
    return {"text": text(title), "font": {"size": 13}, "x": 0, "xref": "paper", "y": 0.97}
