"""Feast on PostgreSQL and Redis gives what it gives on files."""

import pandas as pd
import pytest
import redis

from day28.features.store import SiteFeatures
from day28.storage.errors import UnavailableError
from day28.storage.workspace import Workspace
from tests.plants import day, plant, save, save_corrections
from tests.refusals import refused

EARLY = "compressive_3d_mpa"


@pytest.fixture
def samples():
    return plant(50).dropna(subset=[EARLY]).reset_index(drop=True)


def test_both_stores_match_the_embedded_ones_through_a_new_column_and_corrections(fleet, workspace, samples):
    corrected = samples.assign(**{EARLY: samples[EARLY] + 0.1})
    # The last correction bears the same time as the row before it.
    for table, number in [(samples.drop(columns="so3_pct"), 40), (samples, 41), (corrected, 41)]:
        served, embedded = (
            SiteFeatures(place, save_corrections(place, table, number)) for place in (fleet, workspace)
        )
        for time in (day(20), day(number)):
            expected = embedded.as_of(time)
            pd.testing.assert_frame_equal(served.as_of(time), expected, check_exact=True)
        pd.testing.assert_frame_equal(served.online(expected.index.tolist()), expected, check_exact=True)
    assert expected.iloc[0][EARLY] == pytest.approx(corrected.at[0, EARLY])
    assert not list((fleet.root / "features").rglob("*.*"))


def test_what_either_server_loses_is_rebuilt(fleet, samples):
    site = save(fleet, samples, 40)
    features = SiteFeatures(fleet, site)
    expected = features.as_of(day(40))
    keys, server = expected.index.tolist(), redis.Redis.from_url(fleet.settings.redis_url)

    server.delete(*(key for key in server.scan_iter() if not key.startswith(b"day28:")))
    pd.testing.assert_frame_equal(features.online(keys), expected)
    with fleet.write() as connection:
        connection.exec_driver_sql(f"DROP SCHEMA feast_site_{site.id} CASCADE")
    pd.testing.assert_frame_equal(SiteFeatures(fleet, site).as_of(day(40)), expected)


def test_a_redis_that_was_set_back_serves_no_old_values(fleet, samples):
    keys = SiteFeatures(fleet, save(fleet, samples, 40)).as_of(day(40)).index.tolist()
    server = redis.Redis.from_url(fleet.settings.redis_url)
    snapshot = {key: server.dump(key) for key in server.scan_iter()}
    site = save(fleet, samples, 45)
    expected = SiteFeatures(fleet, site).online(keys)
    for key, value in snapshot.items():
        server.restore(key, 0, value, replace=True)
    pd.testing.assert_frame_equal(SiteFeatures(fleet, site).online(keys), expected)


def test_a_refusing_redis_is_named_without_its_password(fleet, samples):
    wrong = f"redis://:not-the-password@{fleet.settings.redis_url.partition('@')[2]}"
    workspace = Workspace(fleet.root, fleet.settings.model_copy(update={"redis_url": wrong}))
    with refused("workspace.feature_server_down", UnavailableError) as raised:
        SiteFeatures(workspace, save(workspace, samples, 30))
    assert raised.value.message.params["where"].startswith("redis://:***@")
    assert "not-the-password" not in str(raised.value)
