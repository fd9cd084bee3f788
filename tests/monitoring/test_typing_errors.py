"""One wild result does not end a drop."""

import numpy as np
import pandas as pd
import pytest

from day28.monitoring.watch import watch
from tests.monitoring.plants import NO_FORECASTS, on

DAYS, EARLY = 150, "compressive_7d_mpa"


def episode_of(kind, typed, back=0):
    """Two products lose 3 SD for the last 20 days but `back`. `typed` replaces results, by day."""
    day = np.arange(DAYS)
    strength = 32 - 5.0 * (day % 2) + np.random.default_rng(1).normal(0, 1.5, DAYS)
    strength[-20 - back : DAYS - back] -= 4.5
    strength[list(typed)] = list(typed.values())
    dates, names = pd.date_range(on(0), periods=DAYS), np.where(day % 2, "B", "A")
    samples = {
        "cement": {"sampled_at": dates, "cement_type": names, EARLY: strength},
        "concrete": {"cast_at": dates, "mix_name": names, "age_days": 7, "strength_mpa": strength},
    }
    watched = watch(
        kind, pd.DataFrame(samples[kind]), NO_FORECASTS, [EARLY] * (kind == "cement"), on(DAYS + 7)
    )
    [fall] = [each for each in watched.episodes if each.direction == "down"]
    return fall


@pytest.mark.parametrize("kind", ["cement", "concrete"])
@pytest.mark.parametrize("typed", [{146: 72.5}, {149: 72.5}, {148: 37}, {144: 272, 148: 72.5}])
def test_a_lone_high_result_neither_ends_a_drop_nor_clears_its_product(kind, typed):
    fall = episode_of(kind, typed)
    assert (fall.state, fall.product) == ("ongoing", None)


@pytest.mark.parametrize("kind", ["cement", "concrete"])
def test_results_that_stay_back_end_it(kind):
    assert episode_of(kind, {}, back=25).state == "ended"
    assert episode_of(kind, dict.fromkeys(range(145, DAYS), 40)).state == "ended"
