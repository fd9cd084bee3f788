import numpy as np
import pytest

from day28.domain.errors import InputError
from day28.models.swarm import Range, minimise, minimise_in_batches, swarm_size
from tests.refusals import refused


def test_finds_the_global_optimum_among_local_ones():
    def rastrigin(settings):
        point = np.array([settings["x"] - 1.3, settings["y"] + 2.1])
        return (point**2 + 2 * (1 - np.cos(2 * np.pi * point))).sum()

    found = minimise(rastrigin, {"x": Range(-5, 5), "y": Range(-5, 5)}, 20, 50)
    assert found.settings == pytest.approx({"x": 1.3, "y": -2.1}, abs=0.02)
    assert found.progress == sorted(found.progress, reverse=True)
    assert found.loss == rastrigin(found.settings)


def test_keeps_to_logarithmic_and_whole_ranges():
    tried = []

    def loss(settings):
        tried.append(settings)
        return np.log(settings["rate"] / 0.002) ** 2 + (settings["depth"] - 9) ** 2

    found = minimise(loss, {"rate": Range(1e-4, 1, log=True), "depth": Range(2, 6, whole=True)}, 10, 30)
    assert found.settings == {"rate": pytest.approx(0.002, rel=0.05), "depth": 6}
    assert {settings["depth"] for settings in tried} <= {2, 3, 4, 5, 6}


def test_tries_no_settings_twice_and_passes_over_failures():
    tried = []

    def loss(settings):
        tried.append(settings["n"])
        return np.nan if settings["n"] == 1 else settings["n"]

    assert minimise(loss, {"n": Range(1, 4, whole=True)}, 8, 10).settings == {"n": 2}
    assert len(tried) == len(set(tried))


def test_the_seed_decides_the_search():
    def search(seed):
        return minimise(lambda settings: settings["x"] ** 2, {"x": Range(-1, 1)}, 3, 2, seed)

    assert search(1) == search(1) != search(2)


def test_sizes():
    assert (swarm_size("paper"), swarm_size("2x1")) == ((20, 50), (2, 1))
    with refused("models.unknown_swarm", InputError, swarm="0x5"):
        swarm_size("0x5")


def test_trials_that_give_up_above_their_mark_leave_the_search_as_it_was():
    space = {"x": Range(-5, 5), "y": Range(-5, 5)}

    def loss(settings):
        return (settings["x"] - 1) ** 2 + settings["y"] ** 2

    def giving_up(trials):
        return [loss(settings) if loss(settings) < mark else 1e9 for settings, mark in trials]

    assert minimise_in_batches(giving_up, space, 8, 20) == minimise(loss, space, 8, 20)
