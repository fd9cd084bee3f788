"""Simulated results in both shapes, and the steps that the tests share."""

from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import pandas as pd

from day28.operations.lims import connecting, pulling
from tests.labs import load, stored

ALL = "SELECT * FROM results"
START = datetime(2026, 6, 1, tzinfo=UTC)
_seconds = count()


def clock():
    return START + timedelta(seconds=next(_seconds))


def samples(size=60):
    """The last five await their 28-day strength."""
    noise, days = np.random.default_rng(3).normal, pd.date_range(end="2026-05-01", periods=size)
    table = pd.DataFrame({"sample_id": [f"A-{at:03d}" for at in range(size)], "sampled_at": days})
    usual = {"SO3": (3, 0.1), "Blaine": (380, 8), "Strength 2 d": (26, 1), "Strength 28 d": (52, 1.5)}
    table = table.assign(**{name: noise(*each, size).round(2) for name, each in usual.items()})
    table.loc[size - 5 :, "Strength 28 d"] = np.nan
    return table.assign(changed_at=days + pd.Timedelta(days=28))


def as_tests(table):
    rows = table.melt(["sample_id", "sampled_at", "changed_at"], var_name="test", value_name="result")
    return rows.dropna(subset="result")


def changed(table, at, column, value, when="2026-05-31 10:00"):
    table.loc[at, [column, "changed_at"]] = value, pd.Timestamp(when)
    return table


def connect(workspace, url, query=ALL, site="lab", **options):
    return connecting.connect(workspace, site, connecting.new_source(url, query, **options), clock())


def pull(workspace, site="lab", **options):
    return pulling.pull(workspace, site, clock, **options)


def assert_as_file(workspace, table, site="file"):
    """Loads the rows as a file at another site, and compares the two records."""
    content = table.drop(columns="changed_at", errors="ignore").to_csv(index=False).encode()
    load(workspace, content, site=site, now=clock())
    ours, theirs = (
        stored(workspace, name).drop(columns="changed_at", errors="ignore") for name in ("lab", site)
    )
    ours, theirs = (each.sort_values([*theirs.columns], ignore_index=True) for each in (ours, theirs))
    pd.testing.assert_frame_equal(ours, theirs, check_like=True)
