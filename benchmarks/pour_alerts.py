"""How often the multigrade charts cry wolf, and how soon they see a change. docs/control.md has the figures.

    python benchmarks/pour_alerts.py [--labs 40] [--seed 1000]

The labs are simulated. The charts' settings were chosen on seeds below 1000.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

from day28.evaluation.ready_mix import PourShift, simulate_lab
from day28.monitoring.charts import SCHEMES
from day28.monitoring.cusum import trace
from day28.monitoring.history import day_number
from day28.monitoring.watch import Watch, watch

START = pd.Timestamp("2023-01-02")
STABLE_YEARS, CHANGE_DAY, FOLLOWED_DAYS = 3, 400, 120
LABS = {
    "1.5 pours a day, 4 mixes": {"pours_per_day": 1.5, "mixes": 4},
    "3 pours a day, 6 mixes": {},
    "10 pours a day, 30 mixes": {"pours_per_day": 10, "mixes": 30},
}
OTHER_CHANGES = {
    "1.5 SD less at 28 days only": PourShift("28d_only", CHANGE_DAY, -1.5),
    "2 SD less in the commonest mix alone": PourShift("every_age", CHANGE_DAY, -2, mixes=("M30-1",)),
    "scatter doubled": PourShift("spread", CHANGE_DAY, 2),
}


def issue_forecasts(tests: pd.DataFrame) -> pd.DataFrame:
    """A ledger from the trade's rule: the 7-day result times the median gain of the mix's last 30 pours."""
    strength = tests["strength_mpa"].groupby([tests["sample_id"], tests["age_days"]]).mean().unstack()
    pours = tests.drop_duplicates("sample_id").rename_axis("sample_key").join(strength, on="sample_id")
    gain = (pours[28] / pours[7]).groupby(pours["mix_name"]).rolling(30, min_periods=5).median().droplevel(0)
    known = pours.assign(gain=gain, at=pours["cast_at"] + pd.Timedelta(days=28))[["at", "mix_name", "gain"]]
    asked = pours.assign(at=pours["cast_at"] + pd.Timedelta(days=7)).reset_index()
    made = pd.merge_asof(asked, known, on="at", by="mix_name").dropna(subset="gain")
    forecast = made[7] * made["gain"]
    return made[["sample_key"]].assign(
        issued_at=made["at"],
        stage_days=7,
        forecast_mpa=forecast,
        lower_mpa=0.93 * forecast,
        upper_mpa=1.07 * forecast,
        confidence=0.9,
    )


def watch_all(tests: pd.DataFrame) -> Watch:
    """One run at the end finds what daily runs would, since no chart looks ahead."""
    return watch(
        "concrete", tests, issue_forecasts(tests), [], tests["cast_at"].max() + pd.Timedelta(days=28)
    )


def days_to_alert(watched: Watch, shift: PourShift) -> float:
    """A fall counts only as an alert of its own. Wider scatter may be named in the alert of a low swing."""
    began = day_number(START) + shift.day
    if shift.what == "spread":
        signals = [part for episode in watched.episodes for part in episode.parts if part.is_spread]
    else:
        signals = [each.lead for each in watched.episodes if each.direction == "down"]
    return min((each.raised - began for each in signals if each.crossed >= began), default=np.inf)


def days_on_28_day_chart(watched: Watch) -> float:
    """The same multigrade chart, as sensitive as the 7-day one, on 28-day results alone."""
    assert watched.history
    daily, began = watched.history.daily.dropna(subset="strength_28d_mpa"), day_number(START) + CHANGE_DAY
    values, days, groups = (daily[name].to_numpy() for name in ("strength_28d_mpa", "day", "group"))
    signals = trace(values, days, groups, SCHEMES["concrete"].early).signals
    falls = [days[each.crossed] - began for each in signals if each.direction < 0]
    return min((each + 28 for each in falls if each >= 0), default=np.inf)


def summary(days: list[float]) -> str:
    return f"median {np.median(days):g} days, {np.isfinite(days).mean():.0%} found"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1000)
    asked = parser.parse_args()
    seeds, days = range(asked.seed, asked.seed + asked.labs), CHANGE_DAY + FOLLOWED_DAYS
    print(f"Simulated data: {asked.labs} labs of each size")
    drop = PourShift("every_age", CHANGE_DAY, -1.5)
    for name, size in LABS.items():
        stable = (watch_all(simulate_lab(365 * STABLE_YEARS, seed=seed, **size)) for seed in seeds)
        false = Counter(each.key.partition(" ")[2] for watched in stable for each in watched.episodes)
        dropped = [watch_all(simulate_lab(days, seed=seed, shifts=[drop], **size)) for seed in seeds]
        early, late = [days_to_alert(each, drop) for each in dropped], [*map(days_on_28_day_chart, dropped)]
        print(f"{name}\n  false alerts a year: {false.total() / asked.labs / STABLE_YEARS:.2f} {dict(false)}")
        print(f"  1.5 SD less: {summary(early)}; on 28-day results alone: {summary(late)}")
        print(f"  ratio of the medians: {np.median(early) / np.median(late):.2f}", flush=True)
    for name, shift in OTHER_CHANGES.items():
        changed = (watch_all(simulate_lab(days, seed=seed, shifts=[shift])) for seed in seeds)
        print(f"{name}, 3 pours a day: {summary([days_to_alert(each, shift) for each in changed])}")


if __name__ == "__main__":
    main()
