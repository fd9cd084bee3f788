"""The papers' measures of accuracy. Outcomes have a row for each protocol, split, method and test row."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr

from day28.domain.columns import Kind
from day28.domain.kinds import KINDS
from day28.studies.plan import PAPER, REAL, Split

METRICS = ["r2", "rmse_mpa", "mae_mpa", "mape_pct", "rrmse_pct"]


def outcomes_of(kind: Kind, split: Split, method: str, forecast: np.ndarray) -> pd.DataFrame:
    if not np.isfinite(forecast).all():
        raise ArithmeticError(f"{method} gave a forecast that is no number on {split.name}")
    measured = split.test[KINDS[kind].target.column]
    return pd.DataFrame(
        {
            "protocol": split.protocol,
            "split": split.name,
            "method": method,
            "unit": measured.index,
            "measured": measured.to_numpy(),
            "forecast": np.asarray(forecast, dtype=float),
            "test_share": len(measured) / max(len(split.known), 1),
        }
    )


def accuracy(outcomes: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The five metrics, indexed by `by`. R² is empty where the measured strengths are all alike."""
    error = (outcomes["forecast"] - outcomes["measured"]).abs()
    terms = outcomes.assign(squared=error**2, absolute=error, relative=error / outcomes["measured"])
    groups = terms.groupby(list(by), sort=False)
    means = groups[["squared", "absolute", "relative", "measured"]].mean()
    variance, rmse = groups["measured"].var(ddof=0), np.sqrt(means["squared"])
    values = [
        1 - means["squared"] / variance.where(variance > 1e-12),
        rmse,
        means["absolute"],
        100 * means["relative"],
        100 * rmse / means["measured"],
    ]
    return pd.concat(values, axis=1, keys=METRICS)


def by_split(outcomes: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    return accuracy(outcomes, ["protocol", *by, "method", "split"]).reset_index()


def summary(outcomes: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Each metric with its standard deviation over the splits.

    The papers average over splits. Real use pools all forecasts, since one month or one mix has too
    little spread of its own for an R².
    """
    keys = ["protocol", *by, "method"]
    splits = by_split(outcomes, by).groupby(keys, sort=False)[METRICS]
    table = splits.mean()
    real = table.index.get_level_values("protocol") == REAL
    table.loc[real] = accuracy(outcomes, keys).loc[table.index[real]]
    table = table.join(splits.std().add_suffix("_sd")).assign(splits=splits.size())
    return table[["splits", *(name + end for name in METRICS for end in ("", "_sd"))]].reset_index()


def side_by_side(outcomes: pd.DataFrame, published: Mapping[str, tuple[float, float]]) -> pd.DataFrame:
    """Each method's R² and RMSE: as published, under the paper's protocol, and in real use."""
    scores = summary(outcomes).set_index(["method", "protocol"])[["r2", "rmse_mpa"]]
    methods = pd.Index(outcomes["method"].unique(), name="method")
    parts = [
        pd.DataFrame(list(published.values()), list(published), scores.columns, float).add_prefix(
            "published_"
        )
    ]
    for prefix, protocol in (("paper_", PAPER), ("real_", REAL)):
        rows = scores[scores.index.get_level_values("protocol") == protocol]
        parts.append(rows.droplevel("protocol").add_prefix(prefix))
    return pd.concat([part.reindex(methods) for part in parts], axis=1).reset_index()


def paired_tests(outcomes: pd.DataFrame, method: str, rival: str) -> pd.DataFrame:
    """Paired t-tests of `method` minus `rival` over the splits, for each protocol and metric.

    Splits share training rows, so the plain p is too small; `corrected_p` is Nadeau and Bengio's.
    """
    rows = []
    for protocol, part in outcomes.groupby("protocol", sort=False):
        scores = accuracy(part, ["method", "split"])
        for metric, gaps in (scores.loc[method] - scores.loc[rival]).items():
            count, error = gaps.count(), gaps.sem() or np.nan
            t = gaps.mean() / error
            corrected = t / np.sqrt(1 + count * part["test_share"].mean())
            chances = 2 * stdtr(count - 1, -np.abs([t, corrected]))
            rows.append((protocol, metric, gaps.mean(), t, *chances))
    return pd.DataFrame(rows, columns=["protocol", "metric", "difference", "t", "p", "corrected_p"])
