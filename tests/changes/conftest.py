import shutil

import pytest

from day28.operations.training.train import train
from day28.storage.workspace import Workspace
from tests.plants import day, plant, save
from tests.working import forecast_and_settle


@pytest.fixture(scope="session")
def _trained(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("changes") / "workspace")
    save(workspace, plant(70), 60)
    for _ in range(2):
        train(workspace, "plant", day(60), only=["auto"])
    forecast_and_settle(workspace, "plant", day(60))
    workspace.close()
    return workspace


@pytest.fixture
def copy_of_trained(_trained, tmp_path):
    """Makes copies of a simulated plant with two models, which owes no work."""
    return lambda name="copy": Workspace(shutil.copytree(_trained.root, tmp_path / name))


@pytest.fixture
def trained(copy_of_trained):
    return copy_of_trained()
