"""Looks through an xlsx file for what calamine does not report: percent formats and formulas.

The sheets' XML is searched, not parsed, since parsing it again would take several times as long as reading.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Collection, Iterator
from functools import lru_cache
from xml.etree import ElementTree

from day28.validation import sizes
from day28.validation.marks import Marks, Position, shows_percent

WORKBOOK = "xl/workbook.xml"
_PIECE = 2**20
# Empty rows are dropped as they are unpacked, so they cost time but no memory.
_EMPTY_ROWS_ALLOWANCE = 10
_PREFIX = re.compile(rb"<(\w+):worksheet\b")
_DIMENSION = re.compile(rb'<dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_BEYOND_Z = re.compile(rb'<c r="([A-Z]{2,3})(\d+)"[^>/]*>')
_REFERENCE = re.compile(rb' r="([A-Z]+)(\d+)"')
# The end of a formula, which is an empty tag where it is shared, and then no value or a zero.
# A broken formula has no value either, but #DIV/0! and #VALUE! usually just wait for their inputs.
_NO_VALUE = rb"\s*(?:<v\s*/>|<v>(?:#REF!|#NAME\?)?</v>)?\s*</c>"
_ZERO = rb"\s*<v>0</v>"
_FORMULA = rb"<f(?:>[^<]*</f>| [^>]*/>| [^>]*>[^<]*</f>)"


def prepare(archive: zipfile.ZipFile, names: Collection[str]) -> tuple[bytes | None, dict[str, Marks]]:
    """The workbook without its runs of empty rows, if it has any, and the marks of the named sheets."""
    sizes.check_unpacked(sum(each.file_size for each in archive.infolist()) / _EMPTY_ROWS_ALLOWANCE)
    parts = _sheet_parts(archive)
    others = [each for each in archive.namelist() if each not in parts and each.endswith((".xml", ".rels"))]
    unpacked = sum(archive.getinfo(each).file_size for each in others)
    sizes.check_unpacked(unpacked)
    styles = _percent_styles(archive)
    awaits_calculation = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(WORKBOOK)))
    marks, chosen = {}, {part: name for part, name in parts.items() if name in names}
    untrimmed = unpacked + sum(archive.getinfo(part).file_size for part in chosen)
    for part, name in chosen.items():
        search = _Search(styles, awaits_calculation)
        for piece in _within_limits(archive, part, name):
            sizes.check_unpacked(unpacked := unpacked + len(piece))
            search.through(piece)
        marks[name] = search.marks()
    if unpacked == untrimmed:
        return None, marks
    with zipfile.ZipFile(content := io.BytesIO(), "w") as trimmed:
        for each in others:
            trimmed.writestr(each, archive.read(each))
        for part, name in chosen.items():
            trimmed.writestr(part, b"".join(_within_limits(archive, part, name)))
    return content.getvalue(), marks


def sheets_shown(archive: zipfile.ZipFile) -> dict[str, bool]:
    """For each sheet's name, whether it is visible."""
    sheets = _xml(archive, WORKBOOK).iterfind(".//{*}sheet")
    return {sheet.get("name", ""): sheet.get("state", "visible") == "visible" for sheet in sheets}


def _xml(archive: zipfile.ZipFile, part: str) -> ElementTree.Element:
    if part not in archive.namelist():
        return ElementTree.Element("absent")
    sizes.check_unpacked(archive.getinfo(part).file_size)
    return ElementTree.fromstring(archive.read(part))


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """For each sheet's file in the archive, the sheet's name."""
    targets = {
        link.get("Id"): posixpath.join("/xl", link.get("Target", "")).lstrip("/").replace("xl/xl/", "xl/")
        for link in _xml(archive, "xl/_rels/workbook.xml.rels")
    }
    members = {name.lower(): name for name in archive.namelist()}
    return {
        members[targets[value].lower()]: sheet.get("name", "")
        for sheet in _xml(archive, WORKBOOK).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _percent_styles(archive: zipfile.ZipFile) -> list[int]:
    styles = _xml(archive, "xl/styles.xml")
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    formats = [each.get("numFmtId", "0") for each in styles.iterfind("{*}cellXfs/*")]
    return [at for at, each in enumerate(formats) if shows_percent(int(each), codes.get(each, ""))]


def _pieces(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that end between rows, and with no prefix on the names of its tags."""
    with archive.open(part) as xml:
        rest = xml.read(_PIECE)
        prefix = _PREFIX.search(rest)
        while rest:
            more = xml.read(_PIECE)
            if prefix:
                rest = rest.replace(b"<%s:" % prefix[1], b"<").replace(b"</%s:" % prefix[1], b"</")
            end = max(rest.rfind(b"<row "), rest.rfind(b"<row>"), 0) if more else len(rest)
            yield rest[:end]
            rest = rest[end:] + more
            sizes.check_unpacked(len(rest))


def _within_limits(archive: zipfile.ZipFile, part: str, name: str) -> Iterator[bytes]:
    """calamine sets memory aside for a sheet's whole rectangle, which one stray cell can make vast."""
    with archive.open(part) as xml:
        rows, columns = _extent(_DIMENSION.findall(xml.read(4096)))
    if rows * columns > 1 and sizes.fits(rows, columns):
        yield from _pieces(archive, part)
        return
    # Formatting and formulas that show nothing can stretch the stated extent.
    value = re.compile(
        rb"<v>(?<!t=\"s\"><v>)[^<]|<v>(?!(?:%s)<)\d|<t(?: [^>/]*)?>[^<]" % _empty_texts(archive)
    )
    rows = columns = 0
    for piece in _pieces(archive, part):
        head, body, tail = _split(piece)
        last_row = body[max(body.rfind(b"<row"), 0) :]
        if not value.search(last_row):
            filled = body.split(b"<row") if value.search(body) else []
            body = b"".join(b"<row" + row for row in filled if value.search(row))
            last_row = body[max(body.rfind(b"<row"), 0) :]
        corners = _FILLED_CELL.findall(last_row) + _BEYOND_Z.findall(body)
        rows, columns = map(max, (rows, columns), _extent(corners))
        sizes.check_size(rows, columns, name)
        yield _DIMENSION.sub(b'<dimension ref="A1"', head, count=1) + body + tail


def _split(piece: bytes) -> tuple[bytes, bytes, bytes]:
    """What stands before the rows, the rows, and what follows them."""
    body, end, tail = piece.partition(b"</sheetData>")
    first = re.search(rb"<row[ >]", body)
    start = first.start() if first else len(body)
    return body[:start], body[start:], end + tail


def _empty_texts(archive: zipfile.ZipFile) -> bytes:
    """A pattern for the numbers of the shared strings that are empty."""
    texts = _xml(archive, "xl/sharedStrings.xml")
    return b"|".join(b"%d" % at for at, text in enumerate(texts) if not "".join(text.itertext()).strip())


def _extent(corners: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    columns = max(map(_column_number, {letters for letters, _ in corners}), default=0)
    return max((int(row) for _, row in corners), default=0), columns


@lru_cache(maxsize=1024)
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


class _Search:
    """Gathers one sheet's marks, piece by piece."""

    def __init__(self, percent_styles: list[int], awaits_calculation: bool) -> None:
        numbers = b"|".join(b"%d" % style for style in percent_styles)
        self._percent = re.compile(rb' s="(?:%s)"[^>/]*>' % numbers) if percent_styles else None
        self._found = Marks()
        # Some libraries write 0 for every formula, and ask the spreadsheet to calculate on opening.
        self._zeros: list[Position] | None = [] if awaits_calculation else None

    def through(self, piece: bytes) -> None:
        if self._percent:
            self._found.shares += _cells_at(self._percent, piece)
        if b"<f" not in piece:
            return
        self._found.uncomputed += _cells_at(re.compile(_FORMULA + _NO_VALUE), piece, unless=b't="str"')
        if self._zeros is not None and re.search(_FORMULA + rb"\s*<v>(?!0?<)", piece):
            self._zeros = None
        if self._zeros is not None:
            self._zeros += _cells_at(re.compile(_FORMULA + _ZERO), piece)

    def marks(self) -> Marks:
        return Marks(self._found.shares, self._found.uncomputed + (self._zeros or []))


def _cells_at(pattern: re.Pattern[bytes], piece: bytes, unless: bytes = b"") -> Iterator[Position]:
    """The cells in which a pattern is found, but for those whose tag has the attribute `unless`."""
    for match in pattern.finditer(piece):
        start = piece.rfind(b"<c ", 0, match.start() + 1)
        cell = _REFERENCE.search(piece, start, match.end())
        if cell and not (unless and unless in piece[start : match.start()]):
            yield int(cell[2]) - 1, _column_number(cell[1]) - 1
