"""The checks on samples, generated from the column catalogue and run by Great Expectations."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import AGE, CONCRETE_TARGET, DATE, WATER, Column, Kind, components, describe
from day28.storage.sites import Site

EARLIEST_YEAR = 1900
PLAUSIBLE_MASS_KG_M3 = (1700, 2900)
_EVERY_INDEX = {
    "result_format": "COMPLETE",
    "return_unexpected_index_query": False,
    "partial_unexpected_count": 0,
}
_EPOCH = pd.Timestamp(0)
_DAY = pd.Timedelta(days=1)
_FEWEST_FOR_HABIT = 20
_SPREADS_TO_UNUSUAL = 3
_SCATTER_OF_CONCRETE = 0.1


@dataclass(frozen=True)
class Rule:
    """`column` lies within `bounds`, or exceeds the column `above`. A failure marks the `blamed` cells."""

    status: str
    reason: str
    blamed: tuple[str, ...]
    column: str
    bounds: tuple[float, float] = (-np.inf, np.inf)
    above: str | None = None
    or_equal: bool = True


def impossible(column: Column, value: str = "{0:g}") -> str:
    low, high = column.possible or (-np.inf, np.inf)
    return f"{column.label} of {value} {column.unit} is impossible (possible: {low:g} to {high:g})"


@dataclass(frozen=True)
class Checked:
    """`faults` has key, name, status, reason, likely and slip. `result` is kept with the load."""

    faults: pd.DataFrame
    result: dict[str, Any] | None


def check(
    samples: pd.DataFrame, wanted: pd.Index, arrived: pd.DataFrame, site: Site, now: datetime
) -> Checked:
    """Check the `wanted` samples; the others show what is usual.

    `arrived` has, by sample and strength, when a value was first entered; one that it lacks arrives `now`.
    Both are naive, in the site's time zone.
    """
    kind = site.kind
    numbers = samples.select_dtypes("number")
    columns = [column for name in numbers if (column := describe(name, kind)) and column.possible]
    # Checks across columns see possible values only, so that one typing error blames one cell.
    limits = np.array([each.possible for each in columns]).reshape(-1, 2)
    sound = numbers[[each.name for each in columns]]
    sound = sound.where((sound.to_numpy() >= limits[:, 0]) & (sound.to_numpy() <= limits[:, 1]))
    rules = [
        Rule("quarantined", impossible(each), (each.name,), f"read {each.name}", each.possible or (0, 0))
        for each in columns
    ]
    batch = sound.join(numbers.add_prefix("read "))
    if DATE[kind] in samples:
        batch["day"] = (samples[DATE[kind]] - _EPOCH) / _DAY
        rules.append(_date_rule(kind, now))
    if kind == "cement":
        rules += [*_cement_rules(columns), *_habits(sound, columns)]
    else:
        batch = batch.assign(**_mix_figures(samples, sound))
        rules += _concrete_rules()
    batch = batch.loc[wanted].dropna(axis="columns", how="all")
    rules = [rule for rule in rules if rule.column in batch and (rule.above or rule.column) in batch]

    faults = [
        (key, name, rule.status, rule.reason.format(*values))
        for rule, keys in zip(rules, _failures(batch, rules), strict=True)
        if len(keys)
        for key, *values in batch.loc[keys, [rule.column, rule.above or rule.column]].itertuples()
        for name in rule.blamed
    ]
    table = pd.DataFrame(faults, columns=["key", "name", "status", "reason"]).astype({"key": "int64"})
    table = table.sort_values("status", ascending=False, kind="stable").drop_duplicates(["key", "name"])
    return Checked(table.assign(likely=np.nan, slip=""), None)


def _date_rule(kind: Kind, now: datetime) -> Rule:
    # A trial mix may be planned ahead. A day's grace covers a site whose time zone was never set.
    latest = (pd.Timestamp(now) - _EPOCH) / _DAY + (1 if kind == "cement" else 366)
    earliest = (pd.Timestamp(EARLIEST_YEAR, 1, 1) - _EPOCH) / _DAY
    reason = f"the date lies in the future or before {EARLIEST_YEAR}"
    return Rule("quarantined", reason, (DATE[kind],), "day", (earliest, latest))


def _cement_rules(columns: list[Column]) -> Iterator[Rule]:
    sets = ("final_set_min", "initial_set_min")
    reason = "final set ({0:g} min) cannot come before initial set ({1:g} min)"
    yield Rule("quarantined", reason, sets, sets[0], above=sets[1])
    strengths = [each for each in columns if each.name.startswith("compressive_")]
    for each in strengths:
        flexural = each.name.replace("compressive", "flexural")
        reason = f"{each.label} ({{0:g}} MPa) must exceed the flexural ({{1:g}} MPa)"
        yield Rule("quarantined", reason, (each.name, flexural), each.name, above=flexural, or_equal=False)
    for early, late in combinations(sorted(strengths, key=lambda each: each.age_days), 2):
        reason = f"strength falls from {{1:g}} MPa on day {early.age_days} to {{0:g}} on day {late.age_days}"
        yield Rule("flagged", reason, (late.name, early.name), late.name, above=early.name)


def _habits(sound: pd.DataFrame, columns: list[Column]) -> Iterator[Rule]:
    """Far outside the site's own range. Quantiles, since several products make several humps."""
    for each in columns:
        values = sound[each.name].dropna().to_numpy()
        if len(values) < _FEWEST_FOR_HABIT:
            continue
        low, high = np.quantile(values, [0.05, 0.95], method="nearest")
        if margin := _SPREADS_TO_UNUSUAL * (high - low):
            reason = f"{each.label} of {{0:g}} {each.unit} is far from the usual {low:g} to {high:g}"
            yield Rule("flagged", reason, (each.name,), each.name, (low - margin, high + margin))


def _mix_figures(samples: pd.DataFrame, sound: pd.DataFrame) -> dict[str, pd.Series]:
    """Each mix's total mass, and each strength as a share of the mix's mean at the age before."""
    figures = {"total": sound[components(sound)].sum(axis="columns", min_count=2)}
    if AGE in sound and CONCRETE_TARGET in sound:
        recipe = samples.drop(columns=[AGE, CONCRETE_TARGET]).select_dtypes(["number", "datetime"])
        mix = pd.util.hash_pandas_object(recipe.assign(_=0), index=False).rename("mix")
        means = sound[CONCRETE_TARGET].groupby([mix, sound[AGE]]).mean().dropna()
        before = means.groupby("mix").shift().reindex(pd.MultiIndex.from_arrays([mix, sound[AGE]]))
        figures["gain"] = sound[CONCRETE_TARGET] / before.to_numpy()
    return figures


def _concrete_rules() -> Iterator[Rule]:
    reason = "the mix weighs {0:.0f} kg/m³; a component may be missing, or counted twice"
    yield Rule("flagged", reason, (WATER,), "total", PLAUSIBLE_MASS_KG_M3)
    reason = "strength falls to {0:.0%} of this mix's at the age before"
    yield Rule("flagged", reason, (CONCRETE_TARGET,), "gain", (1 - _SCATTER_OF_CONCRETE, np.inf))


def _failures(batch: pd.DataFrame, rules: list[Rule]) -> list[pd.Index]:
    """For each rule, the samples that break it.

    An expectation costs more than 10,000 values do, so all rules share two: each value that a rule
    judges is one row, beside the least and the most that the rule allows it.
    """
    if not rules:
        return []
    import great_expectations as gx
    from great_expectations.data_context.types import base

    judged = [_judged(batch, rule) for rule in rules]
    _, values, least, most = map(np.concatenate, zip(*judged, strict=True))
    if not len(values):
        return [batch.index[:0]] * len(rules)
    # A context that threads share gives wrong counts, and a new one costs little.
    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(config, mode="ephemeral")
    asset = context.data_sources.add_pandas("lab").add_dataframe_asset("values")
    frame = pd.DataFrame({"value": values, "least": least, "most": most}, copy=False)
    data = asset.add_batch_definition_whole_dataframe("load").get_batch({"dataframe": frame})
    at_least = gx.expectations.ExpectColumnPairValuesAToBeGreaterThanB
    pairs = (("value", "least"), ("most", "value"))
    suite = gx.ExpectationSuite("lab", [at_least(column_A=a, column_B=b, or_equal=True) for a, b in pairs])

    failed = np.zeros(len(values), dtype=bool)
    for outcome in data.validate(suite, result_format=_EVERY_INDEX).results:
        # An expectation that cannot run raises nothing, and would let every value through.
        if "unexpected_index_list" not in outcome.result:
            raise RuntimeError(f"a check did not run: {outcome.exception_info}")
        failed[outcome.result["unexpected_index_list"]] = True
    by_rule = np.split(failed, np.cumsum([len(each[0]) for each in judged])[:-1])
    return [batch.index[each[0][broken]] for each, broken in zip(judged, by_rule, strict=True)]


def _judged(batch: pd.DataFrame, rule: Rule) -> tuple[np.ndarray, ...]:
    """The positions in the batch to which a rule applies, with their values and bounds."""
    values = batch[rule.column].to_numpy(dtype=float)
    least, most = (np.full(len(values), float(bound)) for bound in rule.bounds)
    if rule.above:
        least = batch[rule.above].to_numpy(dtype=float)
        least = least if rule.or_equal else np.nextafter(least, np.inf)
    positions = np.flatnonzero(~np.isnan(values) & ~np.isnan(least))
    return positions, values[positions], least[positions], most[positions]
