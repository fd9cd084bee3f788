"""The lines that tell of open samples: at risk, far outside the earlier ones, or of a new product."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from day28.domain.messages import Message, mpa
from day28.domain.standards.limits import product_name
from day28.domain.targets import Target
from day28.domain.unfamiliar import unfamiliar
from day28.monitoring.phrases import rounded, to_digits
from day28.operations.forecasting.today import Today
from day28.operations.monitoring.site_terms import column_name, quantity
from day28.operations.sites.limits import risk_limit
from day28.storage.sites import Site

SHARP_RISE = 0.3


def risks(site: Site, today: Today) -> dict[Target, pd.DataFrame]:
    """The samples at risk of missing each target's limit."""
    early = {site.target_of(str(key)): rows for key, rows in today.early_risky.groupby("target")}
    return {site.target: today.risky} | early


def risk_notices(
    site: Site, target: Target, risky: pd.DataFrame, sent: Collection[str]
) -> dict[str, Message]:
    """A key is a forecast's and the risk that was told; `sent` are those of earlier notices."""
    told: dict[str, float] = {}
    for key in sent:
        forecast, _, risk = key.partition(" ")
        told[forecast] = max(told.get(forecast, 0), float(risk or site.settings.notify_risk))
    notices = {}
    for row in risky.itertuples():
        key = str(row.Index) if target == site.target else f"{row.Index}:{target.key}"
        before = told.get(key)
        if not row.current:
            # Its figures no longer hold, but silence would be taken for good news.
            if before is None:
                line = Message("notices.was_at_risk", sample=row.sample, forecast=_forecast(site, row))
                notices[f"outdated:{key}"] = line
        elif before is None or row.probability_below >= before + SHARP_RISE:
            notices[f"{key} {row.probability_below:.2f}"] = Message(
                "notices.risk",
                sample=row.sample,
                chance=chance(row.probability_below),
                limit=limit_name(site, row.product, target, row.limit_mpa),
                age=round(row.due_age_days),
                before=None if before is None else chance(before),
                forecast=_forecast(site, row),
            )
    return notices


def unfamiliar_notices(site: Site, new: pd.DataFrame, far: pd.DataFrame) -> dict[str, Message]:
    """For the first sample of each new product, and for each sample that is far outside."""
    news = [(f"product {row.product}", new_product_line(row), row) for row in new.itertuples()] + [
        (f"{row.Index} {' '.join(sorted(row.far_outside))}", far_line(site, row), row)
        for row in far.itertuples()
    ]
    return {
        key: Message("notices.with_forecast", news=line, forecast=_forecast(site, row))
        for key, line, row in news
    }


def new_product_line(row: Any) -> Message:
    return Message("notices.new_product", product=product_name(row.product), sample=row.sample)


def far_line(site: Site, row: Any) -> Message:
    inputs = [
        Message(
            "notices.far_input",
            column=column_name(site, name),
            value=to_digits(quantity(site, name, value), 4),
            low=to_digits(quantity(site, name, low), 3, with_unit=False),
            high=to_digits(quantity(site, name, high), 3, with_unit=False),
        )
        for name, (value, low, high) in row.far_outside.items()
    ]
    return Message("notices.far_outside", sample=row.sample, inputs=inputs)


def chance(probability: float) -> Message:
    """A forecast is never certain, so neither end is rounded to 0 or 100%."""
    edge = "low" if probability < 0.01 else "high" if probability > 0.99 else None
    return Message("notices.chance", probability=probability, edge=edge)


def limit_name(site: Site, product: str, target: Target, own_mpa: float | None = None) -> Message:
    if limit := risk_limit(site, product, target, own_mpa):
        return Message("notices.limit", figure=rounded(mpa(limit.mpa), 1), name=limit.name)
    return Message("notices.no_limit")


def _forecast(site: Site, row: Any) -> Message:
    if pd.isna(row.forecast_mpa):
        return Message("notices.no_forecast")
    if not row.current:
        return Message("notices.outdated_forecast")
    return Message(
        "notices.forecast",
        stage=row.stage_days,
        forecast=mpa(row.forecast_mpa),
        lower=mpa(row.lower_mpa),
        upper=mpa(row.upper_mpa),
        warning=unfamiliar(row.outside_range, site.kind),
    )
