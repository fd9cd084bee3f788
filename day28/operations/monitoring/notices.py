"""The lines that tell of open samples: at risk, far outside the earlier ones, or of a new product."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from day28.domain.columns import describe
from day28.domain.standards.limits import product_name
from day28.domain.unfamiliar import unfamiliar_warning
from day28.domain.wording import chance, number, shown, stage
from day28.operations.sites.limits import risk_limit
from day28.storage.sites import Site

SHARP_RISE = 0.3


def risk_notices(site: Site, risky: pd.DataFrame, sent: Collection[str]) -> dict[str, str]:
    """A key is a sample's and the risk that was told; `sent` are those of earlier notices."""
    told: dict[str, float] = {}
    for key in sent:
        sample, _, risk = key.partition(" ")
        told[sample] = max(told.get(sample, 0), float(risk or site.settings.notify_risk))
    notices = {}
    for row in risky.itertuples():
        before = told.get(str(row.Index))
        if not row.current:
            # Its figures no longer hold, but silence would be taken for good news.
            if before is None:
                notices[f"outdated:{row.Index}"] = f"{row.sample} was at risk. {_forecast(site, row)}"
        elif before is None or row.probability_below >= before + SHARP_RISE:
            rise = "" if before is None else f", up from {chance(before)}"
            notices[f"{row.Index} {row.probability_below:.2f}"] = (
                f"{row.sample}: {chance(row.probability_below)} chance of less than "
                f"{limit_name(site, row.product)} at 28 days{rise}. {_forecast(site, row)}"
            )
    return notices


def unfamiliar_notices(site: Site, new: pd.DataFrame, far: pd.DataFrame) -> dict[str, str]:
    """For the first sample of each new product, and for each sample that is far outside."""
    return {
        f"product {row.product}": f"{new_product_line(row)} {_forecast(site, row)}"
        for row in new.itertuples()
    } | {
        f"{row.Index} {' '.join(sorted(row.far_outside))}": f"{far_line(site, row)} {_forecast(site, row)}"
        for row in far.itertuples()
    }


def new_product_line(row: Any) -> str:
    return f"{product_name(row.product)} is a new product, from {row.sample} on, so its forecasts are rough."


def far_line(site: Site, row: Any) -> str:
    inputs = "; ".join(
        f"{site.label(name)} is {_rounded(value, 4)}{unit_after(site, name)}, "
        f"where {_rounded(low, 3)} to {_rounded(high, 3)} is usual"
        for name, (value, low, high) in row.far_outside.items()
    )
    return f"{row.sample} is unfamiliar: it is far outside its product's earlier results. {inputs}."


def unit_after(site: Site, name: str) -> str:
    """A column's unit with a space before it, or nothing."""
    column = describe(name, site.kind)
    return f" {column.unit}" if column and column.unit else ""


def _rounded(value: float, digits: int) -> str:
    return shown(float(f"{value:.{digits}g}"))


def limit_name(site: Site, product: str) -> str:
    limit = risk_limit(site, product)
    return f"{shown(round(limit.mpa, 1))} MPa ({limit.name})" if limit else "no limit"


def _forecast(site: Site, row: Any) -> str:
    if pd.isna(row.forecast_mpa):
        return "It has no forecast yet."
    if not row.current:
        return "Its forecast is out of date, and the next run renews it."
    warning = unfamiliar_warning(row.outside_range, site.kind)
    return (
        f"The forecast at {stage(row.stage_days)} is {number(row.forecast_mpa)} MPa "
        f"({number(row.lower_mpa)} to {number(row.upper_mpa)}){warning and '; ' + warning}."
    )
