"""The lines that tell of open samples: at risk, far outside the earlier ones, or of a new product."""

from collections.abc import Collection
from typing import Any

import pandas as pd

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
        if before is None or row.probability_below >= before + SHARP_RISE:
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
    inputs = ", ".join(site.label(name) for name in row.far_outside)
    return f"{row.sample} is unfamiliar: it is far outside its product's earlier results in {inputs}."


def limit_name(site: Site, product: str) -> str:
    limit = risk_limit(site, product)
    return f"{shown(round(limit.mpa, 1))} MPa ({limit.name})" if limit else "no limit"


def _forecast(site: Site, row: Any) -> str:
    if pd.isna(row.forecast_mpa):
        return "It has no forecast yet."
    warning = unfamiliar_warning(row.outside_range, site.kind)
    return (
        f"The forecast at {stage(row.stage_days)} is {number(row.forecast_mpa)} MPa "
        f"({number(row.lower_mpa)} to {number(row.upper_mpa)}){warning and '; ' + warning}."
    )
