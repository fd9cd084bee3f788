"""How a study's columns and cells are put to people."""

from dataclasses import dataclass

import pandas as pd

from day28.domain.columns import Kind, describe, label
from day28.presentation.formats import number, percent, shown

MOST_ROWS = 150
_SD = "_sd"
_HEADINGS = {
    "r2": "R²",
    "rmse_mpa": "RMSE, MPa",
    "mae_mpa": "MAE, MPa",
    "mape_pct": "MAPE, %",
    "rrmse_pct": "RRMSE, %",
    "validation_rmse_mpa": "Validation RMSE, MPa",
    "training_s": "Training, s",
    "inference_ms": "Inference, ms for 1,000 rows",
    "noise_sd": "Noise, standard deviations",
    "missing_share": "Inputs missing",
    "coverage": "Inside the interval",
    "day": "Days since sampling",
    "beta": "β",
    "gamma": "γ",
    "t": "t",
    "p": "p",
    "std": "SD",
    "gain_share": "Share of the gain",
    "variance_share": "Share of the variance",
    "attention_share": "Share of attention",
    "guided_split_share": "Share of splits, guided",
    "unguided_split_share": "Share of splits, unguided",
    "inside_source_share": "Target inside the source's range",
}
CAPTIONS = {
    "accuracy": "Accuracy",
    "each-split": "Each split",
    "paired-t-tests": "Paired t-tests",
    "tuned-settings": "Tuned settings",
    "median-cpu-time": "Median CPU time",
    "attention-and-splits": "Attention and splits",
    "attention-maps": "Attention maps",
    "mean-effect": "Mean effect",
    "shap-values": "SHAP values",
    "variance-explained": "Variance explained",
    "test-samples": "Test samples",
    "at-a-plant-left-out": "At a plant left out",
    "by-cement-type": "By cement type",
    "by-stage": "By stage",
    "each-result": "Each result",
    "importance": "Importance",
    "overlap": "Overlap",
    "the-data": "The data",
    "forecasts": "Forecasts",
}
_THREE_DECIMALS = ("r2", "p", "corrected_p", "difference", "training_s", "attention")
_PROTOCOLS = ("published_", "paper_", "real_")
_AS_GIVEN = ("noise_sd", "day", "beta", "gamma")


@dataclass(frozen=True)
class ShownTable:
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]


def heading(name: str, kind: Kind) -> str:
    if name in _HEADINGS:
        return _HEADINGS[name]
    if column := describe(name, kind):
        return ", ".join(filter(None, [column.label, column.unit]))
    words = name.replace("_mpa", ", MPa").replace("_", " ")
    return words[:1].upper() + words[1:]


def is_share(name: str) -> bool:
    return name.endswith(("_share", "coverage"))


def names_shown(values: pd.Series, kind: Kind) -> pd.Series:
    """Cells that name an input or a metric, in words."""
    if str(values.name).endswith("input"):
        return values.map(lambda name: label(name, kind))
    return values.map(_HEADINGS) if values.name == "metric" else values


def shown_table(table: pd.DataFrame, kind: Kind) -> ShownTable | None:
    """A standard deviation joins its mean. None for a table that is too long for a page."""
    if len(table) > MOST_ROWS:
        return None
    names = [name for name in table if name.removesuffix(_SD) == name or name.removesuffix(_SD) not in table]
    columns = []
    for name in names:
        cells = _cells(table[name], name, kind)
        if name + _SD in table:
            spreads = _cells(table[name + _SD], name, kind)
            cells = cells.where(table[name + _SD].isna(), cells + " ± " + spreads)
        columns.append(cells)
    return ShownTable(
        [heading(_measure(name), kind) for name in names],
        [table[name].dtype.kind in "if" for name in names],
        [list(row) for row in zip(*columns, strict=True)],
    )


def _measure(name: str) -> str:
    """A headline's columns stand under their protocol's name."""
    return next(
        (name.removeprefix(each) for each in _PROTOCOLS if name.startswith(each) and name != f"{each}mpa"),
        name,
    )


def _cells(values: pd.Series, name: str, kind: Kind) -> pd.Series:
    if values.dtype.kind != "f" or name in _AS_GIVEN:
        return names_shown(values, kind).map(shown)
    if is_share(name):
        return values.map(percent)
    decimals = 3 if _measure(name) in _THREE_DECIMALS and not name.startswith("published_") else 2
    return values.map(lambda value: number(value, decimals))
