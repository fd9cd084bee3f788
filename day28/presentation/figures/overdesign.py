"""Each mix's mean strength, as its distance from its required mean."""

from collections.abc import Sequence

from day28.decisions.overdesign import Overdesign
from day28.presentation.figures.plots import BLUE, GREY, ORANGE, RED, Figure, figure, text
from day28.presentation.units import ShownUnits

_MOST_MIXES = 24
_COLOURS = {"spare": BLUE, "hold": ORANGE, "no margin": GREY, "short": RED}


def overdesign_figure(mixes: Sequence[Overdesign], units: ShownUnits) -> Figure | None:
    """For the first mixes that could be judged; None where there are not two to compare."""
    judged = [each for each in mixes if each.overdesign_mpa is not None][:_MOST_MIXES]
    if len(judged) < 2:
        return None
    bars = [
        {
            "type": "bar",
            "name": status.capitalize(),
            "x": [text(each.mix) for each in own],
            "y": [round(units.strength(each.overdesign_mpa), 1) for each in own],
            "marker": {"color": colour},
        }
        for status, colour in _COLOURS.items()
        if (own := [each for each in judged if each.status == status])
    ]
    return figure(
        bars,
        y=f"Above the required mean, {units.strength_unit}",
        xaxis={"type": "category", "categoryarray": [text(each.mix) for each in judged]},
        yaxis={"zeroline": True},
        barmode="overlay",
        bargap=0.5,
        showlegend=True,
        height=300,
    )
