import doctest
from importlib import import_module

import pytest

import day28


@pytest.mark.parametrize("name", ["CementRegressor", "ConcreteRegressor", "PourRegressor"])
def test_the_estimators_examples_hold(name):
    failed, attempted = doctest.testmod(import_module(getattr(day28, name).__module__))
    assert attempted and not failed
