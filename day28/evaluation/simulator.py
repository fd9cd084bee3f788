"""A seeded cement plant, for the demo and for testing monitors. Its data backs no accuracy claim.

Within a type, 28-day strength has an SD of about 2 MPa and a lag-1 autocorrelation of about 0.55,
as measured on real plants. The mill runs types in campaigns, stops once a year, and the lab skips tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from day28.domain.columns import age_when_known
from day28.domain.errors import InputError
from day28.domain.kinds import CEMENT

TYPES = ("P.O 42.5", "P.O 52.5", "P.C 42.5", "P.II 42.5")
_SHARES = (0.4, 0.25, 0.2, 0.15)
_MEAN_28D_MPA = (50.0, 58.5, 47.5, 53.0)
_EARLY_RATIO = (0.55, 0.57, 0.50, 0.59)  # 3-day over 28-day strength
_SD_28D_MPA = 2.0
_SD_EARLY_MPA = 1.6


@dataclass(frozen=True)
class _Input:
    means: tuple[float, ...]  # by type
    sd: float
    memory: float  # day-to-day correlation of the true value
    early_mpa: float  # what one SD does to 3-day strength
    late_mpa: float  # and to 28-day strength
    decimals: int


_INPUTS = {
    "mgo_pct": _Input((2.4, 2.2, 2.7, 2.1), 0.25, 0.93, -0.10, -0.25, 2),
    "cl_pct": _Input((0.030, 0.024, 0.035, 0.020), 0.004, 0.85, 0.10, 0.0, 3),
    "so3_pct": _Input((2.45, 2.60, 2.30, 2.65), 0.14, 0.55, 0.25, 0.15, 2),
    "loi_pct": _Input((3.4, 2.3, 4.6, 1.8), 0.35, 0.80, -0.35, -0.60, 2),
    "residue_45um_pct": _Input((7.5, 5.0, 8.5, 4.5), 0.8, 0.70, -0.15, -0.30, 1),
    "blaine_m2_kg": _Input((355, 380, 370, 360), 12, 0.80, 0.50, 0.40, 0),
    "water_demand_pct": _Input((27.0, 28.0, 27.5, 28.4), 0.5, 0.70, -0.10, -0.15, 1),
    "initial_set_min": _Input((185, 160, 210, 145), 14, 0.70, -0.25, 0.0, 0),
    "final_set_min": _Input((245, 215, 275, 200), 16, 0.70, 0.0, 0.0, 0),
}
# (column, the column that it follows, their correlation)
_FOLLOWS = (
    ("residue_45um_pct", "blaine_m2_kg", -0.55),
    ("water_demand_pct", "blaine_m2_kg", 0.4),
    ("final_set_min", "initial_set_min", 0.9),
)
_TEST_ERROR = 0.4  # of an input's SD
_SKIPPED_DAYS, _SKIPPED_TESTS, _STOP_DAYS, _CAMPAIGN_SAMPLES = 0.03, 0.015, 12, 2


@dataclass(frozen=True)
class Shift:
    """A change from `day` on, counted from the start, up to the day `until` or for good.

    | what | size |
    | --- | --- |
    | an input's column | in that column's unit; strength follows as it would |
    | "every_age" | MPa at 28 days; early strengths move by as many of their own SDs |
    | "28d_only" | MPa |
    | "spread" | the factor on the scatter of every strength |
    | "mix" | the share of production that `cement_type` takes |

    Apart from "mix", a shift with a `cement_type` touches that type alone.
    """

    what: str
    day: int
    size: float
    until: int | None = None
    cement_type: str | None = None


def simulate_plant(
    days: int,
    *,
    seed: int = 0,
    plant: int = 0,
    start: str | date = "2023-01-01",
    samples_per_day: int = 1,
    types: Sequence[str] = TYPES,
    shifts: Sequence[Shift] = (),
    early_ages: Sequence[int] = (3,),
) -> pd.DataFrame:
    """One row a sample, oldest first, with every result that will ever be reported.

    `plant` picks the raw materials, and so the levels and the response; `seed` picks the luck.
    `samples_per_day` counts all types together. Shifts leave the random draws as they are.
    """
    _check(days, samples_per_day, types, shifts)
    luck = np.random.default_rng([seed, plant, 1])
    character = np.random.default_rng([plant, 2])
    unlike = float(plant != 0)
    day, minute = _calendar(days, samples_per_day, luck)
    made = _campaigns(day, types, shifts, luck)
    names = np.array(TYPES)[made]

    def shifted(what: str) -> np.ndarray:
        sizes = [shift.size * _touches(shift, day, names) for shift in shifts if shift.what == what]
        return np.sum(sizes, axis=0) + np.zeros(len(day))

    def wander(memory: float) -> np.ndarray:
        steps = luck.standard_normal(days)
        steps[1:] *= np.sqrt(1 - memory**2)
        return lfilter([1.0], [1.0, -memory], steps)[day]

    def noise(sd: float) -> np.ndarray:
        return sd * luck.standard_normal(len(day))

    true = {name: wander(spec.memory) for name, spec in _INPUTS.items()}
    for name, leader, correlation in _FOLLOWS:
        true[name] = correlation * true[leader] + np.sqrt(1 - correlation**2) * true[name]

    clinker = wander(0.72)  # its reactivity, which no day-0 test shows
    early = 1.12 * clinker + 0.3 * true["blaine_m2_kg"] * (true["so3_pct"] > 0)
    late = 1.36 * clinker + 0.6 * wander(0.7) - 0.15 * (true["so3_pct"] ** 2 - 1)
    early_shift = shifted("every_age") * _SD_EARLY_MPA / _SD_28D_MPA
    late_shift = shifted("every_age") + shifted("28d_only")
    results = {}
    for name, spec in _INPUTS.items():
        level, response = unlike * character.normal(0, (0.8, 0.3))
        moved = shifted(name) / spec.sd
        measured = np.sqrt(1 - _TEST_ERROR**2) * true[name] + noise(_TEST_ERROR) + level + moved
        values = np.array(spec.means)[made] + spec.sd * measured
        results[name] = values.clip(10.0**-spec.decimals).round(spec.decimals)
        early += (1 + response) * spec.early_mpa * true[name]
        late += (1 + response) * spec.late_mpa * true[name]
        early_shift += (1 + response) * spec.early_mpa * moved
        late_shift += (1 + response) * spec.late_mpa * moved

    spread = np.ones(len(day))
    for shift in shifts:
        if shift.what == "spread":
            spread[_touches(shift, day, names)] *= shift.size
    mean_28d = np.array(_MEAN_28D_MPA)[made] + unlike * character.normal(0, 2.0)
    mean_3d = mean_28d * (np.array(_EARLY_RATIO)[made] + unlike * character.normal(0, 0.025))
    for age in sorted(early_ages):
        gained = np.log(age / 3) / np.log(28 / 3)  # of the way from 3 to 28 days
        late_part = max(gained, 0.0)
        scatter = (1 - late_part) * early + late_part * late + noise(0.7)
        moved = early_shift + late_part * (late_shift - shifted("28d_only") - early_shift)
        strength = (mean_3d + gained * (mean_28d - mean_3d) + spread * scatter + moved).clip(1.0)
        results[f"flexural_{age}d_mpa"] = (0.62 * strength ** (2 / 3) + spread * noise(0.17)).round(1)
        results[f"compressive_{age}d_mpa"] = strength.round(1)
    results[CEMENT.target.column] = (mean_28d + spread * (late + noise(0.9)) + late_shift).round(1)

    tests = pd.DataFrame(results)
    identity = {
        "sample_id": [f"SIM{plant}-{number:05d}" for number in range(1, len(day) + 1)],
        "sampled_at": pd.Timestamp(start) + pd.to_timedelta(1440 * day + minute, unit="min"),
        "cement_type": names.astype(object),
    }
    return pd.DataFrame(identity).join(tests.mask(luck.random(tests.shape) < _SKIPPED_TESTS))


def workbook_on(samples: pd.DataFrame, day: str | date, *, delays: bool = True) -> pd.DataFrame:
    """The workbook as saved at the end of `day`: later samples are absent, unreported results empty.

    With `delays`, a strength due on a Sunday is entered on Monday, and one sample in ten has its strengths
    entered one to three days late. Without, each arrives at its test age.
    """
    today = pd.Timestamp(day).normalize()
    taken = samples[samples["sampled_at"].dt.normalize() <= today].copy()
    sampled = taken["sampled_at"].dt.normalize()
    draw = pd.util.hash_pandas_object(taken["sampled_at"], index=False) % 30 + 1
    for name in taken:
        if age := age_when_known(name):
            reported = sampled + pd.Timedelta(days=age)
            if delays:
                reported += pd.to_timedelta(draw.where(draw <= 3, 0), unit="D")
                reported += pd.to_timedelta((reported.dt.dayofweek == 6).astype(int), unit="D")
            taken[name] = taken[name].where(reported <= today)
    return taken


def _check(days: int, samples_per_day: int, types: Sequence[str], shifts: Sequence[Shift]) -> None:
    if days < 1 or not 1 <= samples_per_day <= 1000:
        raise InputError("simulator.nothing")
    if not types or set(types) - set(TYPES):
        raise InputError("simulator.unknown_types", types=types, known=TYPES)
    known = [*_INPUTS, "every_age", "28d_only", "spread", "mix"]
    for shift in shifts:
        if shift.what not in known:
            raise InputError("simulator.unknown_shift", what=shift.what, known=known)
        if shift.cement_type not in types and (shift.cement_type or shift.what == "mix"):
            raise InputError("simulator.type_not_made", types=types)


def _calendar(days: int, samples_per_day: int, luck: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's day and minute, without the yearly stop and the odd idle day."""
    every = np.arange(days)
    stopped = (every - luck.integers(120, 330)) % 365 < _STOP_DAYS
    working = every[~stopped & ((luck.random(days) >= _SKIPPED_DAYS) | (every == 0))]
    minutes = (480 + 1440 * np.arange(samples_per_day)) // samples_per_day
    return np.repeat(working, samples_per_day), np.tile(minutes, len(working))


def _campaigns(
    day: np.ndarray, types: Sequence[str], shifts: Sequence[Shift], luck: np.random.Generator
) -> np.ndarray:
    """Each sample's type, as its position in TYPES."""
    shares = np.tile(np.isin(TYPES, types) * np.array(_SHARES), (len(day), 1))
    for shift in shifts:
        if shift.what == "mix" and len(types) > 1:
            rows, favoured = _during(shift, day), TYPES.index(str(shift.cement_type))
            shares[rows, favoured] = 0
            shares[rows] *= (1 - shift.size) / shares[rows].sum(axis=1, keepdims=True)
            shares[rows, favoured] = shift.size
    bounds = shares.cumsum(axis=1)
    drawn = (luck.random((len(day), 1)) * bounds[:, -1:] >= bounds).sum(axis=1)
    changeover = luck.random(len(day)) < 1 / _CAMPAIGN_SAMPLES
    return drawn[np.maximum.accumulate(np.arange(len(day)) * changeover)]


def _during(shift: Shift, day: np.ndarray) -> np.ndarray:
    return (day >= shift.day) & (day < (np.inf if shift.until is None else shift.until))


def _touches(shift: Shift, day: np.ndarray, types: np.ndarray) -> np.ndarray:
    return _during(shift, day) & ((types == shift.cement_type) | (shift.cement_type is None))
