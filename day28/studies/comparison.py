"""What every comparison of methods reports, and the yardsticks that stand in each."""

from collections.abc import Mapping, Sequence

import pandas as pd

from day28.domain.messages import Message
from day28.studies.metrics import by_split, side_by_side, summary
from day28.studies.plan import Chart, ChartKind, Claim, Finding

AUTO, REGRESSION = "auto", "plain regression"
NOT_TESTED, FUTURE_WORK = Message("studies.not_tested"), Message("studies.future_work")
ERROR = Message("studies.error")


def compared(
    outcomes: pd.DataFrame,
    published: Mapping[str, tuple[float, float]],
    claims: Sequence[Claim],
    tables: Mapping[str, pd.DataFrame] | None = None,
    charts: Sequence[Chart] = (),
) -> Finding:
    """`published` has each method's R² and RMSE, where the paper gives them."""
    splits = by_split(outcomes)
    return Finding(
        claims,
        side_by_side(outcomes, published),
        {"accuracy": summary(outcomes), **(tables or {}), "each-split": splits},
        [*per_protocol("box", Message("studies.error_by_split"), splits, "rmse_mpa", "method"), *charts],
    )


def per_protocol(
    kind: ChartKind, title: Message, data: pd.DataFrame, x: str, y: str, by: str = ""
) -> list[Chart]:
    return [
        Chart(kind, Message("studies.under_protocol", title=title, protocol=protocol), rows, x, y, by)
        for protocol, rows in data.groupby("protocol", sort=False)
    ]


def agreement(outcomes: pd.DataFrame, methods: Sequence[str], where: Message) -> list[Chart]:
    """Forecast against measured, a chart a method."""
    return [
        Chart(
            "agreement",
            Message("studies.method_on", method=name, rows=where),
            outcomes[outcomes["method"] == name],
        )
        for name in methods
    ]


def effects_table(inputs: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """SHAP values with a row for each explained row and input. Text inputs have no value."""
    values = inputs.select_dtypes("number").reindex(columns=effects.columns).set_axis(effects.index)
    long = effects.rename_axis("unit").melt(var_name="input", value_name="effect_mpa", ignore_index=False)
    return long.assign(value=values.melt()["value"].to_numpy(float)).reset_index()


def mean_effects(effects: pd.DataFrame) -> pd.Series:
    """Each input's mean absolute SHAP value, the greatest first."""
    sizes = effects["effect_mpa"].abs().groupby(effects["input"]).mean()
    return sizes.sort_values(ascending=False, kind="stable").rename("mean_effect_mpa")
