"""The conformity report: a page to print, and a workbook that redoes the arithmetic."""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from day28.decisions.conformity.judging import Conformity
from day28.domain.errors import InputError
from day28.operations.data.export import write_file
from day28.presentation.figures.conformity import product_figures
from day28.presentation.html import write_report
from day28.presentation.reports.conformity_workbook import conformity_workbook
from day28.storage.shared_files import fetch, publish
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_PRODUCTS_IN_FULL = 24
_HEAD_BYTES = 64_000


@dataclass(frozen=True)
class ConformityFiles:
    report: Path
    workbook: Path


def page_context(conformity: Conformity) -> dict[str, Any]:
    """What the template conformity_body.html takes."""
    ranked = sorted(conformity.products, key=lambda product: (False, None, True).index(product.conforms))
    sections = [
        (product, conformity.verdicts_of(product.product), product_figures(conformity, product))
        for product in ranked[:_PRODUCTS_IN_FULL]
    ]
    return {"conformity": conformity, "period": conformity.period, "sections": sections, "ranked": ranked}


def write_conformity_report(
    workspace: Workspace, site: Site, conformity: Conformity, workbook: Path | None = None
) -> ConformityFiles:
    """Both files are named after the month in which the period ends, and numbered where that is taken."""
    if workbook and workbook.suffix.lower() != ".xlsx":
        raise InputError(f"{workbook.name} is no name for a workbook; end it in .xlsx")
    name = f"conformity-{conformity.end:%Y-%m}" if conformity.end else "conformity"
    content = (conformity, site.settings.simulated)
    fingerprint = sha256(to_json(content, inf_nan_mode="null")).hexdigest()
    page = _own_page(workspace, workspace.folder("reports", site.name), name, fingerprint)
    workbook = workbook or page.with_suffix(".xlsx")
    write_file(workbook, conformity_workbook(site, conformity))
    publish(
        workspace,
        write_report(page, "conformity.html", site=site, fingerprint=fingerprint, **page_context(conformity)),
    )
    publish(workspace, page.with_suffix(".xlsx"))
    return ConformityFiles(page, workbook)


def _own_page(workspace: Workspace, folder: Path, name: str, fingerprint: str) -> Path:
    """The page that already holds this very report, or else a name that nothing has."""
    for number in count(1):
        page = fetch(workspace, folder / f"{name}{f'-{number}' if number > 1 else ''}.html")
        if page.exists():
            with page.open("rb") as earlier:
                if fingerprint.encode() in earlier.read(_HEAD_BYTES):
                    break
        elif not fetch(workspace, page.with_suffix(".xlsx")).exists():
            # Taken at once, since another process may be looking for a name too.
            with suppress(FileExistsError), page.open("x", encoding="utf-8") as taken:
                taken.write(f"<!-- {fingerprint} -->")
                break
    return page
