"""Runs rules as a Great Expectations suite, and keeps its validation result as JSON."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

import pandas as pd

from day28.domain.messages import Message

Row = Mapping[str, Any]
EXAMPLES_KEPT = 20
_EVERY_INDEX = {
    "result_format": "COMPLETE",
    "return_unexpected_index_query": False,
    "partial_unexpected_count": 0,
}
_SEVERITY = {"quarantined": "critical", "flagged": "warning"}


@dataclass(frozen=True, eq=False)
class Rule:
    """One named expectation: `column` of `table` lies within `bounds`, or exceeds the column `above`.

    With neither, the column must be empty. `table` has a default index and a column `key`. A row
    that fails marks the `blamed` cells of that sample, or else the cell that the row's `name` gives.
    """

    title: Message
    status: Literal["quarantined", "flagged"]
    reason: Callable[[Row], Message]
    table: pd.DataFrame
    column: str
    bounds: tuple[Any, Any] = (None, None)
    above: str | None = None
    or_equal: bool = True
    blamed: tuple[str, ...] = ()

    @property
    def applies(self) -> bool:
        """Whether there is anything to judge. An expectation on no values would pass, and say nothing."""
        if self.column not in self.table or (self.above or self.column) not in self.table:
            return False
        given = (pd.notna(self.table[name].to_numpy()) for name in (self.column, self.above or self.column))
        return bool((next(given) & next(given)).any())


def validate(
    rules: Sequence[Rule], suite_name: str, sample_name: Callable[[int], Message]
) -> tuple[list[tuple[Rule, Row]], dict[str, Any] | None]:
    """Each row that breaks a rule, and the validation result. Rules on one table should be adjacent."""
    rules = [rule for rule in rules if rule.applies]
    if not rules:
        return [], None
    import great_expectations as gx
    from great_expectations.data_context.types import base

    # A context that threads share gives wrong counts, and a new one costs little.
    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    asset = (
        gx.get_context(config, mode="ephemeral").data_sources.add_pandas("lab").add_dataframe_asset("load")
    )
    whole = asset.add_batch_definition_whole_dataframe("load")

    broken: list[tuple[Rule, Row]] = []
    results = []
    for _, adjacent in groupby(rules, lambda rule: id(rule.table)):
        numbered = {str(number): rule for number, rule in enumerate(adjacent)}
        table = numbered["0"].table
        # Each expectation copies the batch, so it holds only the columns that are judged.
        judged = {name for rule in numbered.values() for name in (rule.column, rule.above) if name}
        batch = whole.get_batch({"dataframe": table[sorted(judged)]})
        suite = gx.ExpectationSuite(suite_name, [_expectation(*each) for each in numbered.items()])
        validated = batch.validate(suite, result_format=_EVERY_INDEX)
        outcomes = {outcome.expectation_config.description: outcome for outcome in validated.results}
        for number, rule in numbered.items():
            outcome = outcomes[number]
            # An expectation that cannot run raises nothing, and would let every value through.
            if "unexpected_index_list" not in outcome.result:
                raise RuntimeError(f"a check did not run: {outcome.exception_info}")
            failed = outcome.result["unexpected_index_list"]
            rows = table.loc[failed].to_dict("records") if failed else []
            broken += [(rule, row) for row in rows]
            examples = [
                Message("checks.example", sample=sample_name(row["key"]), reason=rule.reason(row))
                for row in rows[:EXAMPLES_KEPT]
            ]
            results.append(_stored(outcome, rule.title, examples))
    passed = sum(each["success"] for each in results)
    return broken, {
        "success": passed == len(results),
        "suite_name": suite_name,
        "results": results,
        "statistics": {
            "evaluated_expectations": len(results),
            "successful_expectations": passed,
            "unsuccessful_expectations": len(results) - passed,
            "success_percent": 100 * passed / len(results),
        },
        "meta": {"great_expectations_version": gx.__version__},
    }


def _expectation(number: str, rule: Rule) -> Any:
    from great_expectations import expectations

    named = {"description": number, "severity": _SEVERITY[rule.status]}
    if rule.above:
        return expectations.ExpectColumnPairValuesAToBeGreaterThanB(
            column_A=rule.column,
            column_B=rule.above,
            or_equal=rule.or_equal,
            ignore_row_if="either_value_is_missing",
            **named,
        )
    if rule.bounds == (None, None):
        return expectations.ExpectColumnValuesToBeNull(column=rule.column, **named)
    least, most = rule.bounds
    return expectations.ExpectColumnValuesToBeBetween(
        column=rule.column, min_value=least, max_value=most, **named
    )


def _stored(outcome: Any, title: Message, examples: list[Message]) -> dict[str, Any]:
    """An expectation's outcome with its counts. A few examples stand for the lists of rows."""
    config = outcome.expectation_config.to_json_dict()
    config["kwargs"].pop("batch_id", None)
    counts = {name: value for name, value in outcome.result.items() if not isinstance(value, list)}
    return {
        "success": bool(outcome.success),
        "expectation_config": {**config, "description": title.stored()},
        "result": {**counts, "partial_unexpected_list": [each.stored() for each in examples]},
    }


def with_messages(result: dict[str, Any]) -> dict[str, Any]:
    """A stored validation result, with a message for each expectation's description and each example."""

    def restored(outcome: dict[str, Any]) -> dict[str, Any]:
        config, found = outcome["expectation_config"], outcome["result"]
        examples = [Message.from_stored(each) for each in found["partial_unexpected_list"]]
        return outcome | {
            "expectation_config": config | {"description": Message.from_stored(config["description"])},
            "result": found | {"partial_unexpected_list": examples},
        }

    return result | {"results": [restored(each) for each in result["results"]]}
