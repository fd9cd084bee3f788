"""Issued forecasts beside what was then measured: for a product over time, and for one sample."""

from typing import Any

import pandas as pd

from day28.domain.columns import Kind
from day28.domain.kinds import KINDS
from day28.domain.standards.requirement import bound_name
from day28.domain.targets import Target
from day28.domain.unfamiliar import unfamiliar
from day28.operations.forecasting.sample_story import Story
from day28.operations.monitoring.trends import Trend
from day28.presentation import kinds
from day28.presentation.figures.plots import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    RED,
    Figure,
    band,
    by_method,
    figure,
    forecast_points,
    line,
    points,
    text,
)
from day28.presentation.units import ShownUnits
from day28.presentation.voice import Voice
from day28.storage.registry import ModelVersion

_CROWDED = 400


def trend_figure(trend: Trend, units: ShownUnits, small: bool = False) -> Figure:
    """Results are solid. Answered forecasts are a band, and open ones are hollow."""
    rows = units.strengths(trend.rows).assign(measured=units.value(trend.column, trend.rows["measured"]))
    rows = rows.round(3).assign(sample=rows["sample"].map(text))
    measured, answered = rows.dropna(subset="measured"), rows.loc[trend.answered.index]
    waiting = rows[rows["measured"].isna()]
    traces: list[dict[str, Any]] = []
    if len(answered):
        traces += band(answered["at"], answered["lower_mpa"], answered["upper_mpa"])
        traces.append(line(answered["at"], answered["forecast_mpa"], "Forecast as issued"))
        traces[-1]["line"]["width"] = 1
    size = {"size": 3 if len(measured) > _CROWDED else 5}
    traces.append(
        points(measured["at"], measured["measured"], "Measured", marker=size, text=measured["sample"])
    )
    if len(waiting):
        traces += _open_forecasts(waiting, units)
    for limit in trend.limits:
        rule = Voice("page").say(bound_name(limit.bound, limit.exclusive))
        name = f"{rule} {units.text(trend.column, limit.value)}"
        traces.append(_limit(rows["at"].iloc[[0, -1]], units.value(trend.column, limit.value), name))
    target = KINDS[units.kind].target
    title = _title(target, units) if trend.column == target.column else units.title(trend.column)
    layout = {"height": 220, "showlegend": False, "margin": {"t": 8, "b": 36}} if small else {"height": 320}
    order = "" if rows["at"].dtype.kind == "M" else "In order"
    return figure(traces, order, units.unit(trend.column) if small else title, **layout)


def _open_forecasts(waiting: pd.DataFrame, units: ShownUnits) -> list[dict[str, Any]]:
    """Those that the model is unsure of have a colour of their own, and say why."""
    names = waiting.reindex(columns=["outside_range"])["outside_range"]
    voice = Voice("page", units.instead, units.labels)
    warnings = names.map(lambda each: text(voice.worded(unfamiliar(each, units.kind) or "")))
    labels = (waiting["sample"] + "<br>" + warnings).str.removesuffix("<br>")
    groups = (
        (warnings == "", BLUE, "Open forecast, 90% interval"),
        (warnings != "", ORANGE, "Unfamiliar or new product"),
    )
    return [
        forecast_points(waiting["at"][rows], waiting[rows], colour, name=name, text=labels[rows])
        for rows, colour, name in groups
        if rows.any()
    ]


def narrowing(story: Story, target: Target, recomputed: pd.DataFrame, units: ShownUnits) -> Figure:
    """The last forecast issued at each stage, up to the result."""
    issued = units.strengths(story.issued.drop_duplicates("stage_days", keep="last")).round(2)
    recomputed = units.strengths(recomputed).round(2)
    steps = pd.concat([part for part in (recomputed, issued) if len(part)]).sort_values("stage_days")
    days = [*steps["stage_days"], target.age_days]
    lower, upper = [[*steps[edge], steps[edge].iloc[-1]] for edge in ("lower_mpa", "upper_mpa")]
    # A forecast stands until the next result, so the band moves in steps.
    traces = [
        {**edge, "line": {"width": 0, "shape": "hv"}, "showlegend": False}
        for edge in band(days, lower, upper)
    ]
    traces.append(forecast_points(issued["stage_days"], issued, BLUE, name="Issued, 90% interval"))
    if len(recomputed):
        traces.append(forecast_points(recomputed["stage_days"], recomputed, GREY, name="Recomputed today"))
    if pd.notna(story.measured_mpa):
        result = [units.strength(story.measured_mpa)]
        traces.append(points([target.age_days], result, "Measured", INK, marker={"size": 10}))
    if pd.notna(story.limit_mpa):
        traces.append(_limit([0, target.age_days], units.strength(story.limit_mpa), "Limit"))
    return figure(
        traces,
        "Results known up to day",
        _title(target, units),
        xaxis={"tickvals": sorted({0, *days}), "range": [-1, target.age_days + 1]},
        showlegend=True,
    )


def error_by_day(version: ModelVersion, kind: Kind) -> Figure | None:
    """Each method's error on unseen results, by a cement's stage or a concrete's age."""
    scores = pd.DataFrame(version.evidence.by_day)
    if scores.empty:
        return None
    words = kinds.KINDS[version.evidence.basis.practice(kind)].samples
    axis: dict[str, Any] = words.day_scale or {"tickvals": sorted(set(scores["day"]))}
    return by_method(
        scores,
        "day",
        "rmse_mpa",
        words.day_title,
        "Error (RMSE), MPa",
        xaxis=axis,
        yaxis={"rangemode": "tozero"},
        height=300,
    )


def _title(target: Target, units: ShownUnits) -> str:
    return f"{target.age_days}-day strength, {units.strength_unit}"


def _limit(ends: Any, level: float, name: str) -> dict[str, Any]:
    trace = line(ends, [level, level], name, RED, "dash", hoverinfo="name")
    trace["line"]["width"] = 1.2
    return trace
