"""The rows of a request, checked against the column catalogue and made what a file's rows would be."""

from collections.abc import Collection, Iterable
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import AfterValidator, FailFast, Field, PlainValidator, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from day28.domain.columns import CEMENT_TYPE, SAMPLE_ID, describe, holds, possible_range, usual_names
from day28.domain.early_strengths import early_column, result_age
from day28.domain.errors import InputError
from day28.domain.kinds import KINDS
from day28.domain.messages import Message
from day28.domain.pours import strength_column
from day28.domain.production import DESCRIBING
from day28.domain.requests import Fault, first_fault
from day28.services.errors import FieldError
from day28.storage.sites import Site
from day28.validation.checks import EARLIEST_YEAR, impossible
from day28.validation.texts import spelling_key

Columns = dict[str, Any]
"""A list or an array a column, with None or NaN for what was not measured. `sample_id` is always there."""

_LATEST_YEAR = 2200
_LONGEST_TEXT = 200
_EARLY_AGES = (*range(1, 29), 56)


class RowChecker:
    def __init__(self, site: Site, learned: Collection[str]) -> None:
        self._site = site
        self._learned = learned
        self._zone = site.zone
        self._spellings = site.reading.spellings
        # The catalogue's families take any component or sieve, and so would take a misspelt one.
        self._known = {*learned, *site.own_inputs, *site.reading.columns, *usual_names(site.kind)}
        if KINDS[site.kind].grouping:
            self._known |= {name(age) for name in (early_column, strength_column) for age in _EARLY_AGES}
        fields = {name: _list_of(kind) for name in self._known if (kind := self._type_of(name))}
        self._read = frozenset(fields)
        self._adapter = TypeAdapter(TypedDict("columns", fields, total=False))  # type: ignore[operator]
        self._cement_type = lru_cache(maxsize=1024)(self._spelled)

    def check(self, rows: list[Any]) -> Columns:
        """Results, and whatever else no model reads, are left out."""
        if set(map(type, rows)) != {dict}:
            position = next(place for place, row in enumerate(rows) if not isinstance(row, dict))
            raise FieldError(("samples", position), Message("api_rows.no_object"))
        names = {SAMPLE_ID}.union(*rows)
        for name in names - self._known:
            self._require_record(name, (place for place, row in enumerate(rows) if name in row))
        read = sorted(names & self._read)
        # One pass over the rows is quicker than one for each column.
        cells = list(chain.from_iterable(map(row.get, read) for row in rows))
        return self._validated({name: cells[position :: len(read)] for position, name in enumerate(read)})

    def check_texts(self, table: pa.Table) -> Columns:
        """As `check`, for the cells of a CSV body. Each distinct cell is checked once."""
        for name in sorted(set(table.column_names) - self._known):
            self._require_record(name, [0])
        columns: Columns = {SAMPLE_ID: [None] * table.num_rows}
        for name in sorted(self._read.intersection(table.column_names)):
            cells = table[name].combine_chunks().dictionary_encode(null_encoding="encode")
            codes, distinct = (
                cells.indices.to_numpy(),
                cells.dictionary.to_numpy(zero_copy_only=False).tolist(),
            )
            values = self._validated({name: distinct}, codes)[name]
            columns[name] = as_array(name, self._site, values)[codes]
        return columns

    def _validated(self, columns: Columns, codes: np.ndarray | None = None) -> Columns:
        """With `codes`, the values are the distinct texts of a column, and a number may be one."""
        try:
            return self._adapter.validate_python(columns, strict=None if codes is None else False)
        except ValidationError as error:
            fault = first_fault(error)
            name, position = fault.place[:2]
            row = position if codes is None else int(np.argmax(codes == position))
            raise FieldError(("samples", row, name), self._cause(fault)) from None

    def _require_record(self, name: str, places: Iterable[int]) -> None:
        column = describe(name, self._site.kind) if len(name) <= _LONGEST_TEXT else None
        if column and column.role == "record":
            return
        close = get_close_matches(name[:_LONGEST_TEXT], self._known, 1)
        place, site = ("samples", next(iter(places)), name), self._site.name
        if close:
            raise FieldError(place, Message("api_rows.misspelt_column", site=site, close=close[0]))
        raise FieldError(place, Message("api_rows.unknown_column", site=site, known=sorted(self._learned)))

    def _type_of(self, name: str) -> Any:
        column = describe(name, self._site.kind)
        if column and column.holds == "time":
            return Annotated[str, AfterValidator(self._site_time)]
        if column and column.holds == "text":
            return Annotated[str, PlainValidator(self._type_name if name == CEMENT_TYPE else _text)]
        early = not column and result_age(name)
        if not (self._site.is_input(name) or early or name in DESCRIBING):
            return None
        low, high = possible_range(self._site.target.column if early else name, self._site.kind)
        return Annotated[float, Field(strict=True, allow_inf_nan=False, ge=low, le=high)]

    def _site_time(self, text: str) -> datetime:
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            raise InputError("api_rows.no_date") from None
        if not EARLIEST_YEAR <= time.year <= _LATEST_YEAR:
            raise InputError("api_rows.impossible_year", year=time.year)
        return time.astimezone(self._zone).replace(tzinfo=None) if time.tzinfo else time

    def _type_name(self, value: Any) -> str | None:
        return (text := _text(value)) and self._cement_type(text)

    def _spelled(self, text: str) -> str:
        return self._spellings.get(spelling_key(text), text)

    def _cause(self, fault: Fault) -> Message:
        column = describe(str(fault.place[0]), self._site.kind)
        if fault.type == "value_error":
            return fault.cause
        if column and column.possible and fault.type in ("greater_than_equal", "less_than_equal"):
            return Message(
                "api_rows.impossible", cause=impossible(column, self._site.kind, float(fault.given))
            )
        return Message("api_rows.unusable", cause=fault.cause)


def as_array(name: str, site: Site, values: Any) -> np.ndarray:
    if (held := holds(name, site.kind)) == "time":
        return pd.DatetimeIndex(values).to_numpy()
    return np.asarray(values, object if held == "text" else float)


def _list_of(kind: Any) -> Any:
    return Annotated[list[kind | None], FailFast()]


def _text(value: Any) -> str | None:
    """A mill or an id may come as a number."""
    if type(value) is float:
        return f"{value:.15g}"
    if type(value) not in (str, int) or len(text := str(value)) > _LONGEST_TEXT:
        raise InputError("api_rows.no_text", most=_LONGEST_TEXT)
    return text.strip() or None


def with_zone(site: Site, time: datetime | None) -> datetime | None:
    """A time on the site's clocks, for an answer: in JSON, a time states its offset."""
    return time and datetime.combine(time.date(), time.time(), site.zone)
