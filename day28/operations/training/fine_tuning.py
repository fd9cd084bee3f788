"""Fine-tuning after a change, while the results from after it are too few to outweigh the history."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from sklearn.base import clone

from day28.domain.errors import NotEnoughDataError
from day28.domain.kinds import KINDS
from day28.domain.messages import Message, mpa
from day28.domain.targets import Target
from day28.evaluation.promotion import clear_bias, fault_of
from day28.models.base import StrengthRegressor
from day28.operations.training.recipes import fit
from day28.storage.alerts import Alert


@dataclass(frozen=True)
class FineTuned:
    model: StrengthRegressor
    alert: Alert
    results: int
    bias_mpa: float

    @property
    def reason(self) -> Message:
        return Message(
            "training.fine_tuned",
            count=self.results,
            since=self.alert.since,
            bias=mpa(abs(self.bias_mpa)),
            too_high=self.bias_mpa > 0,
        )


def fine_tune(
    model: StrengthRegressor,
    target: Target,
    table: pd.DataFrame,
    alerts: Sequence[Alert],
    most_results: float,
) -> FineTuned | None:
    """`model`'s recipe as it stood before the newest change, moved toward the results from after it.

    None where those results show no clear bias: leaning on so few would then only add their scatter.
    """
    date, column = KINDS[target.kind].date_column, target.column
    lasting = [
        alert
        for alert in alerts
        if alert.state in ("ongoing", "settled") and alert.product is None and alert.shift_mpa is not None
    ]
    if date not in table:
        return None
    for alert in sorted(lasting, key=lambda alert: alert.since, reverse=True):
        changed = table[date] >= pd.Timestamp(alert.since)
        before, after = table[~changed], table[changed]
        results = int(after[column].count())
        if results > most_results:
            return None
        if not results:
            continue
        inputs = after.drop(columns=column)
        try:
            base = fit(_like(model), before, target)
        except NotEnoughDataError:
            return None
        if bias := clear_bias(base, inputs, after[column]):
            tuned = fit(_like(model).set_params(source=base), after, target)
            return None if fault_of(tuned, inputs, after[column]) else FineTuned(tuned, alert, results, bias)
    return None


def _like(model: StrengthRegressor) -> StrengthRegressor:
    """Unfitted, with the settings that its swarm has found already."""
    settings = getattr(model, "recipe_", None)
    return clone(model).set_params(recipe=settings) if settings else clone(model)
