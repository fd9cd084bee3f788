import os
import stat

import pytest

from day28.domain.errors import InputError, WorkspaceError
from day28.domain.messages import Message
from day28.storage import settings_sources
from day28.storage.fleet_settings import FleetSettings
from day28.storage.settings_sources import load_settings, save_settings
from day28.storage.workspace import Workspace
from tests.refusals import refused

URL = "postgresql://lab:hunter%2F2@127.0.0.1/day28"


def test_variables_override_the_file(tmp_path):
    (tmp_path / "day28.toml").write_text(f'database_url = "{URL}"\nkeep_days = 10\n', encoding="utf-8-sig")
    environment = {
        "DAY28_KEEP_DAYS": "20",
        "DAY28_REDIS_URL": "",
        "DAY28_API_TOKEN": "x",
        "DAY28_WORKSPACE": "x",
    }
    os.environ.update(environment, DAY28_DATABASE_URL="")
    assert load_settings(tmp_path, variables=True) == FleetSettings(database_url=URL, keep_days=20)
    assert load_settings(tmp_path, variables=False).keep_days == 10
    assert load_settings(tmp_path, True, {"keep_days": "5", "database_url": ""}).model_dump(
        exclude_defaults=True
    ) == {"database_url": URL, "keep_days": 5}


def misspelt(name, close):
    return {"cause": Message("setting_values.misspelt", name=name, close=close)}


@pytest.mark.parametrize(
    ("file", "environment", "code", "params"),
    [
        (f'databse_url = "{URL}"', {}, "fields.at", misspelt("databse_url", "database_url")),
        ("", {"DAY28_DATABSE_URL": URL}, "setting_values.misspelt", {"field": "DAY28_DATABSE_URL"}),
        ("", {"DAY28_REDIS": "redis://:hunter@127.0.0.1"}, "fields.at", misspelt("redis", "redis_url")),
        (f'[database]\nurl = "{URL}"', {}, "fields.at", misspelt("database", "database_url")),
        (f"database_url = {URL}", {}, "fleet_settings.unreadable", {}),
        ('database_url = "mysql://lab:hunter@127.0.0.1/day28"', {}, "fleet_settings.write_as_url", {}),
        ('database_url = "postgresql://lab:hunter@2@127.0.0.1/day28"', {}, "fleet_settings.write_as_url", {}),
        ('redis_url = "redis://:hunter@127.0.0.1"', {}, "fleet_settings.needs_others", {"name": "redis_url"}),
        (
            'bucket_url = "s3://m"',
            {},
            "fleet_settings.needs_others",
            {"others": ("bucket_key", "bucket_secret")},
        ),
        ('dask_address = "tcp://127.0.0.1:8786"', {}, "fleet_settings.dask_needs_prefect", {}),
        ("keep_days = 0", {}, "fleet_settings.write_days", {}),
        (
            "keep_days = 9",
            {"DAY28_KEEP_DAYS": "x"},
            "fleet_settings.write_days",
            {"origin": "DAY28_KEEP_DAYS"},
        ),
        # A blank variable must not put the embedded database in the place of the file's.
        (
            f'database_url = "{URL}"',
            {"DAY28_DATABASE_URL": " ", "DAY28_KEEP_DAYS": "9"},
            "fleet_settings.write_as_url",
            {"origin": "DAY28_DATABASE_URL"},
        ),
    ],
)
def test_a_mistake_is_refused_without_repeating_a_password(tmp_path, file, environment, code, params):
    (tmp_path / "day28.toml").write_text(file)
    os.environ.update(environment)
    with refused(code, InputError, **params) as raised:
        load_settings(tmp_path, variables=True)
    assert "hunter" not in str(raised.value)


def test_secrets_are_never_shown():
    secrets = {
        "bucket_secret": "hunter3",
        "prefect_auth": "lab:hunter4",
        "redis_url": "redis://:hunter5@127.0.0.1",
    }
    settings = FleetSettings(database_url=f"{URL}?sslpassword=hunter6&sslmode=require", **secrets)
    assert "hunter" not in repr(settings)
    assert settings.shown()["database_url"].startswith("postgresql://lab:***@127.0.0.1/day28")
    assert settings.reason(ValueError("hunter/2 hunter3 hunter5\nmore")) == "*** *** ***"


def test_saved_settings_load_back_and_are_private(tmp_path):
    save_settings(tmp_path, {"database_url": URL})
    save_settings(tmp_path, {"keep_days": "5", "bucket_secret": 'ü"\\'})
    assert load_settings(tmp_path, variables=False) == FleetSettings(
        database_url=URL, keep_days=5, bucket_secret='ü"\\'
    )
    assert os.name == "nt" or stat.S_IMODE((tmp_path / "day28.toml").stat().st_mode) == 0o600


def test_variables_do_not_reach_a_scratch_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("DAY28_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("DAY28_DATABASE_URL", URL)
    assert Workspace(tmp_path).settings.database_url == URL
    assert Workspace(tmp_path / "cache" / "replay").settings == FleetSettings()


def test_a_missing_package_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(settings_sources, "find_spec", lambda _name: None)
    with refused("fleet_settings.needs_packages", WorkspaceError, name="database_url"):
        load_settings(tmp_path, False, {"database_url": URL})
