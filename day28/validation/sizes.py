"""The largest file that is read. Each limit is checked before memory is set aside."""

from day28.domain.errors import InputError

MAX_FILE_MB = 100
MAX_UNPACKED_MB = 500
MAX_ROWS = 500_000
MAX_COLUMNS = 500
MAX_CELLS = 10_000_000


def check_size(rows: int, columns: int, table: str = "the table") -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{table} has {count:,} {what}, and the limit is {limit:,}; split or trim it")


def fits(rows: int, columns: int) -> bool:
    return rows <= MAX_ROWS and columns <= MAX_COLUMNS and rows * columns <= MAX_CELLS


def check_unpacked(size: float) -> None:
    if size > MAX_UNPACKED_MB * 2**20:
        raise InputError(f"the file unpacks to more than {MAX_UNPACKED_MB} MB; split it")
