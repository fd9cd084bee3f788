"""Rows sent as CSV: for many, a third of the bytes of JSON, and read a column at a time."""

import csv
from collections import Counter

import pyarrow as pa
import pyarrow.csv as arrow_csv
from fastapi import HTTPException

from day28.domain.messages import Message
from day28.services.errors import FieldError
from day28.services.limits import MOST_FORECAST_ROWS
from day28.validation.sizes import check_size

_LONGEST_HEADER = 100_000


def read_csv(body: bytes) -> pa.Table:
    """Every cell as text, or null where it is empty."""
    lines = max(body.count(b"\n"), body.count(b"\r"))
    if lines > MOST_FORECAST_ROWS + 1:
        raise HTTPException(413)
    try:
        header = b"".join(body[:_LONGEST_HEADER].splitlines()[:1]).decode("utf-8-sig")
        names = next(csv.reader([header]))
        check_size(lines, len(names))
        table = arrow_csv.read_csv(
            pa.py_buffer(body),
            arrow_csv.ReadOptions(use_threads=False),
            arrow_csv.ParseOptions(newlines_in_values=True),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except (pa.ArrowInvalid, UnicodeError, csv.Error) as error:
        raise FieldError((), Message("api_rows.no_csv", error=str(error)[:200])) from None
    if twice := [name for name, count in Counter(table.column_names).items() if count > 1]:
        raise FieldError((), Message("api_rows.column_twice", name=twice[0]))
    if not table.num_rows:
        raise FieldError((), Message("api_rows.no_rows"))
    return table
