"""What the system of record promises, on both databases."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pandas as pd
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from filelock import Timeout

from day28.domain.errors import WorkspaceError
from day28.operations.data.export import table_of
from day28.operations.locks import site_lock
from day28.storage import loads
from day28.storage.errors import UnavailableError
from day28.storage.fleet_settings import FleetSettings
from day28.storage.schema import metadata
from day28.storage.sites import all_sites, get_site
from day28.storage.workspace import Workspace
from tests.plants import plant, save
from tests.refusals import refused


def another_machine(workspace):
    """With a server's database, it shares no folder."""
    folder = uuid4().hex if workspace.settings.database_url else workspace.root.name
    return Workspace(workspace.root.with_name(folder), workspace.settings)


def test_the_migrations_make_the_schema_that_the_code_expects(on_either):
    with on_either.write() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        # Alembic's comparison passes over an index's kind and condition.
        kind = connection.dialect.name
        listing = {
            "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'index' ORDER BY 1",
            "postgresql": "SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1",
        }[kind]
        migrated = connection.exec_driver_sql(listing).all()
        metadata.drop_all(connection)
        metadata.create_all(connection)
        assert migrated == connection.exec_driver_sql(listing).all()


def test_a_newer_workspace_is_refused(on_either):
    with on_either.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with refused("workspace.newer_format", WorkspaceError):
        all_sites(another_machine(on_either))


def test_loads_at_once_into_a_new_workspace_store_each_result_once(on_either):
    samples, together = plant(40), threading.Barrier(3)

    def load(site):
        together.wait()
        save(another_machine(on_either), samples, 39, site)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(load, ["north", "north", "south"]))
    north, south = (table_of(on_either, site, "samples") for site in all_sites(on_either))
    assert len(north) == len(samples)
    pd.testing.assert_frame_equal(north.reset_index(drop=True), south.reset_index(drop=True))
    with on_either.read() as connection:
        assert len(loads.all_loads(connection, get_site(on_either, "north"))) == 1


def test_a_reader_sees_one_moment(on_either):
    site = save(on_either, plant(40), 30)
    with on_either.read() as connection:
        before = loads.count_samples(connection, site)
        save(on_either, plant(40), 39)
        assert loads.count_samples(connection, site) == before


def test_a_sites_lock_keeps_others_out_and_lets_its_holder_in(on_either):
    def is_free(name):
        try:
            with site_lock(another_machine(on_either), name).acquire(timeout=0.05):
                return True
        except Timeout:
            return False

    with ThreadPoolExecutor(1) as other:
        with site_lock(on_either, "North"):
            with site_lock(on_either, "north"):
                assert other.submit(is_free, "south").result()
            assert not other.submit(is_free, "north").result()
        assert other.submit(is_free, "north").result()


def test_awkward_text_and_numbers_come_back_alike_from_both(postgres, workspace, tmp_path):
    samples = plant(30)
    remark = "".join(random.Random(1).choices("水泥abcdefé%'\\:", k=8000)) + "."
    samples = samples.assign(mill=[remark, "a\0b", *["100% 'A'"] * (len(samples) - 2)])
    samples.loc[3, "so3_pct"] = 285
    served = Workspace(tmp_path / "served", FleetSettings(database_url=postgres.new_database()))
    for what in ("samples", "quarantine"):
        tables = [table_of(place, save(place, samples, 29), what) for place in (workspace, served)]
        assert len(tables[0])
        pd.testing.assert_frame_equal(*tables)


def test_a_restart_of_the_server_loses_nothing_and_ends_the_runs_that_lost_their_lock(postgres, tmp_path):
    workspace, samples = Workspace(tmp_path, FleetSettings(database_url=postgres.new_database())), plant(40)
    site = save(workspace, samples, 30)
    acknowledged = table_of(workspace, site, "samples")

    with site_lock(workspace, site.name):
        with refused("workspace.database_down", UnavailableError), workspace.write() as connection:
            loads.add_samples(connection, site, 5)
            postgres.crash()
        try:
            with refused("workspace.database_down", UnavailableError) as raised:
                all_sites(workspace)
        finally:
            postgres.start()
        assert "day28:***@" in raised.value.message.params["where"]
        assert "s3cret" not in str(raised.value)
        with refused("workspace.restarted", WorkspaceError):
            save(workspace, samples, 39)

    pd.testing.assert_frame_equal(table_of(workspace, site, "samples"), acknowledged)
    assert len(table_of(workspace, save(workspace, samples, 39), "samples")) == len(samples)
