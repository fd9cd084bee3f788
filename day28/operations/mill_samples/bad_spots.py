"""What is said of the newest spots: one line for a product and mill, however many of them look bad."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

from day28.domain.columns import age_when_known
from day28.domain.errors import Day28Error
from day28.domain.messages import Message, mpa
from day28.domain.standards.limits import product_name
from day28.monitoring.phrases import to_digits
from day28.operations.mill_samples.spots import USUAL_DAYS, judged_spots
from day28.operations.monitoring.notices import chance, limit_name
from day28.operations.monitoring.site_terms import column_name, quantity
from day28.operations.sites.recall import remembered
from day28.storage import results
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


@dataclass(frozen=True)
class BadSpots:
    """`key` is the worst one's. `notice` changes with the day of the newest, so each day is told once."""

    product: str
    mill: str
    count: int
    key: int
    notice: str
    line: Message


@dataclass(frozen=True)
class SpotNews:
    """`gaps` say, in clauses, what could not be judged."""

    bad: list[BadSpots]
    gaps: list[Message]


@remembered(256)
def spot_news(workspace: Workspace, site: Site, today: date) -> SpotNews:
    """Of the last three days, which span a weekend."""
    with workspace.read() as connection:
        every = results.spots(connection, site)
    if every.empty:
        return SpotNews([], [])
    tested = int(every[[name for name in every if age_when_known(name)]].notna().any(axis="columns").sum())
    gaps = [Message("mill_samples.tested_spots", count=tested)] if tested else []
    try:
        spots = judged_spots(workspace, site, today - timedelta(USUAL_DAYS), today)
    except Day28Error as error:  # A model that cannot be read must not hide the rest of Today.
        return SpotNews([], [*gaps, Message("mill_samples.spots_failed", cause=error.message)])
    if spots.empty:
        return SpotNews([], gaps)
    if unjudged := int(spots["probability_below"].isna().sum()):
        gaps.append(Message("mill_samples.unjudged_spots", count=unjudged))
    found = []
    for (product, mill), own in spots.groupby(["product", "mill"]):
        if len(bad := own[own["bad"]]):
            ranked = bad.assign(beyond=bad["outside_limits"].map(bool), far=bad["far_outside"].map(bool))
            *_, worst = ranked.sort_values(["beyond", "far", "probability_below"]).itertuples()
            line = Message(
                "mill_samples.bad_spots",
                count=len(bad),
                spots=len(own),
                product=product_name(product),
                mill=mill,
                sample=worst.sample,
                taken=worst.sampled_at.to_pydatetime(),
                faults=_faults(site, worst),
            )
            notice = quote(f"spots/{bad[site.date_column].max().date()}/{product}/{mill}")
            found.append(BadSpots(product, mill, len(bad), int(worst.Index), notice, line))
    return SpotNews(found, gaps)


def _faults(site: Site, spot: Any) -> list[Message]:
    faults = [
        Message(
            "mill_samples.odd_value",
            column=column_name(site, name),
            value=to_digits(quantity(site, name, getattr(spot, name)), 4) if hasattr(spot, name) else None,
            beyond=name in spot.outside_limits,
        )
        for name in dict.fromkeys([*spot.outside_limits, *spot.far_outside])
    ]
    if spot.at_risk:
        limit, risk = limit_name(site, spot.product, site.target), chance(spot.probability_below)
        faults.append(
            Message("mill_samples.spot_risk", forecast=mpa(spot.forecast_mpa), chance=risk, limit=limit)
        )
    return faults
