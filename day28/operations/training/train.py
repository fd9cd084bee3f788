"""Training: fit every recipe, keep each with its evidence, and serve the best."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd

from day28.domain.columns import TARGET
from day28.domain.errors import Day28Error, NotEnoughDataError
from day28.domain.progress import Progress, silent
from day28.domain.wording import counted
from day28.evaluation.backtest import backtest
from day28.evaluation.folds import in_time_order
from day28.evaluation.promotion import Verdict, choose, fault_of
from day28.models.base import StrengthRegressor
from day28.operations.forecasting.low_readings import believed
from day28.operations.locks import site_lock
from day28.operations.monitoring.alerts import answer_alerts, list_alerts
from day28.operations.sites.features import site_features
from day28.operations.training.due import GROWTH, training_basis
from day28.operations.training.evidence import gather_evidence, summarise
from day28.operations.training.fine_tuning import fine_tune
from day28.operations.training.recipes import Recipe, data_hash, fit, learnable, recipes
from day28.storage import registry, standing
from day28.storage.model_store import save_model
from day28.storage.quarantine import unknown_recipes
from day28.storage.registry import Decision, ModelVersion
from day28.storage.sites import Site, get_site, update_site
from day28.storage.taken_back import loads_now
from day28.storage.workspace import Workspace

# Swarm-tuned settings serve this many trainings, unless the results grow by a quarter first.
_TRAININGS_A_TUNING = 13


@dataclass(frozen=True)
class Training:
    site: str
    champion: str
    versions: list[ModelVersion]
    decisions: list[Decision]


@dataclass(frozen=True)
class _Candidate:
    recipe: str
    model: StrengthRegressor
    sources: Mapping[str, Any]
    fault: str | None = None
    fine_tuned: str | None = None  # why it was

    def version(self, run: int) -> str:
        return f"v{run}-{self.recipe}" + ("-tuned" if self.fine_tuned else "")


def train(
    workspace: Workspace,
    site_name: str,
    now: datetime,
    by: str = "",
    progress: Progress = silent,
    *,
    known: pd.DataFrame | None = None,
    only: Collection[str] | None = None,
) -> Training:
    """Train on all that is known at `now`. The versions and the champion's pointer land together.

    A replay gives the samples as `known` then, and may fit `only` some recipes; a single one is not tested.
    """
    get_site(workspace, site_name)
    with site_lock(workspace, site_name):
        site = get_site(workspace, site_name)
        with workspace.read() as connection:
            basis = training_basis(connection, site, now)
            champion = registry.champion(connection, site)
            last = next(iter(registry.versions(connection, site, 1)), None)
            own_loads = loads_now(connection, site)
        table = training_set(workspace, site, now, known, progress)
        wanted = [each for each in recipes(workspace, site) if only is None or each.name in only]
        possible = [each for each in wanted if each.fewest_results <= table[site.target.column].count()]
        evidence: dict[str, Any] = {
            "run": last.evidence["run"] + 1 if last else 1,
            "basis": basis,
            "learned_from": {site.name: own_loads},
            "tuning": _fresh_tuning(last, basis),
        }
        # Where no recipe has enough results, the first says so in its own words.
        candidates = [_fitted(each, table, evidence, progress) for each in possible or wanted[:1]]
        sound = _sound(possible, candidates)

        if only is not None and len(sound) == 1:
            outcomes = backtest(site.kind, [], {})
        else:
            outcomes = gather_evidence(workspace, site, table, sound, progress)
        verdict = _verdict(site, outcomes, sound, champion)
        winner = next(each for each in candidates if each.recipe == verdict.winner)
        if tuned := fine_tune(winner.model, table, list_alerts(workspace, site)):
            progress(f"  {tuned.reason}")
            winner = replace(winner, model=tuned.model, fine_tuned=tuned.reason)
            candidates.append(winner)
        evidence |= {"winner": winner.version(evidence["run"]), **summarise(outcomes)}
        provisional = champion is None or (champion.provisional and not verdict.on_evidence)
        versions = [_store(workspace, site, each, table, evidence, provisional, now) for each in candidates]
        decisions = [
            _decision(site, each, winner, verdict, version.version, now, by)
            for each, version in zip(candidates, versions, strict=True)
        ]

        with workspace.write() as connection:
            for version, decision in zip(versions, decisions, strict=True):
                registry.add_version(connection, site, version)
                registry.add_decision(connection, site, decision)
            # A source's undo may have lifted the pin meanwhile.
            if not get_site(workspace, site.name).pinned:
                site = update_site(connection, site, champion=evidence["winner"])
            answer_alerts(connection, site, now, tuned.alert if tuned else None)
            standing.review_models(connection, site, now, by)
        site = get_site(workspace, site.name)
    if not site.champion:
        raise Day28Error(f"results were taken back while site {site.name} was in training; train it again")
    return Training(site.name, site.champion, versions, decisions)


def training_set(
    workspace: Workspace,
    site: Site,
    now: datetime,
    known: pd.DataFrame | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Inputs, date and target as known at `now`, by point-in-time retrieval, oldest first."""
    samples = site_features(workspace, site).as_of(now) if known is None else known
    with workspace.read() as connection:
        doubtful = samples.index.intersection(unknown_recipes(connection, site))
        # A concrete's early strength reaches its forecast only through the model.
        samples = believed(connection, site, samples) if site.kind == "concrete" else samples
    if len(doubtful):
        progress(f"  leaving out {counted(len(doubtful), 'test')} with a mass in quarantine")
        samples = samples.drop(doubtful)
    table = learnable(site, samples)
    if left_out := len(samples) - len(table):
        progress(f"  leaving out {counted(left_out, 'test')} without water, binder or age")
    target = site.target.column
    filled = [name for name in table if name != target and table[name].notna().any()]
    if not filled and not site.settings.sources:
        raise NotEnoughDataError(f"site {site.name} has no results yet; load a file with day28 run")
    return in_time_order(table[[*filled, target]])


def _fresh_tuning(newest: ModelVersion | None, basis: dict[str, Any]) -> dict[str, Any]:
    """By recipe, the tuned settings that still hold. Only refits use them: each fold tunes its own."""
    if newest is None or newest.withdrawn:
        return {}
    last = newest.evidence
    if any(last["basis"][name] != basis[name] for name in ("settings", "undone")):
        return {}
    return {
        recipe: tuning
        for recipe, tuning in last["tuning"].items()
        if basis["results"] <= tuning["results"] * GROWTH
        and last["run"] + 1 - tuning["run"] < _TRAININGS_A_TUNING
    }


def _fitted(recipe: Recipe, table: pd.DataFrame, evidence: dict[str, Any], progress: Progress) -> _Candidate:
    """The recipe's model on all rows. Settings that it had to tune are added to the `evidence`."""
    model = recipe.unfitted()
    strength = table[TARGET[model.kind]]
    progress(f"  fitting {recipe.name} to {strength.count()} results")
    if tuning := evidence["tuning"].get(recipe.name):
        model.set_params(recipe=tuning["settings"])
    fit(model, table)
    fault = fault_of(model, table.drop(columns=strength.name), strength)
    if fault:
        evidence["tuning"].pop(recipe.name, None)
    elif not tuning and (settings := getattr(model, "recipe_", None)):
        when = {"run": evidence["run"], "results": evidence["basis"]["results"]}
        evidence["tuning"][recipe.name] = {"settings": settings, **when}
    return _Candidate(recipe.name, model, recipe.sources, fault)


def _sound(possible: list[Recipe], candidates: list[_Candidate]) -> list[Recipe]:
    """The recipes whose refits pass the sanity check."""
    faults = {each.recipe: each.fault for each in candidates if each.fault}
    if sound := [recipe for recipe in possible if recipe.name not in faults]:
        return sound
    problems = "; ".join(f"{name}: {fault}" for name, fault in faults.items())
    raise Day28Error(f"no sound model could be made ({problems}); check the site's latest results")


def _verdict(
    site: Site, outcomes: pd.DataFrame, sound: list[Recipe], champion: ModelVersion | None
) -> Verdict:
    names = [recipe.name for recipe in sound]
    verdict = choose(site.kind, outcomes, names, champion.method if champion else None)
    if site.settings.method not in names:
        return verdict
    reason = f"the site's method is set to {site.settings.method}"
    return Verdict(site.settings.method, dict.fromkeys(names, reason), verdict.on_evidence)


def _decision(
    site: Site, one: _Candidate, winner: _Candidate, verdict: Verdict, version: str, now: datetime, by: str
) -> Decision:
    reason = one.fault or one.fine_tuned or verdict.reasons[one.recipe]
    if one is winner and not site.pinned:
        return Decision(now, by, version, "promoted", reason)
    if one is winner:
        reason += f"; but {site.champion} is pinned"
    elif one.recipe == winner.recipe:
        reason += "; but its fine-tuned version follows the change sooner"
    return Decision(now, by, version, "refused", reason)


def _store(
    workspace: Workspace,
    site: Site,
    candidate: _Candidate,
    table: pd.DataFrame,
    evidence: dict[str, Any],
    provisional: bool,
    now: datetime,
) -> ModelVersion:
    card: dict[str, Any] = {
        "version": candidate.version(evidence["run"]),
        "method": candidate.recipe,
        "data_hash": data_hash(table),
        "trained_on": int(table[site.target.column].count()),
        "provisional": provisional or bool(candidate.fine_tuned),
        "evidence": {
            **evidence,
            "learned_from": {**evidence["learned_from"], **candidate.sources},
            "fault": candidate.fault,
        },
    }
    tag, checksum = save_model(
        workspace, site, candidate.model, {**card, "site": site.name, "trained_at": now.isoformat()}
    )
    return ModelVersion(trained_at=now, tag=tag, checksum=checksum, **card)
