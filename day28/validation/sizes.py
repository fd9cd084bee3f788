"""The largest file that is read. Each limit is checked before memory is set aside."""

from day28.domain.errors import InputError

MAX_FILE_MB = 100
MAX_UNPACKED_MB = 500
MAX_ROWS = 500_000
MAX_COLUMNS = 500
MAX_CELLS = 10_000_000


def check_size(rows: int, columns: int, sheet: str | None = None) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError("lab_files.table_too_large", sheet=sheet, count=count, what=what, limit=limit)


def fits(rows: int, columns: int) -> bool:
    return rows <= MAX_ROWS and columns <= MAX_COLUMNS and rows * columns <= MAX_CELLS


def check_unpacked(size: float) -> None:
    if size > MAX_UNPACKED_MB * 2**20:
        raise InputError("lab_files.unpacks_too_large", megabytes=MAX_UNPACKED_MB)
