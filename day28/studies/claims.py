"""Turns results into verdicts on the papers' claims."""

from collections.abc import Callable, Sequence

import pandas as pd

from day28.studies.metrics import paired_tests, summary
from day28.studies.plan import Claim, Verdict

SIGNIFICANCE = 0.05


def with_p(p: float) -> str:
    """The end of a sentence of evidence; nothing where no test could be made."""
    return "" if pd.isna(p) else " (p < 0.01)" if p < 0.01 else f" (p = {p:.2f})"


def judged(
    statement: str, published: str, results: pd.DataFrame, judge: Callable[[pd.DataFrame], Verdict]
) -> Claim:
    """One rule, applied to each protocol's rows of `results`."""
    verdicts = {str(protocol): judge(rows) for protocol, rows in results.groupby("protocol", sort=False)}
    return Claim(statement, published, verdicts)


def beats(
    statement: str, published: str, outcomes: pd.DataFrame, method: str, rivals: Sequence[str]
) -> Claim:
    """Holds where `method` has a lower RMSE than the best of `rivals`, by more than chance."""

    def judge(rows: pd.DataFrame) -> Verdict:
        rmse = summary(rows).set_index("method")["rmse_mpa"]
        rival = rmse[list(rivals)].idxmin()
        test = paired_tests(rows, method, rival).set_index("metric").loc["rmse_mpa"]
        ahead, p = bool(rmse[method] < rmse[rival]), test["corrected_p"]
        evidence = f"RMSE is {rmse[method]:.2f} MPa for {method} and {rmse[rival]:.2f} for {rival}"
        beyond_chance = test["difference"] < 0 and p < SIGNIFICANCE
        return Verdict(None if ahead and not beyond_chance else ahead, evidence + with_p(p))

    return judged(statement, published, outcomes, judge)


def reaches(statement: str, published: str, outcomes: pd.DataFrame, method: str, least_r2: float) -> Claim:
    def judge(rows: pd.DataFrame) -> Verdict:
        score = summary(rows).iloc[0]
        if pd.isna(score["r2"]):
            return Verdict(None, "the tested strengths are all alike, so there is no R²")
        return Verdict(
            bool(score["r2"] >= least_r2), f"R² is {score['r2']:.3f} and RMSE {score['rmse_mpa']:.2f} MPa"
        )

    return judged(statement, published, outcomes[outcomes["method"] == method], judge)
