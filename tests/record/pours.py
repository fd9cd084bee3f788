"""A ready-mix lab's tests: three classes a day, each with its one recipe."""

import random
from datetime import date, timedelta

from tests.labs import NOW

HEADER = [
    "sample_id",
    "cast_at",
    "product",
    "cement_kg_m3",
    "water_kg_m3",
    "fine_aggregate_kg_m3",
    "age_days",
    "strength_mpa",
]
CLASSES = {"C25/30": (290, 38), "C30/37": (340, 45), "C35/45": (390, 52)}


def pours(first, last, today=None, ids="running"):
    """Those cast from day `first` to day `last`, counted back from the tests' today."""
    today, rows = today or NOW.date(), []
    for ago in range(first, last - 1, -1):
        cast = NOW.date() - timedelta(ago)
        for turn, (product, (cement, mean)) in enumerate(CLASSES.items()):
            number = 3 * (cast - date(2026, 1, 1)).days + turn if ids == "running" else len(rows)
            strength = (
                round(random.Random(f"{cast}{turn}").gauss(mean, 2), 1) if (today - cast).days >= 28 else ""
            )
            rows.append([f"T{number}", cast.isoformat(), product, cement, 175, 1800, 28, strength])
    return [row[ids == "none" :] for row in (HEADER, *rows)]
