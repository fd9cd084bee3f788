"""A site's tests as a model of pours takes them."""

import pandas as pd

from day28.domain.columns import AGE, SPECIFIED_AGE
from day28.domain.early_strengths import early_column, result_age
from day28.domain.pours import RESULT
from day28.domain.production import DESCRIBING, Practice, has_pours, practice
from day28.operations.sites.pours import pour_table
from day28.operations.sites.recall import current_samples
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def site_practice(workspace: Workspace, site: Site) -> Practice:
    return practice(site.kind, has_pours(current_samples(workspace, site)))


def pour_inputs(site: Site, tests: pd.DataFrame) -> pd.DataFrame:
    """A row for each dated pour, by its key: date, inputs, early results, and the target at its own age."""
    pours = pour_table(site, tests).dropna(subset=site.date_column)
    specified = pours[SPECIFIED_AGE]
    inputs = sorted(name for name in pours if name in DESCRIBING or (site.is_input(name) and name != AGE))
    early = {
        early_column(result_age(name)): pours[name].where(result_age(name) < specified)
        for name in filter(result_age, pours)
    }
    table = pours[[site.date_column, *inputs]].assign(**early)
    if (specified == site.target.age_days).all():
        table = table.drop(columns=SPECIFIED_AGE)
    return table.dropna(axis="columns", how="all").assign(**{site.target.column: pours[RESULT]})
