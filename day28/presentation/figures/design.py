"""The trade-offs of a mix design. Forecasts are hollow, measurements solid."""

from collections.abc import Sequence
from typing import Any

from day28.decisions.design.leanest import Design
from day28.decisions.design.proposals import Mix
from day28.domain.units import Units
from day28.presentation.figures.plots import BLUE, GREY, ORANGE, RED, Figure, figure, line, points, text

_CO2 = "co2_kg_m3"
_M3_A_YD3 = 0.764555
_HOLLOW = {"symbol": "circle-open", "size": 7}
_PROPOSED = {"symbol": "diamond-open", "size": 11, "line": {"width": 2}}


def cost_of_a_volume(units: Units) -> tuple[str, str, float]:
    """What a cost is called at the site, its unit of volume, and that in m³."""
    if units.unit(_CO2) == "lb/yd³":
        return "Cost of a cubic yard", "yd³", _M3_A_YD3
    return "Cost of a cubic metre", "m³", 1.0


def _totals(mixes: Sequence[Any], objective: str, units: Units) -> list[float]:
    if objective == "co2":
        return [units.value(_CO2, mix.co2_kg_m3) for mix in mixes]
    return [mix.cost_per_m3 * cost_of_a_volume(units)[2] for mix in mixes]


def _title(objective: str, units: Units) -> str:
    return f"CO2, {units.unit(_CO2)}" if objective == "co2" else cost_of_a_volume(units)[0]


def design_figures(design: Design, units: Units) -> list[Figure]:
    front = [co2_against_cost(design, units)] if design.co2_against_cost else []
    return [strength_trade_off(design, units), *front]


def strength_trade_off(design: Design, units: Units) -> Figure:
    """What more strength costs, beside the tested mixes."""
    objective = design.request.objective
    measure = _CO2 if objective == "co2" else "cost_per_m3"
    tested = [point for point in design.tested if getattr(point, measure) is not None]
    totals = [_totals(part, objective, units) for part in (tested, design.by_strength, design.mixes)]
    required = units.strength(design.request.strengths[design.age_days])
    ends = [min(map(min, filter(None, totals))), max(map(max, filter(None, totals)))]
    assured = [units.strength(_assured(mix, design.age_days)) for mix in design.mixes]
    least = f"Least, at {100 * design.request.confidence:g}% confidence"
    curve = [units.strength(point.strength_mpa) for point in design.by_strength]
    traces = [
        points(
            [units.strength(point.strength_mpa) for point in tested], totals[0], "Tested, as measured", GREY
        ),
        line([required] * 2, ends, "Required", RED, "dash", hoverinfo="skip"),
        line(curve, totals[1], least, BLUE, mode="lines+markers", marker=_HOLLOW),
        points(assured, totals[2], "Proposed", ORANGE, marker=_PROPOSED, text=_names(design)),
    ]
    return figure(
        traces,
        f"{design.age_days:g}-day strength, {units.strength_unit}",
        _title(objective, units),
        height=400,
        margin={"t": 72},
    )


def co2_against_cost(design: Design, units: Units) -> Figure:
    """What less CO2 costs, among mixes that all meet the request."""
    front, mixes = design.co2_against_cost, design.mixes
    traces = [
        line(
            _totals(front, "co2", units),
            _totals(front, "cost", units),
            "Least cost for its CO2",
            mode="lines+markers",
            marker=_HOLLOW,
        ),
        points(
            _totals(mixes, "co2", units),
            _totals(mixes, "cost", units),
            "Proposed",
            ORANGE,
            marker=_PROPOSED,
            text=_names(design),
        ),
    ]
    return figure(traces, _title("co2", units), _title("cost", units), height=400, margin={"t": 72})


def _assured(mix: Mix, age_days: float) -> float:
    return next(each.assured_mpa for each in mix.strengths if each.age_days == age_days)


def _names(design: Design) -> list[str]:
    return [text(str(mix.name)) for mix in design.mixes]
