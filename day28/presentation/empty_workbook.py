"""An empty workbook for a lab that has none, generated from the column catalogue."""

import io
from pathlib import Path

from day28.domain.columns import Column, Kind, describe, usual_names
from day28.domain.errors import InputError
from day28.presentation.file_kinds import FILE_KINDS
from day28.presentation.spreadsheets import write_file

_ROWS_PREPARED = 5000
_LEFT_OUT = ("residue_pct", "residue_80um_pct", "calcined_clay_pct", "silica_fume_pct", "c3a_pct")


def template(kind: Kind) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    columns = [
        column for name in usual_names(kind) if name not in _LEFT_OUT and (column := describe(name, kind))
    ]
    workbook = Workbook()
    sheet = workbook.active
    sheet.title, sheet.freeze_panes = "Results", "B2"
    for position, column in enumerate(columns, 1):
        header = sheet.cell(1, position, column.name)
        header.font, header.fill = Font(bold=True), PatternFill("solid", fgColor="E8EDF2")
        header.alignment = Alignment(horizontal="center")
        letter = header.column_letter
        sheet.column_dimensions[letter].width = max(len(column.name) + 4, 13)
        if column.holds != "number":
            sheet.column_dimensions[letter].number_format = "yyyy-mm-dd" if column.holds == "time" else "@"
        if column.possible:
            low, high = column.possible
            rule = DataValidation("decimal", low, high, allow_blank=True, showErrorMessage=True)
            rule.errorStyle, rule.error = "warning", _explained(column)
            rule.add(f"{letter}2:{letter}{_ROWS_PREPARED}")
            sheet.add_data_validation(rule)

    notes = workbook.create_sheet("How to fill in")
    notes.column_dimensions["A"].width = 110
    for line in (
        *FILE_KINDS[kind].how_to_fill,
        "",
        *(f"{column.name}: {_explained(column)}" for column in columns),
    ):
        notes.append([line])
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _explained(column: Column) -> str:
    if not column.possible:
        return column.label
    return f"{column.label}, from {column.possible[0]:g} to {column.possible[1]:g} {column.unit}"


def write_template(kind: Kind, path: Path) -> None:
    """Never over an existing file, which may be a template that someone has filled in."""
    if path.suffix.lower() != ".xlsx":
        raise InputError("lab_files.template_not_xlsx", file=path.name)
    if path.exists():
        raise InputError("lab_files.template_exists", path=path)
    write_file(path, template(kind))
