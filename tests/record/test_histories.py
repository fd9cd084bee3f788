"""After each thing that a lab does, the record is the truth, or the difference is in an open question."""

import os

import pytest

from tests.record.lab import Lab

HISTORIES = int(os.environ.get("DAY28_TEST_HISTORIES", "12"))


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_the_record_is_true_or_in_question(workspace, seed):
    Lab(workspace, seed).play(steps=5)
