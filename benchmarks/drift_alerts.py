"""How often the monitors cry wolf, and how soon they see a real change. docs/monitoring.md has the figures.

    python benchmarks/drift_alerts.py [--plants 50] [--seed 0] [--file HISTORY.csv]

The plants are simulated. A file, in the product's columns, is instead fed to the monitors day by day.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from day28.domain.columns import is_input
from day28.domain.kinds import CEMENT
from day28.domain.reading import Reading
from day28.domain.settings import SiteSettings
from day28.evaluation.simulator import TYPES, Shift, simulate_plant, workbook_on
from day28.monitoring.arrivals import arrivals
from day28.monitoring.charts import EARLY
from day28.monitoring.creep import creeps
from day28.monitoring.cusum import trace
from day28.monitoring.deepening import find_deepening, newest_days
from day28.monitoring.history import numeric_inputs
from day28.monitoring.watch import Watch, watch
from day28.monitoring.windows import highest_cusum, recent_windows
from day28.operations.forecasting.far_outside import far_outside
from day28.operations.monitoring.model_health import missed_intervals
from day28.storage.sites import Site

TARGET = CEMENT.target
START = pd.Timestamp("2023-01-01")
STABLE_YEARS = 3
FOLLOWED_DAYS = 150
PLANTS = {"one type": {"types": TYPES[:1]}, "four types": {}}
BUSY_PLANT = {"four types, 4 samples a day, 3 early ages": {"samples_per_day": 4, "early_ages": (1, 3, 7)}}
CHANGES = {
    "3 MPa less at every age": ("every_age", -3.0, "compressive"),
    "3 MPa less at 28 days only": ("28d_only", -3.0, TARGET.column),
    "loss on ignition up 3 SD": ("loi_pct", 1.05, "loi_pct"),
    "scatter doubled": ("spread", 2.0, "compressive"),
}


def inputs_of(samples: pd.DataFrame) -> list[str]:
    return [name for name in samples if is_input(name, "cement")]


def issue_forecasts(samples: pd.DataFrame) -> pd.DataFrame:
    """A ledger from a plain ridge, refitted every 30 days on the last year's reported results."""
    table = pd.get_dummies(samples[inputs_of(samples)], dtype=float).ffill().fillna(0).to_numpy()
    strength = samples[TARGET.column].to_numpy()
    day = (samples["sampled_at"] - samples["sampled_at"].min()).dt.days.to_numpy()
    forecast, reach = np.full((2, len(day)), np.nan)
    for refit in range(90, day.max() + 1, 30):
        known = (day <= refit - TARGET.age_days) & (day > refit - 365) & ~np.isnan(strength)
        new = (day >= refit) & (day < refit + 30)
        if known.sum() >= 30 and new.any():
            scaled = table / np.maximum(table[known].std(axis=0), 1e-3 + 0.1 * table.std(axis=0))
            model = Ridge(3.0).fit(scaled[known], strength[known])
            forecast[new] = model.predict(scaled[new])
            reach[new] = 1.7 * np.std(strength[known] - model.predict(scaled[known]))
    ledger = {
        "sample_key": samples.index,
        "issued_at": samples["sampled_at"] + pd.Timedelta(days=3),
        "stage_days": 3,
        "forecast_mpa": forecast,
        "lower_mpa": forecast - reach,
        "upper_mpa": forecast + reach,
        "confidence": 0.9,
    }
    return pd.DataFrame(ledger).dropna()


def watch_all(samples: pd.DataFrame) -> Watch:
    """One run at the end finds what daily runs would, since no chart looks ahead."""
    end = samples["sampled_at"].max() + pd.Timedelta(days=TARGET.age_days)
    return watch("cement", samples, issue_forecasts(samples), inputs_of(samples), end)


def false_alerts(plants: int, seed: int) -> None:
    print(f"False alerts a plant-year, over {plants * STABLE_YEARS} stable plant-years each")
    mix = {"four types, mix changes": {"shifts": [Shift("mix", 400, 0.8, 750, TYPES[2])]}}
    for name, options in (PLANTS | mix | BUSY_PLANT).items():
        alerts = Counter(
            f"{episode.column} {episode.measure}"
            for number in range(plants)
            for episode in watch_all(
                simulate_plant(365 * STABLE_YEARS, seed=seed, plant=number, **options)
            ).episodes
        )
        commonest = ", ".join(f"{what} {count}" for what, count in alerts.most_common(5))
        print(f"  {name}: {alerts.total() / plants / STABLE_YEARS:.2f}  ({commonest})")


def other_false_alerts(samples: pd.DataFrame) -> Counter[str]:
    """What the monitors beside the charts raise on looks four weeks apart. No alert is acknowledged."""
    site = Site(0, "", "cement", START, SiteSettings(timezone="UTC"), Reading(), [])
    ledger, inputs = issue_forecasts(samples), inputs_of(samples)
    numbers = numeric_inputs(samples, inputs)
    raised, before, told = Counter[str](), set(), {}
    for day in pd.date_range(START + pd.Timedelta(days=56), samples["sampled_at"].max(), freq="28D"):
        known = workbook_on(samples, day)
        watched = watch("cement", known, ledger[ledger["issued_at"] <= day], inputs, day)
        missing = arrivals("cement", known, known["cement_type"], inputs).shortfalls(day.date())
        found = {("silence", each.quantity.name) for each in missing}
        found |= {("creep", "") for each in creeps(watched, {}) if each.clarity >= 1}
        found |= {
            ("misses", "") for each in missed_intervals(site, watched, day.tz_localize("UTC")) if each.news
        }
        for episode in filter(lambda each: each.ongoing, watched.episodes):
            if find_deepening(episode, told.setdefault(episode.key, newest_days(episode)), ever=True):
                found.add(("deepening", episode.key))
        raised.update(kind for kind, _ in found - before)
        before = found
        newest = known[known["sampled_at"] > day - pd.Timedelta(days=28)]
        finished = known[known[TARGET.column].notna()]
        raised["far outside"] += int(far_outside(newest, finished, numbers).astype(bool).sum())
    return raised


def beside_the_charts(plants: int, seed: int) -> None:
    years = plants * STABLE_YEARS
    print(f"False alerts of the other kinds a plant-year, over {years} stable plant-years each")
    for name, options in PLANTS.items():
        made = (
            simulate_plant(365 * STABLE_YEARS, seed=seed, plant=each, **options) for each in range(plants)
        )
        alerts = sum(map(other_false_alerts, made), Counter[str]())
        print(f"  {name}: {alerts.total() / years:.2f}  {dict(alerts)}")


def failed_inputs(samples: pd.DataFrame, day: pd.Timestamp) -> int:
    """How many inputs fail the test that the Evidently report runs on that day."""
    watched = watch("cement", workbook_on(samples, day), pd.DataFrame(), inputs_of(samples), day)
    return sum(
        highest_cusum(window.reference, window.current, window.allowance_sd) >= window.limit_sd
        for window in recent_windows(watched.history, watched.charts)
        if window.role == "input"
    )


def false_reports(plants: int, seed: int) -> None:
    days = START + pd.to_timedelta([90, 180, 360, 540, 720], unit="D")
    stable = (simulate_plant(730, seed=seed, plant=number) for number in range(plants))
    failed = [failed_inputs(samples, day) > 0 for samples in stable for day in days]
    print(f"Evidently reports on stable plants in which an input fails: {sum(failed)} of {len(failed)}")


def days_by_28_day_chart(samples: pd.DataFrame, began: pd.Timestamp) -> float:
    """The rival: the same CUSUM on 28-day results alone, as sensitive as the early-strength chart."""
    known = samples.dropna(subset=[TARGET.column])
    days = (known["sampled_at"] - began).dt.days.to_numpy()
    drawn = trace(known[TARGET.column].to_numpy(), days, pd.factorize(known["cement_type"])[0], EARLY)
    falls = [days[signal.crossed] for signal in drawn.signals if signal.direction < 0]
    return min((day + TARGET.age_days for day in falls if day >= 0), default=np.inf)


def detection(plants: int, seed: int) -> None:
    print(f"Median days to an alert, over {plants} plants each with one sample a day")
    for name, options in PLANTS.items():
        for change, (what, size, column) in CHANGES.items():
            delays, rival, repeats = [], [], []
            for number in range(plants):
                day = 200 + 37 * number % 365
                shifts, began = [Shift(what, day, size)], START + pd.Timedelta(days=day)
                samples = simulate_plant(
                    day + FOLLOWED_DAYS, seed=seed, plant=number, shifts=shifts, **options
                )
                after = [
                    (episode.raised_at - began).days
                    for episode in watch_all(samples).episodes
                    if episode.raised_at >= began
                    and any(name.startswith(column) for name in episode.columns)
                    and (size > 0 or episode.direction == "down")
                ]
                delays.append(min(after, default=np.inf))
                repeats.append(len(after) > 1)
                rival.append(days_by_28_day_chart(samples, began))
            line = f"  {name}, {change}: {np.median(delays):g}, alerted in {np.isfinite(delays).mean():.0%}"
            line += f", twice in {np.mean(repeats):.0%}"
            if what == "every_age":
                line += (
                    f"; 28-day chart {np.median(rival):g}, ratio {np.median(delays) / np.median(rival):.2f}"
                )
            print(line)


def replay(path: Path) -> None:
    samples = pd.read_csv(path, parse_dates=["sampled_at"])
    ledger, alerts, spent = issue_forecasts(samples), {}, []
    days = pd.date_range(samples["sampled_at"].min().normalize(), samples["sampled_at"].max())
    for day in days:
        known, issued = workbook_on(samples, day, delays=False), ledger[ledger["issued_at"] <= day]
        started = time.process_time()
        episodes = watch("cement", known, issued, inputs_of(samples), day).episodes
        spent.append(time.process_time() - started)
        for episode in episodes:
            if episode.key not in alerts:
                alerts[episode.key] = day
                print(f"{day:%Y-%m-%d}  {episode.column}: {episode.sentence}")
    by_year = dict(Counter(day.year for day in alerts.values()))
    print(f"{len(alerts) / len(days) * 365:.1f} alerts a year {by_year}")
    months = pd.date_range(days[90], days[-1], freq="ME")
    failed = sum(failed_inputs(samples, day) > 0 for day in months)
    print(f"An input fails its Evidently test at {failed} of {len(months)} month ends")
    print(f"{1000 * np.median(spent[-30:]):.0f} ms of CPU a run on {len(samples)} samples")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plants", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--file", type=Path)
    arguments = parser.parse_args()
    if arguments.file:
        replay(arguments.file)
    else:
        false_alerts(arguments.plants, arguments.seed)
        beside_the_charts(arguments.plants // 4, arguments.seed)
        false_reports(arguments.plants, arguments.seed)
        detection(arguments.plants, arguments.seed)
