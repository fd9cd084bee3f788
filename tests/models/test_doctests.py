import doctest
from importlib import import_module

import pytest

from day28.models.kinds import KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_the_estimators_examples_hold(kind):
    failed, attempted = doctest.testmod(import_module(KINDS[kind].regressor.__module__))
    assert attempted and not failed
