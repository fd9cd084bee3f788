"""Tables for a spreadsheet. They load back unchanged, and users' text never becomes a formula."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from day28.domain.columns import DATE, in_order
from day28.domain.errors import InputError
from day28.domain.unfamiliar import unfamiliar_warning
from day28.storage import quarantine, results
from day28.storage.sites import Site
from day28.storage.workspace import Workspace
from day28.validation.texts import guarded

XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def table_of(workspace: Workspace, site: Site, what: str, everything: bool = False) -> pd.DataFrame:
    """`what` is samples, forecasts or quarantine; `everything` adds earlier forecasts, or flagged values."""
    if what == "forecasts":
        # Only here, since forecasting brings scikit-learn with it.
        from day28.operations.forecasting.forecast import issued_forecasts

        issued = issued_forecasts(workspace, site, latest_only=not everything)
        return issued.assign(
            warning=[unfamiliar_warning(names, site.kind) for names in issued["outside_range"]]
        )
    with workspace.read() as connection:
        if what == "quarantine":
            return quarantine.faults(connection, site, flagged=everything)
        samples = _with_operators(results.samples(connection, site), results.operators(connection, site))
    samples = samples[in_order(samples.columns, site.kind)]
    return samples.sort_values(DATE[site.kind], kind="stable") if DATE[site.kind] in samples else samples


def _with_operators(samples: pd.DataFrame, operators: pd.DataFrame) -> pd.DataFrame:
    """A bound such as "<0.09" is text among its column's numbers."""
    for name, bounds in operators.set_index(results.KEY).groupby("name")["operator"]:
        texts = bounds + samples.loc[bounds.index, name].map("{:.15g}".format)
        samples[name] = samples[name].astype(object)
        samples.loc[bounds.index, name] = texts
    return samples


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    """Times without a zone are the site's; those with one become ISO text. Lists become text."""
    columns = {}
    for name, values in table.items():
        if isinstance(values.dtype, pd.DatetimeTZDtype):
            columns[name] = values.map(lambda time: time.isoformat(timespec="seconds"), na_action="ignore")
        elif pd.api.types.infer_dtype(values) == "string":
            columns[name] = values.astype(object)
        elif values.dtype.kind == "O":
            columns[name] = pd.Series([_cell(value) for value in values], table.index, dtype=object)
        else:
            columns[name] = values
    return pd.DataFrame(columns, index=table.index)


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value


def as_csv(table: pd.DataFrame) -> str:
    table = _plain(table)
    for name in table.select_dtypes(object):
        table[name] = table[name].map(lambda cell: guarded(cell) if isinstance(cell, str) else cell)
    # pandas formats a number three times as slowly, and each repeat of it again.
    for name in table.select_dtypes("floating"):
        codes, numbers = pd.factorize(table[name])
        texts = [f"{number:.15g}" for number in numbers.tolist()]
        table[name] = np.array([*texts, None], dtype=object)[codes]
    return table.to_csv(index=False, lineterminator="\n")


def as_xlsx(table: pd.DataFrame, sheet_name: str) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(sheet_name)
    sheet.freeze_panes = "A2"
    for position, name in enumerate(table.columns, 1):
        sheet.column_dimensions[get_column_letter(position)].width = max(len(name) + 2, 20)

    def text_cell(text: str) -> Any:
        # Reading strips the apostrophe that guards a formula, so one that was typed is doubled.
        cell = WriteOnlyCell(
            sheet, ILLEGAL_CHARACTERS_RE.sub(" ", guarded(text) if text[:1] == "'" else text)
        )
        cell.data_type = "s"
        return cell

    plain = _plain(table).astype(object)
    for row in [list(table.columns), *plain.where(plain.notna(), None).to_numpy()]:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def save(table: pd.DataFrame, path: Path, sheet_name: str) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"cannot tell the format of {path.name}; end its name in .csv or .xlsx")
    # Without the byte-order mark, Excel would misread all but English.
    is_csv = path.suffix.lower() == ".csv"
    write_file(path, as_csv(table).encode("utf-8-sig") if is_csv else as_xlsx(table, sheet_name))


def write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; close it, or name another file") from None
