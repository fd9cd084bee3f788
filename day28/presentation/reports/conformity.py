"""The conformity report: a page to print, and a workbook that redoes the arithmetic."""

from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, get_args

from pydantic_core import to_json

from day28.decisions.conformity.outlook import Outlook
from day28.decisions.conformity.report import Conformity, ProductConformity
from day28.domain.errors import InputError
from day28.domain.messages import Message, Text
from day28.domain.standards.verdicts import Status, Verdict, status_name
from day28.presentation.figures.conformity import product_figures
from day28.presentation.figures.plots import Figure
from day28.presentation.html import write_report
from day28.presentation.reports.conformity_units import in_units
from day28.presentation.reports.conformity_workbook import conformity_workbook, is_conformity_workbook
from day28.presentation.site_voice import site_voice, units_of_voice
from day28.presentation.spreadsheets import write_file
from day28.presentation.voice import PLAIN, Voice
from day28.storage.shared_files import fetch, publish
from day28.storage.sites import Site
from day28.storage.workspace import Workspace

_PRODUCTS_IN_FULL = 24
_HEAD_BYTES = 64_000


@dataclass(frozen=True)
class ConformityFiles:
    report: Path
    workbook: Path


@dataclass(frozen=True)
class ProductSection:
    """One product, worded. `verdicts` are in the standard's order."""

    product: ProductConformity
    verdicts: list[Verdict]
    worst_first: list[Verdict]
    judged_as: str | None
    tally: Text
    margin_set_by: Text | None
    outlook_method: Text | None
    figures: list[Figure]


def page_context(conformity: Conformity, voice: Voice = PLAIN) -> dict[str, Any]:
    """What the template conformity_body.html takes."""
    units = units_of_voice(voice, conformity.kind)
    converted = in_units(conformity, units)
    worded = voice.worded(converted)
    ranked = sorted(
        zip(converted.products, worded.products, strict=True), key=lambda pair: _worst_first(pair[0])
    )
    sections = [
        _section(
            product,
            said,
            worded.verdicts_of(product.product),
            product_figures(converted, product, voice),
            voice,
        )
        for product, said in ranked[:_PRODUCTS_IN_FULL]
    ]
    return {
        "conformity": worded,
        "period": worded.period,
        "scatter": voice.worded(conformity.testing_scatter),
        "strength_unit": units.strength_unit,
        # A tenth of an MPa is 15 psi.
        "decimals": [0] * 4 if units.strength_unit == "psi" else range(4),
        "ranked": [said for _, said in ranked],
        "sections": sections,
        "statuses": {status: voice.say(status_name(status)) for status in get_args(Status)},
        "limits_needed": any(each.status == "limit needed" for each in conformity.verdicts),
    }


def _worst_first(judged: Verdict | ProductConformity) -> int:
    return (False, None, True).index(judged.conforms)


def _section(
    product: ProductConformity,
    worded: ProductConformity,
    verdicts: list[Verdict],
    figures: list[Figure],
    voice: Voice,
) -> ProductSection:
    elsewhere = sum(each.status == "judged elsewhere" for each in verdicts)
    tally = Message(
        "conformity.tally",
        met=sum(each.conforms is True for each in verdicts),
        rules=len(verdicts),
        open=sum(each.conforms is None for each in verdicts) - elsewhere,
        elsewhere=elsewhere,
        basis=product.basis if product.standard and product.basis != product.standard else None,
    )
    basis = product.margin and product.margin.basis
    return ProductSection(
        worded,
        verdicts,
        sorted(verdicts, key=_worst_first),
        product.designation if product.designation != product.product else None,
        voice.say(tally),
        voice.worded(basis.params["standard"]) if isinstance(basis, Message) else None,
        voice.say(_outlook_method(product.outlook)) if product.outlook else None,
        figures,
    )


def _outlook_method(outlook: Outlook) -> Message:
    return Message(
        "conformity.outlook_method",
        samples=outlook.open_samples,
        forecast={0: "no", outlook.open_samples: "all"}.get(outlook.forecast_samples, "some"),
        correlation=outlook.error_correlation,
        partly=bool(outlook.left_out),
    )


def write_conformity_report(
    workspace: Workspace, site: Site, conformity: Conformity, workbook: Path | None = None
) -> ConformityFiles:
    """Both files are named after the month in which the period ends, and numbered where that is taken."""
    if workbook and workbook.suffix.lower() != ".xlsx":
        raise InputError("conformity.not_xlsx", file=workbook.name)
    if workbook and workbook.is_file() and workbook.stat().st_size and not is_conformity_workbook(workbook):
        raise InputError("conformity.foreign_file", path=workbook)
    name = f"conformity-{conformity.end:%Y-%m}" if conformity.end else "conformity"
    voice = site_voice(workspace, site)
    content = (voice.worded(conformity), site.settings.simulated)
    fingerprint = sha256(to_json(content, inf_nan_mode="null")).hexdigest()
    page = _own_page(workspace, workspace.folder("reports", site.name), name, fingerprint)
    workbook = workbook or page.with_suffix(".xlsx")
    write_file(workbook, conformity_workbook(site, conformity, voice))
    publish(
        workspace,
        write_report(
            page, "conformity.html", site=site, fingerprint=fingerprint, **page_context(conformity, voice)
        ),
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
