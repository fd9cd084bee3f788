"""Lab files made up for the tests of reading and storing."""

import csv
import io
from datetime import UTC, datetime

from openpyxl import Workbook

from day28.domain.reading import Reading
from day28.operations.data.export import table_of
from day28.operations.data.ingest import ReadOptions, ingest, read_contents
from day28.storage.sites import get_site
from day28.validation.doubts import UnsettledError
from day28.validation.reader import Context, read_table

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)


def csv_of(rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def xlsx_of(sheets, merged=()):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _bytes(content):
    if isinstance(content, list):
        return csv_of(content)
    return content.encode() if isinstance(content, str) else content


def _cement_if_asked(attempt, options):
    """Made-up files often hold only strengths. Pass kind=None to have the question."""
    try:
        return attempt(ReadOptions(**options))
    except UnsettledError as error:
        if error.option != "kind" or "kind" in options:
            raise
        return attempt(ReadOptions(**options, kind="cement"))


def read(content, **options):
    """Text, bytes or rows as a new site would read them."""
    context = Context(None, Reading(), "UTC")
    return _cement_if_asked(lambda said: read_table("lab", _bytes(content), said, context), options)


def load(workspace, content, name="lab.csv", site="lab", now=NOW, **options):
    contents = [(name, _bytes(content))]
    files = _cement_if_asked(lambda said: read_contents(workspace, site, contents, said), options)
    return ingest(workspace, site, files, now, {"timezone": "UTC"})


def stored(workspace, site="lab"):
    return table_of(workspace, get_site(workspace, site), "samples")
