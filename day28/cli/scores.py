"""Prints a backtest's scores."""

from collections.abc import Mapping, Sequence
from typing import Any

from day28.cli.terminal import say, say_table
from day28.presentation.formats import number, percent, shown, signed


def say_scores(scores: Sequence[Mapping[str, Any]], by: str | None = None) -> None:
    if not scores:
        return say("Accuracy is not measured yet: there are too few results to hold any back.")
    groups = [by] if by else []
    rows = [
        [
            *(shown(row[group]) for group in groups),
            row["method"],
            str(row["tested"]),
            number(row["rmse_mpa"], 2),
            signed(row["bias_mpa"], 2),
            percent(row["coverage"]),
            number(row["width_mpa"]),
        ]
        for row in sorted(scores, key=lambda row: [*(row[group] for group in groups), row["rmse_mpa"]])
    ]
    measures = ["Method", "Tested", "RMSE, MPa", "Bias, MPa", "Inside 90%", "Width, MPa"]
    return say_table([*map(str.capitalize, groups), *measures], rows)
