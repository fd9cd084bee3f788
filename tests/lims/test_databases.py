"""Against real PostgreSQL, MariaDB and SQLite."""

import traceback
from contextlib import closing

import pytest

from day28.domain.lims import Source
from day28.operations.access.audit import list_changes
from day28.operations.lims import connecting
from day28.operations.monitoring.alarms import check_alarms
from day28.operations.monitoring.alerts import list_alerts
from day28.storage.fleet_settings import FleetSettings
from day28.storage.sites import get_site
from day28.storage.workspace import Workspace
from day28.validation.sources import answer
from day28.validation.sources.addresses import split_address
from day28.validation.sources.session import visit
from tests.fleet.servers import PASSWORD
from tests.labs import stored
from tests.lims.databases import Line
from tests.lims.rows import ALL, as_tests, assert_as_file, changed, clock, connect, pull, samples
from tests.refusals import refused

SECRET = PASSWORD.split(",")[1][:16]
SERVERS = pytest.mark.parametrize("lims", ["postgresql", "mariadb"], indirect=True)


@pytest.mark.parametrize("shape", [lambda table: table, as_tests], ids=["samples", "tests"])
def test_pulls_give_the_record_of_a_file_with_late_results_and_corrections(
    workspace, lims, shape, monkeypatch
):
    monkeypatch.setattr(answer, "CELLS_A_BATCH", shape(samples()).size // 2)
    lims.fill(shape(table := samples()))
    connect(
        workspace, lims.url, f"{ALL} WHERE sample_id LIKE 'A-%' OR sample_id = ':x';", changed="CHANGED_AT"
    )
    assert len(pull(workspace).report.loads) == 2
    assert_as_file(workspace, shape(table))
    assert pull(workspace).rows_read == 0

    # The late result has the very time of the newest change that was seen.
    changed(table, 55, "Strength 28 d", 51.1, table["changed_at"].max())
    lims.fill(shape(changed(table, 7, "SO3", 3.21, "2026-05-28 09:00")))
    pulled = pull(workspace)
    assert (pulled.report.new_values, pulled.report.corrections, pulled.report.questions) == (1, 1, [])
    assert pulled.rows_read < pulled.rows / 10
    assert_as_file(workspace, shape(table))


def test_the_preview_of_a_long_answer_has_whole_samples(workspace, lims, monkeypatch):
    monkeypatch.setattr(connecting, "_ROWS_TRIED", 200)
    lims.fill(as_tests(samples(300)))
    trial, table = connect(workspace, lims.url, changed="changed_at")
    assert (trial.rows, len(trial.answer), table.values["compressive_28d_mpa"].count()) == (1195, 16, 4)


def test_without_a_time_of_change_any_change_is_found_and_nothing_new_reads_no_row(workspace, lims):
    lims.fill(table := as_tests(samples()).drop(columns="changed_at"))
    connect(workspace, lims.url)
    pull(workspace)
    assert pull(workspace).rows_read == 0
    table.loc[[0, 1], "result"] = table.loc[[1, 0], "result"].to_numpy()
    lims.fill(table)
    assert pull(workspace).report.corrections == 2


@SERVERS
@pytest.mark.parametrize("shape", [lambda table: table, as_tests], ids=["samples", "tests"])
def test_a_dropped_connection_stores_nothing_is_retried_and_raises_an_alert(workspace, lims, shape):
    def alerts():
        check_alarms(workspace, "lab", clock())
        return [each for each in list_alerts(workspace, get_site(workspace, "lab")) if each.kind == "lims"]

    lims.fill(table := shape(samples(400)))
    with closing(Line(lims.url)) as line:
        connect(workspace, line.url, changed="changed_at")
        line.budget, line.cuts_left = 20_000, 9 + 2
        for _ in range(3):
            assert not alerts()
            with refused("lims.connection_lost") as caught:
                pull(workspace)
        assert stored(workspace).empty
        assert "lims.connection_lost" in alerts()[0].sentence.codes()
        shown = [traceback.format_exception(caught.value), alerts(), list_changes(workspace, 99)]
        assert SECRET not in repr(shown)
        assert pull(workspace).report.new_samples == 400
    assert [each.state for each in alerts()] == ["ended"]
    assert_as_file(workspace, table)


def test_a_database_that_is_gone_for_a_while_loses_nothing(workspace, sqlite, tmp_path):
    sqlite.fill(samples())
    connect(workspace, sqlite.url, changed="changed_at")
    file = next(tmp_path.glob("*.db"))
    away = file.rename(tmp_path / "away")
    with refused("lims.unreachable"):
        pull(workspace)
    assert not file.exists()
    away.rename(file)
    assert pull(workspace).report.new_samples == 60


@SERVERS
def test_a_server_that_falls_silent_times_out(workspace, lims):
    lims.fill(samples(400))
    with closing(Line(lims.url)) as line:
        line.budget, line.cuts_left, line.silent = 20_000, 1, True
        with refused("lims.timed_out"):
            connect(workspace, line.url, timeout_seconds=1)


def test_a_query_that_never_ends_times_out(workspace, sqlite):
    sqlite.fill(samples())
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with refused("lims.timed_out"):
        connect(workspace, sqlite.url, endless, timeout_seconds=1)


def test_the_database_itself_refuses_to_write(workspace, lims):
    lims.fill(samples())
    url, password = split_address(lims.url)
    # Past day28's own check of the query, with a login that may write.
    stacked, locking = f"{ALL}; COMMIT; DELETE FROM results", f"{ALL} FOR UPDATE"
    for statement in ("DELETE FROM results", "DROP TABLE results", stacked, locking):
        source = Source(url=url, password=password, query=ALL)
        with refused("lims.query_failed"):
            visit(source, workspace.root, lambda session, sql=statement: session._run(sql).all())
    assert lims.run("SELECT count(*) FROM results") == [(60,)]


@SERVERS
def test_a_wrong_password_is_not_quoted(workspace, lims):
    with refused("lims.unreachable") as caught:
        connect(workspace, lims.url.replace(SECRET, "wrong@" + SECRET))
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    assert not workspace.exists


def test_the_own_database_is_refused_under_any_name(workspace, sqlite, postgres, tmp_path):
    sqlite.fill(samples())
    connect(workspace, sqlite.url)
    (tmp_path / "link.db").symlink_to(workspace.database)
    on_server = Workspace(tmp_path / "fleet", FleetSettings(database_url=(url := postgres.new_database())))
    connect(on_server, sqlite.url, changed="changed_at")
    assert pull(on_server).report.new_samples == 60
    for own in (f"sqlite:///{tmp_path / 'link.db'}", url):
        with refused("lims.own_database"):
            connect(workspace, own, "SELECT * FROM credentials")


def test_sql_server_has_its_driver_and_its_dialect():
    """No server is at hand, so this is all that is tested of it."""
    from day28.validation.sources.databases import database_of

    source = connecting.new_source("mssql://reader:pw@lims/lab", "SELECT TOP 9 [update] FROM dbo.results")
    assert database_of(source.url).engine(source.url, source.password, 5).dialect.driver == "pymssql"
    with refused("lims.writing_word"):
        connecting.new_source(source.url, "SELECT 1 AS one DROP TABLE results")
