"""The early strengths that a site's products are limited in, and the samples that wait for one."""

import pandas as pd

from day28.domain.kinds import KINDS
from day28.domain.products import products
from day28.domain.stages import stage_reached
from day28.domain.targets import Target
from day28.operations.sites.limits import product_limit_mpa, product_specification
from day28.storage.sites import Site


def early_limits(site: Site, product: str) -> dict[Target, float]:
    """The minimum of each early compressive strength that has one, youngest first.

    It is NaN where the standard has a limit that the site has not confirmed.
    """
    limited = {
        KINDS[site.kind].target_for(limit.column)
        for limit in product_specification(site, product).requirements
        if not (limit.upper or limit.before or limit.elsewhere)
    }
    early = sorted(filter(None, limited - {site.target}), key=lambda target: target.age_days)
    return {target: product_limit_mpa(site, product, target) for target in early}


def open_early(site: Site, samples: pd.DataFrame) -> dict[Target, pd.DataFrame]:
    """For each limited early strength, the `stage_days` and `date` of the samples that wait for it.

    A sample waits until it has a compressive strength of that age or a later one.
    """
    made = products(samples)
    limits = {name: early_limits(site, name) for name in made.unique()}
    dates = pd.to_datetime(samples.reindex(columns=[site.date_column])[site.date_column])
    waiting = {}
    for target in sorted(set().union(*limits.values()), key=lambda target: target.age_days):
        closing = [name for name in samples if name.startswith("compressive_") and not target.sees(name)]
        limited = made.isin([name for name in limits if target in limits[name]])
        own = samples.loc[limited & samples[closing].isna().all(axis="columns")]
        if len(own):
            waiting[target] = pd.DataFrame(
                {"stage_days": stage_reached(own, target).astype(float), "date": dates[own.index]}
            )
    return waiting
