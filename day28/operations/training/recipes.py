"""The ways in which a site's model can be made. Each retraining fits them all and compares them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import pandas as pd

from day28.domain.columns import DATE, TARGET
from day28.domain.errors import NotEnoughDataError
from day28.domain.mixes import can_be_modelled, copied_from
from day28.evaluation.folds import in_time_order
from day28.models.base import StrengthRegressor
from day28.models.kinds import PAPER_METHOD, regressor_for
from day28.storage import registry, results
from day28.storage.model_store import load_model
from day28.storage.quarantine import unknown_recipes
from day28.storage.sites import Site, get_site
from day28.storage.taken_back import TakenBack, loads_now
from day28.storage.workspace import Workspace

WITHOUT_TRANSFER = "auto without transfer"
ADAPTED = "adapted"


@dataclass(frozen=True)
class Recipe:
    """`identity` is all that decides the fitted model, bar the site's own rows.

    `sources` has, by name, the loads of the other sites that it learns from.
    """

    name: str
    identity: str
    unfitted: Callable[[], StrengthRegressor]
    fewest_results: int = 0
    sources: Mapping[str, Any] = field(default_factory=dict)


def recipes(workspace: Workspace, site: Site) -> list[Recipe]:
    """The candidates for champion, the default first."""
    methods = ("auto", PAPER_METHOD[site.kind])
    sources = [get_site(workspace, name) for name in site.settings.sources]
    if site.kind == "concrete":
        with workspace.read() as connection:
            seen = {source.name: loads_now(connection, source) for source in sources}
        tables = _concrete_sources(workspace, site, sources)
        identity = "uci" if tables is None else " ".join(map(data_hash, tables))
        options = {"source": tables or None, "transfer": tables != []}
        return [replace(_recipe(site, method, identity, options), sources=seen) for method in methods]
    swarm, fewest = site.settings.swarm, regressor_for("cement").MIN_RESULTS
    own = [_recipe(site, method, swarm, {"swarm": swarm}, fewest=fewest) for method in methods]
    return [_adapted(workspace, site, sources), *own] if sources else own


def without_transfer(site: Site) -> Recipe:
    """Concrete's default method on the site's rows alone, to show whether transfer helps there."""
    return _recipe(site, "auto", "alone", {"transfer": False}, name=WITHOUT_TRANSFER)


def learning_table(workspace: Workspace, site: Site) -> pd.DataFrame:
    """A site's inputs, dates and target straight from the database, where loading Feast would only wait."""
    with workspace.read() as connection:
        samples = results.samples(connection, site)
        return learnable(site, samples.drop(unknown_recipes(connection, site), errors="ignore"))


def learnable(site: Site, samples: pd.DataFrame) -> pd.DataFrame:
    inputs = sorted(name for name in samples if site.is_input(name))
    if site.kind == "concrete" and len(samples):
        samples = samples[can_be_modelled(samples)]
        if samples.empty:
            raise NotEnoughDataError(
                f"the tests of {site.name} are stored, but none gives its water, binder and age, as a "
                f"model needs; add those columns, or judge the tests with day28 conformity --site {site.name}"
            )
    return samples.reindex(columns=[DATE[site.kind], *inputs, site.target.column]).astype(
        {DATE[site.kind]: "datetime64[ns]"}
    )


def fit(model: StrengthRegressor, table: pd.DataFrame) -> StrengthRegressor:
    """Fit to a table that holds the target."""
    target = TARGET[model.kind]
    return model.fit(table.drop(columns=target), table[target])


def plant_model(workspace: Workspace, plant: Site) -> StrengthRegressor:
    """`auto` on all of a cement site's own results, as a source for others."""
    table = in_time_order(learning_table(workspace, plant))
    filled = [name for name in table if table[name].notna().any() or name == TARGET["cement"]]
    try:
        return fit(regressor_for("cement")(), table[filled])
    except NotEnoughDataError:
        raise NotEnoughDataError(
            f"site {plant.name} has too few 28-day results to learn from; name another source"
        ) from None


def data_hash(table: pd.DataFrame) -> str:
    table = table.dropna(axis="columns", how="all")
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes() if table.size else b""
    return hashlib.sha256(repr(list(table)).encode() + rows).hexdigest()


def without_copies(sources: Sequence[pd.DataFrame], own: pd.DataFrame) -> list[pd.DataFrame]:
    """Tables of concrete without a site's own results, which would give away its held-out mixes."""
    kept = (table[~copied_from(table, own)] for table in sources)
    return [table for table in kept if len(table)]


def _concrete_sources(workspace: Workspace, site: Site, sources: Sequence[Site]) -> list[pd.DataFrame] | None:
    """None stands for the whole UCI table."""
    from day28.models.concrete.source import uci_concrete

    own = learning_table(workspace, site)
    tables = [learning_table(workspace, source) for source in sources] or [uci_concrete()]
    kept = without_copies(tables, own)
    return kept if sources or sum(map(len, kept)) < len(tables[0]) else None


def _adapted(workspace: Workspace, site: Site, sources: Sequence[Site]) -> Recipe:
    """The sources' models, fine-tuned on whatever the site has measured."""
    method = "auto" if site.settings.method == "best" else site.settings.method
    with workspace.read() as connection:
        stored = [registry.newest_of(connection, source, method) for source in sources]
        marks = [
            version.checksum if version else results.revision(connection, source)
            for source, version in zip(sources, stored, strict=True)
        ]
        seen = {
            source.name: TakenBack(connection, source).loads_seen(version)
            if version
            else loads_now(connection, source)
            for source, version in zip(sources, stored, strict=True)
        }

    @cache
    def models() -> list[StrengthRegressor]:
        return [
            load_model(workspace, source, version) if version else plant_model(workspace, source)
            for source, version in zip(sources, stored, strict=True)
        ]

    return Recipe(
        ADAPTED,
        f"{ADAPTED} {method} {site.settings.swarm} {site.settings.sources} {marks}",
        lambda: regressor_for("cement")(method=method, source=models(), swarm=site.settings.swarm),
        sources=seen,
    )


def _recipe(
    site: Site, method: str, identity: str, options: Mapping[str, object], name: str = "", fewest: int = 0
) -> Recipe:
    def unfitted() -> StrengthRegressor:
        return regressor_for(site.kind)(method=method, **options)

    return Recipe(name or method, f"{method} {identity}", unfitted, fewest)
