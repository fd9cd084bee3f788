"""The record that a process keeps must always be what a new process would read."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
import sqlalchemy as sa

from day28.operations.data.ingest import ReadOptions, ingest, ingest_table, read_contents, recording
from day28.operations.data.lab_files import context_of
from day28.operations.data.undo import undo
from day28.operations.data.withdrawals import withdraw
from day28.operations.sites.recall import current_samples
from day28.storage import loads, results
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from day28.validation.reader import read_frame

NOW = datetime(2026, 3, 1, tzinfo=UTC)
DAY = timedelta(days=1)


def rows(**blaines):
    return pd.DataFrame({"sample_id": list(blaines), "blaine_m2_kg": list(blaines.values())})


def blaines(workspace, site="plant", as_of=None):
    found, fresh = get_site(workspace, site), Workspace(workspace.root)
    with workspace.read() as kept, fresh.read() as new:
        pd.testing.assert_frame_equal(results.history(kept, found), results.history(new, found))
        return results.samples(kept, found, as_of)["blaine_m2_kg"].dropna().tolist()


@pytest.fixture
def loaded(tmp_path):
    workspace = Workspace(tmp_path)
    ingest_table(workspace, "plant", rows(A=300, B=310), NOW, "table")
    assert blaines(workspace) == [300, 310]
    return workspace


@pytest.mark.filterwarnings("error::FutureWarning")
def test_it_follows_other_processes_loads_undos_and_sites(loaded):
    other, later = Workspace(loaded.root), NOW + timedelta(days=1)
    correction = ingest_table(other, "plant", rows(B=320), later, "table").loads[0]
    assert blaines(loaded) == [300, 320]
    assert blaines(loaded, as_of=NOW) == [300, 310]
    ingest_table(other, "second", rows(A=400), later, "table")
    assert blaines(loaded, "second") == [400]
    assert blaines(loaded) == [300, 320]
    undo(other, get_site(other, "plant"), correction, later)
    assert blaines(loaded) == [300, 310]


def test_a_load_that_was_rolled_back_is_not_kept(loaded):
    with pytest.raises(KeyboardInterrupt), recording(loaded, "plant", "cement", NOW) as recorder:
        recorder.add_table(read_frame("table", rows(C=390), context_of(recorder.site)), "table")
        assert len(results.samples(recorder.connection, recorder.site)) == 3
        loads.versions(recorder.connection, recorder.site)
        raise KeyboardInterrupt
    ingest_table(loaded, "plant", rows(C=330), NOW, "table")
    assert blaines(loaded) == [300, 310, 330]


def test_a_caller_may_change_its_table(loaded):
    with loaded.read() as connection:
        table = results.samples(connection, get_site(loaded, "plant"))
    table.loc[:, "blaine_m2_kg"] = 0.0
    assert blaines(loaded) == [300, 310]


def test_the_samples_at_any_time_are_the_latest_versions_known_then(tmp_path):
    workspace, days = Workspace(tmp_path), pd.date_range("2026-01-01", periods=50)
    table = pd.DataFrame({"sample_id": [f"S{day}" for day in range(50)], "sampled_at": days})
    table["compressive_2d_mpa"], table["compressive_28d_mpa"] = 25.0, pd.Series([52.0] * 30)
    ingest_table(workspace, "plant", table, NOW, "table")
    site = get_site(workspace, "plant")
    current_samples(workspace, site)
    ingest_table(workspace, "plant", table[3:4].assign(compressive_2d_mpa=26), NOW + DAY, "table")
    withdraw(workspace, site, 5, "compressive_28d_mpa", "a cracked prism", NOW + 2 * DAY)
    withdraw(workspace, site, 7, None, "not ours", NOW + 3 * DAY)
    with workspace.read() as connection:
        history = results.history(connection, site)
        for time in (NOW + count * DAY for count in (-90, -58, -45, -20, 0, 1, 2, 3)):
            expected = results.latest(history[history["known_at"] <= time], site)
            pd.testing.assert_frame_equal(results.samples(connection, site, time), expected, check_like=True)


def test_a_load_of_a_file_reads_the_record_once(loaded):
    workspace, queries = Workspace(loaded.root), []
    files = read_contents(
        workspace, "plant", [("lab.csv", b"sample_id,blaine_m2_kg\nC,330\n")], ReadOptions()
    )
    with workspace.read() as connection:
        sa.event.listen(connection.engine, "before_cursor_execute", lambda *call: queries.append(call[2]))
    ingest(workspace, "plant", files, NOW)
    assert current_samples(workspace, get_site(workspace, "plant"))["blaine_m2_kg"].tolist() == [
        300,
        310,
        330,
    ]
    whole = [each for each in queries if "results.known_at" in each and "loads.id >" not in each]
    assert len(whole) == 1
