"""Proposed mixes for people: as rows of text, as a page, and as a sheet of trials."""

from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from day28.decisions.design.leanest import Design
from day28.decisions.design.proposals import Mix
from day28.decisions.design.request import DesignRequest
from day28.decisions.design.trials import Trials
from day28.domain.columns import STRENGTH, label
from day28.domain.errors import InputError
from day28.domain.messages import Message, mpa
from day28.domain.units import Units
from day28.presentation import spreadsheets
from day28.presentation.figures.design import cost_of_a_volume, design_figures
from day28.presentation.formats import chance, number, shown
from day28.presentation.html import write_report
from day28.presentation.site_voice import site_voice, units_of_voice
from day28.presentation.voice import PLAIN, Voice
from day28.storage.shared_files import publish
from day28.storage.sites import Site
from day28.storage.workspace import Workspace
from day28.validation.headers import recognise


def mix_rows(mixes: Sequence[Mix], confidence: float, voice: Voice = PLAIN) -> list[list[str]]:
    """The mixes side by side: each row is a heading and then a cell a mix. The tested range is last."""
    rows: list[list[str]] = []
    units = units_of_voice(voice, "concrete")
    cost, volume, m3 = cost_of_a_volume(units)

    def add(heading: str, values: Sequence[Any], put: Callable[[Any], str] = number) -> None:
        if any(value is not None for value in values):
            rows.append([heading, *map(put, values)])

    for name in mixes[0].masses_kg_m3:
        if any(masses := [mix.masses_kg_m3[name] for mix in mixes]):
            add(units.title(name), [_as_batched(units, name, mass) for mass in masses], shown)
    for name in mixes[0].conditions:
        title = units.title(name) if units.value(name, 1) != 1 else label(name, "concrete")
        add(title, [_as_batched(units, name, mix.conditions[name]) for mix in mixes], shown)
    add("Water/binder", [mix.water_binder for mix in mixes], lambda ratio: number(ratio, 3))
    add(f"Volume with air, {volume}", [mix.volume_m3 for mix in mixes], lambda share: number(share, 3))
    add(
        f"CO2, {units.unit('co2_kg_m3')}",
        [mix.co2_kg_m3 and units.value("co2_kg_m3", mix.co2_kg_m3) for mix in mixes],
    )
    add(cost, [mix.cost_per_m3 for mix in mixes], lambda price: number(price and price * m3, 2))
    for strengths in zip(*(mix.strengths for mix in mixes), strict=True):
        age = f"{strengths[0].age_days:g} days"
        add(
            f"Forecast at {age}, {units.strength_unit}",
            [each.forecast_mpa for each in strengths],
            units.rounded,
        )
        add(
            f"Assured at {age} ({100 * confidence:g}%), {units.strength_unit}",
            [each.assured_mpa for each in strengths],
            units.rounded,
        )
        add(
            f"Chance of {units.amount(STRENGTH, strengths[0].required_mpa)}",
            [each.probability for each in strengths],
            chance,
        )
    add(
        "Tested range",
        [Message("design.tested_range", needs_trial=mix.needs_trial) for mix in mixes],
        voice.say,
    )
    return rows


def _as_batched(units: Units, name: str, stored: float) -> float:
    """A converted figure keeps four digits, which is finer than any scale."""
    value = units.value(name, stored)
    return stored if value == stored else float(f"{value:.4g}")


def trial_sheet(trials: Trials, units: Units) -> pd.DataFrame:
    """In the site's units, under headers that are read back as the same columns. Any other stays metric."""
    sheet = trials.sheet()
    for name in list(sheet):
        header = f"{label(name, units.kind)} ({units.unit(name)})"
        meaning = recognise(header, units.kind)
        if units.value(name, 1) != 1 and meaning and meaning.column == name:
            sheet[name] = [_as_batched(units, name, value) for value in sheet[name]]
            sheet = sheet.rename(columns={name: header})
    return sheet


def request_summary(request: DesignRequest) -> Message:
    strengths = [
        Message("design.strength_at_age", strength=mpa(strength), age=age)
        for age, strength in sorted(request.strengths.items())
    ]
    return Message(
        "design.request",
        measure=request.objective,
        strengths=strengths,
        confidence=100 * request.confidence,
        air=request.air_pct,
    )


def page_context(design: Design, voice: Voice = PLAIN) -> dict[str, Any]:
    """What the template design_body.html takes."""
    design = voice.worded(design)
    return {
        "design": design,
        "asked": voice.say(request_summary(design.request)),
        "rows": mix_rows(design.mixes, design.request.confidence, voice),
        "figures": design_figures(design, units_of_voice(voice, "concrete")),
    }


def write_design_report(workspace: Workspace, site: Site, design: Design) -> Path:
    path = workspace.folder("reports", site.name) / "design.html"
    context = page_context(design, site_voice(workspace, site))
    return publish(workspace, write_report(path, "design.html", site=site, **context))


def write_trial_sheet(workspace: Workspace, site: Site, trials: Trials, path: Path | None = None) -> Path:
    """Never over an existing file, in which somebody may have begun to write strengths."""
    if path and path.exists():
        raise InputError("design.sheet_exists", path=path)
    if path is None:
        folder = workspace.folder("reports", site.name)
        path = next(free for turn in count(1) if not (free := folder / f"trials-{turn}.xlsx").exists())
    spreadsheets.save(
        trial_sheet(trials, units_of_voice(site_voice(workspace, site), site.kind)), path, "trials"
    )
    return path
