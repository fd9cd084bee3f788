import pytest

from day28.validation.sources import session
from tests.fleet.conftest import _needed, postgres  # noqa: F401
from tests.lims.databases import Lims, mariadb_server


@pytest.fixture(scope="session")
def mariadb(tmp_path_factory):
    with _needed(), mariadb_server(tmp_path_factory.mktemp("mariadb")) as new_database:
        yield new_database


@pytest.fixture
def sqlite(tmp_path):
    return Lims(f"sqlite:///{tmp_path / 'lab #1.db'}")


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def lims(request):
    if request.param == "sqlite":
        return request.getfixturevalue("sqlite")
    if request.param == "mariadb":
        return Lims(request.getfixturevalue("mariadb")())
    return Lims(request.getfixturevalue("postgres").new_database())


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(session, "RETRY_AFTER_SECONDS", (0, 0))
