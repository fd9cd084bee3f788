"""A clock that was ahead or behind, and is right again."""

from datetime import timedelta

import pandas as pd
import pytest

from day28.evaluation.simulator import workbook_on
from day28.operations.data.ingest import ingest_table
from day28.operations.data.quarantine import quarantined
from day28.operations.data.undo import list_loads
from day28.operations.monitoring.silence import silences
from day28.operations.running.owed import is_due, owed_at
from day28.operations.sites.recall import current_samples
from day28.operations.upkeep.clock import put_times_right
from day28.operations.upkeep.doctor import examine
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from tests.plants import QUICK, day, plant, save

SAMPLES = plant(60, types=["P.O 42.5"])


def book(number):
    return workbook_on(SAMPLES, day(number).date(), delays=False)


def load(workspace, workbook, clock):
    ingest_table(workspace, "plant", workbook, clock, "workbook", QUICK)
    return get_site(workspace, "plant")


def clock_state(workspace, now):
    return next(each.state for each in examine(workspace, now) if each.check == "clock")


def test_results_loaded_a_year_ahead_count_again_and_a_silence_is_noticed(workspace):
    save(workspace, SAMPLES, 40)
    site = load(workspace, book(50), day(415))
    assert len(current_samples(workspace, site, day(51))) < len(book(50))
    assert clock_state(workspace, day(51)) == "problem"
    put_times_right(workspace, "plant", day(51))
    assert len(current_samples(workspace, site, day(51))) == len(book(50))
    assert clock_state(workspace, day(51)) == "ok"
    assert is_due(owed_at(workspace, site)[-1:], day(52))
    assert "everything" in [each.subject for each in silences(workspace, site, day(80))]


def test_nothing_is_changed_while_the_clock_is_behind(workspace):
    site = save(workspace, SAMPLES, 40)
    before = list_loads(workspace, site)
    for clock in (day(-3000), day(30)):
        put_times_right(workspace, "plant", clock)
        assert list_loads(workspace, site) == before
        assert clock_state(workspace, clock) == "problem"


@pytest.mark.parametrize(("first", "clock"), [(True, -300), (True, 20), (False, -300)])
def test_dates_quarantined_under_a_clock_that_was_behind_come_back(workspace, tmp_path, first, clock):
    if not first:
        save(workspace, SAMPLES, 48)
    site = load(workspace, book(50), day(clock))
    put_times_right(workspace, "plant", day(clock + 1))
    assert len(quarantined(workspace, site))
    put_times_right(workspace, "plant", day(51))
    assert quarantined(workspace, site).empty
    # They stay in use when their samples gain results.
    save(workspace, SAMPLES, 55)
    assert quarantined(workspace, site).empty
    sound = Workspace(tmp_path / "sound")
    expected = current_samples(sound, save(sound, SAMPLES, 55))
    pd.testing.assert_frame_equal(current_samples(workspace, site), expected, check_like=True)


def test_dates_typed_with_the_wrong_year_stay_in_quarantine_when_it_comes(workspace):
    workbook = book(50)
    workbook["sampled_at"] = pd.to_datetime(workbook["sampled_at"])
    workbook.loc[workbook.index[-15:], "sampled_at"] += timedelta(days=365)
    site = load(workspace, workbook, day(50))
    held = len(quarantined(workspace, site))
    put_times_right(workspace, "plant", day(500))
    assert len(quarantined(workspace, site)) == held >= 15
