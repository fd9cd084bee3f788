"""The trade-offs of a mix design. Forecasts are hollow, measurements solid."""

from day28.decisions.design.leanest import Design
from day28.decisions.design.proposals import Mix
from day28.presentation.figures.plots import BLUE, GREY, ORANGE, RED, Figure, figure, line, points, text

_AXES = {"co2": ("co2_kg_m3", "CO2, kg/m³"), "cost": ("cost_per_m3", "Cost of a cubic metre")}
_HOLLOW = {"symbol": "circle-open", "size": 7}
_PROPOSED = {"symbol": "diamond-open", "size": 11, "line": {"width": 2}}


def design_figures(design: Design) -> list[Figure]:
    return [strength_trade_off(design), *([co2_against_cost(design)] if design.co2_against_cost else [])]


def strength_trade_off(design: Design) -> Figure:
    """What more strength costs, beside the tested mixes."""
    measure, title = _AXES[design.request.objective]
    tested = [point for point in design.tested if getattr(point, measure) is not None]
    totals = [
        [getattr(each, measure) for each in part] for part in (tested, design.by_strength, design.mixes)
    ]
    required = design.request.strengths[design.age_days]
    ends = [min(map(min, filter(None, totals))), max(map(max, filter(None, totals)))]
    assured = [_assured(mix, design.age_days) for mix in design.mixes]
    least = f"Least, at {100 * design.request.confidence:g}% confidence"
    curve = [point.strength_mpa for point in design.by_strength]
    traces = [
        points([point.strength_mpa for point in tested], totals[0], "Tested, as measured", GREY),
        line([required] * 2, ends, "Required", RED, "dash", hoverinfo="skip"),
        line(curve, totals[1], least, BLUE, mode="lines+markers", marker=_HOLLOW),
        points(assured, totals[2], "Proposed", ORANGE, marker=_PROPOSED, text=_names(design)),
    ]
    return figure(traces, f"{design.age_days:g}-day strength, MPa", title, height=400, margin={"t": 72})


def co2_against_cost(design: Design) -> Figure:
    """What less CO2 costs, among mixes that all meet the request."""
    front, mixes = design.co2_against_cost, design.mixes
    traces = [
        line(
            [point.co2_kg_m3 for point in front],
            [point.cost_per_m3 for point in front],
            "Least cost for its CO2",
            mode="lines+markers",
            marker=_HOLLOW,
        ),
        points(
            [mix.co2_kg_m3 for mix in mixes],
            [mix.cost_per_m3 for mix in mixes],
            "Proposed",
            ORANGE,
            marker=_PROPOSED,
            text=_names(design),
        ),
    ]
    return figure(traces, _AXES["co2"][1], _AXES["cost"][1], height=400, margin={"t": 72})


def _assured(mix: Mix, age_days: float) -> float:
    return next(each.assured_mpa for each in mix.strengths if each.age_days == age_days)


def _names(design: Design) -> list[str]:
    return [text(str(mix.name)) for mix in design.mixes]
