"""Pours that stay open because their set was broken too early or too late to count."""

import pandas as pd

from day28.decisions.conformity.ages import is_odd_age
from day28.domain.columns import AGE, SPECIFIED_AGE, STRENGTH
from day28.domain.messages import Message, mpa
from day28.domain.pours import IS_OPEN
from day28.operations.pours.log import POUR, PourLog


def off_age_lines(log: PourLog, keys: pd.Index | list[int]) -> list[tuple[int, Message]]:
    """One for each such set of these pours, with the pour's key."""
    pours = log.pours[log.pours.index.isin(keys) & log.pours[IS_OPEN]]
    broken = log.specimens[log.specimens[POUR].isin(pours.index)].dropna(subset=[AGE, STRENGTH])
    specified = broken[POUR].map(pours[SPECIFIED_AGE])
    off = broken[is_odd_age(broken[AGE], specified) | (broken[AGE] > specified)]
    return [
        (
            int(key),
            Message(
                "lab_day.off_age",
                pour=pours.at[key, "sample"],
                days=age,
                result=mpa(mean),
                age=pours.at[key, SPECIFIED_AGE],
            ),
        )
        for (key, age), mean in off.groupby([POUR, AGE])[STRENGTH].mean().items()
    ]
