"""Readings that earlier releases stored, and the digests of the files that they loaded."""

import pytest

from day28.domain.errors import WorkspaceError
from day28.domain.reading import FORMAT, Reading, SeenHeader
from day28.operations.data.lab_files import LabFile
from day28.validation.options import ReadOptions
from tests.refusals import refused

FIRST_RELEASE = {
    "mapping": {"k1": "so3_pct"},
    "dates": "dmy",
    "decimal": None,
    "seen": {"k1": {"column": "so3_pct", "unit": "%"}, "no": {"column": ""}},
    "spellings": {"PO425": "P.O 42.5"},
}
UNVERSIONED = FIRST_RELEASE | {
    "seen": {**FIRST_RELEASE["seen"], "date": {"column": "sampled_at", "written": "once"}},
    "labels": {"sep": "Sep."},
}


@pytest.mark.parametrize("stored", [FIRST_RELEASE, UNVERSIONED])
def test_an_earlier_reading_opens_whole(stored):
    reading = Reading.saved(stored)
    assert reading.seen["k1"] == SeenHeader(column="so3_pct", unit="%") and "" not in reading.columns
    assert {name: reading.stored().get(name) for name in stored} == stored
    assert reading.stored()["version"] == FORMAT and Reading.saved(reading.stored()) == reading


def test_a_file_keeps_the_digest_that_the_first_release_gave_it():
    file = LabFile("lab.csv", "cement", b"K1\n2.5\n", ReadOptions())
    assert (
        file.digest(Reading.saved(FIRST_RELEASE))
        == "e191204b00280f7a3f2ed04d8600aea3bd6de06d57ba9d400f964cbd969bce0d"
    )


def test_a_newer_reading_is_refused():
    with refused("reading.newer_format", WorkspaceError):
        Reading.saved({"version": FORMAT + 1})
