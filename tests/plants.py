"""Small simulated sites for tests of the wiring."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from day28.evaluation.simulator import simulate_plant, workbook_on
from day28.models.concrete.source import uci_concrete
from day28.operations.data.ingest import ingest_table
from day28.operations.data.questions import answer, open_questions
from day28.storage.sites import get_site

START = datetime(2025, 1, 1, 23, tzinfo=UTC)
QUICK = {"swarm": "2x1", "timezone": "UTC"}


def day(number):
    return START + timedelta(days=number)


def plant(days=200, **options):
    return simulate_plant(days, start=START.date(), **options)


def save(workspace, samples, number, site="plant", **settings):
    """Load the workbook as it stood at the end of a day."""
    workbook = workbook_on(samples, day(number).date(), delays=False)
    ingest_table(
        workspace, site, workbook, day(number), "workbook", {**QUICK, "simulated": "true", **settings}
    )
    return get_site(workspace, site)


def save_corrections(workspace, samples, number):
    """The same, and say yes where the load asks whether so many corrections are meant."""
    site = save(workspace, samples, number)
    for question in open_questions(workspace, site):
        answer(workspace, site, question.id, "follow", day(number))
    return site


def trial_mixes(count=6):
    """Real fly ash mixes from the UCI table, each at five ages."""
    uci = uci_concrete()
    tests = uci[(uci["fly_ash_kg_m3"] > 0)].head(5 * count)
    return pd.DataFrame(tests).reset_index(drop=True)


def daily_batches(count: int = 50, weighing_kg: float = 0) -> pd.DataFrame:
    """Simulated: a batch of one recipe each day until day 0, with a row for 7 days and one for 28.

    Batches break at about 32 and 46 MPa. The last ten wait for their 28-day result.
    """
    random = np.random.default_rng(1)
    batches = pd.DataFrame(
        {
            "sample_id": [f"K{number}" for number in range(count)],
            "cast_at": [day(number - count + 1).date().isoformat() for number in range(count)],
            "product": "C30/37",
            "cement_kg_m3": 345 + random.uniform(-weighing_kg, weighing_kg, count).round(1),
            "water_kg_m3": 170 + random.uniform(-weighing_kg, weighing_kg, count).round(1),
            "coarse_aggregate_kg_m3": 1050.0,
            "fine_aggregate_kg_m3": 805.0,
        }
    )
    level = random.normal(46, 1.5, count)
    early = batches.assign(age_days=7.0, strength_mpa=(0.7 * level + random.normal(0, 0.5, count)).round(1))
    late = batches.assign(
        age_days=28.0, strength_mpa=np.where(batches.index < count - 10, level.round(1), np.nan)
    )
    return pd.concat([early, late]).sort_index(kind="stable").reset_index(drop=True)
