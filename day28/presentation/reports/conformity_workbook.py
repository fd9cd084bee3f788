"""Conformity as a workbook. Beside each figure stands a formula that redoes it from the results."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from day28.decisions.conformity.findings import state_name
from day28.decisions.conformity.report import Conformity, ProductConformity
from day28.domain.messages import Message, Text
from day28.domain.standards.arithmetic import TOLERANCE
from day28.domain.standards.rules import Step
from day28.domain.standards.verdicts import Measured, Verdict, status_name
from day28.presentation.reports.conformity_units import in_units
from day28.presentation.site_voice import units_of_voice
from day28.presentation.voice import PLAIN, Voice
from day28.storage.sites import Site

# Each sheet's headings, with their widths.
_SHEETS = {
    "Summary": {"Product": 24, "Verdict": 19, "Against": 28, "Finding": 12, "What": 110},
    "Verdicts": {
        "Product": 24, "Standard": 17, "Rule": 56, "Results": 8, "Verdict": 19, "Redone": 17, "Why": 60,
        "Source of the limit": 72,
    },
    "Left out": {
        "Product": 24, "State": 15, "Sample": 22, "Date": 12, "Property": 30, "Value": 12, "Why": 80,
    },
    "Arithmetic": {"Product": 24, "Rule": 56, "Step": 58, "Value": 12, "Redone": 12},
    "Uniformity": {
        "Product": 24, "Property": 30, "Results": 8, "Mean, MPa": 12, "Standard deviation, MPa": 24,
        "Variation, %": 13, "Mean of the latest 5, MPa": 25,
    },
    "Months": {
        "Product": 24, "Month": 10, "Results": 8, "Mean, MPa": 12, "Standard deviation, MPa": 24,
        "Lowest, MPa": 13, "Highest, MPa": 13,
    },
    "Results": {"Product": 24, "Property": 56, "Sample": 22, "Date": 19, "Value": 10},
}  # fmt: skip
_FIRST_ROW = 4


class _Formula(str):
    """The only text that a spreadsheet may compute."""


@dataclass(frozen=True)
class _Cells:
    """A run of values on the Results sheet. In a step's formula, {results[1:-1]} is a part of it."""

    rows: range

    def __getitem__(self, part: str) -> "_Cells":
        return _Cells(self.rows[slice(*(int(end) if end else None for end in part.split(":")))])

    def __str__(self) -> str:
        return f"Results!$E${self.rows[0]}:$E${self.rows[-1]}"


def conformity_workbook(site: Site, conformity: Conformity, voice: Voice = PLAIN) -> bytes:
    sheets: dict[str, list[Sequence[Any]]] = {name: [] for name in _SHEETS}
    scatter, conformity = conformity.testing_scatter, in_units(conformity, units_of_voice(voice, site.kind))
    for product in conformity.products:
        _summarise(sheets, site, product)
        cells = {
            column: _add_results(sheets["Results"], product.name, site.label(column), measured)
            for column, measured in product.measured.items()
        }
        for each in conformity.verdicts_of(product.product):
            redone = None
            if each.steps:
                own = each.judged and _add_results(sheets["Results"], product.name, each.title, each.judged)
                steps = (each.title, each.steps, own or cells[each.column])
                redone = _redone(each, _add_steps(sheets["Arithmetic"], product.name, *steps), voice)
            named = (product.name, each.standard, each.title, each.results)
            sheets["Verdicts"].append(
                (*named, status_name(each.status), redone, each.reason, each.limit_source)
            )
        if margin := product.margin:
            title = Message("conformity.margin_title", basis=margin.basis)
            own = margin.judged and _add_results(sheets["Results"], product.name, title, margin.judged)
            _add_steps(
                sheets["Arithmetic"], product.name, title, margin.steps, own or cells[site.target.column]
            )
        sheets["Uniformity"] += [
            (product.name, site.label(row.column), *astuple(row)[1:]) for row in product.uniformity
        ]
        sheets["Months"] += [(product.name, *astuple(row)) for row in product.months]
    if scatter:
        sheets["Summary"].append((None, None, None, "Note", scatter))

    title = Message(
        "conformity.workbook_title",
        site=site.name,
        period=conformity.period,
        undated=conformity.undated_left_out,
        simulated=site.settings.simulated,
    )
    return _saved(title, sheets, voice)


def is_conformity_workbook(path: Path) -> bool:
    """Whether a file has the sheet of verdicts that day28 writes, and no sheet of anybody else's."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = book.get_sheet_by_name("Verdicts", load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, nrows=_FIRST_ROW - 1)
            return set(book.sheet_names) <= set(_SHEETS) and any("Redone" in row for row in rows)
    except (CalamineError, OSError):
        return False


def _summarise(sheets: dict[str, list[Sequence[Any]]], site: Site, product: ProductConformity) -> None:
    findings = {"Fails": product.failures, "Not judged": product.not_judged, "Note": product.notes}
    sheets["Summary"].append((product.name, status_name(product.status), product.basis))
    sheets["Summary"] += [
        (None, None, None, kind, line) for kind, lines in findings.items() for line in lines
    ]
    sheets["Left out"] += [
        (
            product.name,
            state_name(one.state),
            one.sample,
            one.date,
            one.column and site.label(one.column),
            one.value,
            one.reason,
        )
        for one in (*product.left_out, *product.withdrawn)
    ]


def _add_results(
    rows: list[Sequence[Any]], product: Text, title: Text, measured: Measured
) -> dict[str, _Cells]:
    start, before = _FIRST_ROW + len(rows), len(measured.earlier)
    rows += [(product, title, "before the period", None, value) for value in measured.earlier]
    rows += [
        (product, title, *row) for row in zip(measured.samples, measured.dates, measured.values, strict=True)
    ]
    record = range(start, _FIRST_ROW + len(rows))
    return {"record": _Cells(record), "earlier": _Cells(record[:before]), "results": _Cells(record[before:])}


def _redone(verdict: Verdict, at: dict[str, str], voice: Voice) -> _Formula:
    at_most = verdict.upper or verdict.rule == "attributes"
    slack = f"(Arithmetic!{at['value']}-Arithmetic!{at['bound']})*{-1 if at_most else 1}"
    tolerance = TOLERANCE * (
        units_of_voice(voice, "concrete").strength(1.0) if verdict.unit == voice.instead.get("MPa") else 1
    )
    least = tolerance if verdict.exclusive else -tolerance
    passed = voice.say(status_name("not fully judged" if verdict.conforms is None else "conforms"))
    failed = voice.say(status_name("does not conform"))
    return _Formula(f'=IF({slack}>={least:f},"{passed}","{failed}")')


def _add_steps(
    rows: list[Sequence[Any]], product: Text, title: Text, steps: Sequence[Step], cells: dict[str, _Cells]
) -> dict[str, str]:
    """Returns the cell in which each step is redone."""
    at = {step.key: f"E{_FIRST_ROW + len(rows) + number}" for number, step in enumerate(steps)}
    for step in steps:
        redone = _Formula("=" + step.formula.format(**cells, **at)) if step.formula else step.value
        rows.append((product, title, step.label, step.value, redone))
    return at


def _saved(title: Message, sheets: dict[str, list[Sequence[Any]]], voice: Voice) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Alignment, Font

    workbook, say = Workbook(write_only=True), cache(voice.say)

    def cells(sheet: Any, values: Iterable[Any], bold: bool = False) -> Iterable[Any]:
        for value in values:
            value = say(value) if isinstance(value, Message) else value
            if type(value) is str:
                value = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
                value.data_type = "s"
                if sheet.title == "Summary" and not bold:
                    value.alignment = Alignment(wrap_text=True, vertical="top")
                if bold:
                    value.font = Font(bold=True)
            yield value

    for name, rows in sheets.items():
        if not rows:
            continue
        sheet = workbook.create_sheet(name)
        sheet.freeze_panes = f"A{_FIRST_ROW}"
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        for letter, width in zip("ABCDEFGH", _SHEETS[name].values(), strict=False):
            sheet.column_dimensions[letter].width = width
        headings = [each.replace("MPa", voice.instead.get("MPa", "MPa")) for each in _SHEETS[name]]
        for heading in ([title], [], headings):
            sheet.append(list(cells(sheet, heading, bold=True)))
        for row in rows:
            sheet.append(list(cells(sheet, row)))
    workbook.save(content := io.BytesIO())
    return content.getvalue()
