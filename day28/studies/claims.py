"""Turns results into verdicts on the papers' claims."""

from collections.abc import Callable, Sequence

import pandas as pd

from day28.domain.messages import ColumnName, Message, mpa
from day28.studies.metrics import paired_tests, summary
from day28.studies.plan import Claim, Verdict

SIGNIFICANCE = 0.05


def with_p(evidence: Message, p: float) -> Message:
    """Without the p where no test could be made."""
    return evidence if pd.isna(p) else Message("studies.with_p", evidence=evidence, p=p, small=p < 0.01)


def judged(
    statement: Message, published: Message, results: pd.DataFrame, judge: Callable[[pd.DataFrame], Verdict]
) -> Claim:
    """One rule, applied to each protocol's rows of `results`."""
    verdicts = {str(protocol): judge(rows) for protocol, rows in results.groupby("protocol", sort=False)}
    return Claim(statement, published, verdicts)


def beats(
    statement: Message, published: Message, outcomes: pd.DataFrame, method: str, rivals: Sequence[str]
) -> Claim:
    """Holds where `method` has a lower RMSE than the best of `rivals`, by more than chance."""

    def judge(rows: pd.DataFrame) -> Verdict:
        rmse = summary(rows).set_index("method")["rmse_mpa"]
        rival = rmse[list(rivals)].idxmin()
        test = paired_tests(rows, method, rival).set_index("metric").loc["rmse_mpa"]
        ahead, p = bool(rmse[method] < rmse[rival]), test["corrected_p"]
        evidence = Message(
            "studies.against_rival", own=mpa(rmse[method]), method=method, other=mpa(rmse[rival]), rival=rival
        )
        beyond_chance = test["difference"] < 0 and p < SIGNIFICANCE
        return Verdict(None if ahead and not beyond_chance else ahead, with_p(evidence, p))

    return judged(statement, published, outcomes, judge)


def reaches(
    statement: Message, published: Message, outcomes: pd.DataFrame, method: str, least_r2: float
) -> Claim:
    def judge(rows: pd.DataFrame) -> Verdict:
        score = summary(rows).iloc[0]
        if pd.isna(score["r2"]):
            return Verdict(None, Message("studies.no_r2"))
        return Verdict(
            bool(score["r2"] >= least_r2),
            Message("studies.reached", r2=score["r2"], rmse=mpa(score["rmse_mpa"])),
        )

    return judged(statement, published, outcomes[outcomes["method"] == method], judge)


def leading_share(column: ColumnName, share: float) -> Message:
    return Message("studies.leading_share", column=column, share=share)


def leading_effect(column: ColumnName, effect_mpa: float) -> Message:
    return Message("studies.leading_effect", column=column, effect=mpa(effect_mpa))
