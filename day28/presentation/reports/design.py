"""Proposed mixes for people: as rows of text, as a page, and as a sheet of trials."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from day28.decisions.design.leanest import Design
from day28.decisions.design.proposals import Mix
from day28.decisions.design.request import DesignRequest
from day28.decisions.design.trials import Trials
from day28.domain.columns import label
from day28.domain.errors import InputError
from day28.domain.messages import Message, mpa
from day28.presentation import spreadsheets
from day28.presentation.figures.design import design_figures
from day28.presentation.formats import chance, number, shown
from day28.presentation.html import write_report
from day28.presentation.voice import PLAIN, Voice
from day28.storage.shared_files import publish
from day28.storage.sites import Site
from day28.storage.workspace import Workspace


def mix_rows(mixes: Sequence[Mix], confidence: float, voice: Voice = PLAIN) -> list[list[str]]:
    """The mixes side by side: each row is a heading and then a cell a mix. The tested range is last."""
    rows: list[list[str]] = []

    def add(heading: str, values: Sequence[Any], put: Callable[[Any], str] = number) -> None:
        if any(value is not None for value in values):
            rows.append([heading, *map(put, values)])

    for name in mixes[0].masses_kg_m3:
        if any(masses := [mix.masses_kg_m3[name] for mix in mixes]):
            add(f"{label(name, 'concrete')}, kg/m³", masses, shown)
    for name in mixes[0].conditions:
        add(label(name, "concrete"), [mix.conditions[name] for mix in mixes], shown)
    add("Water/binder", [mix.water_binder for mix in mixes], lambda ratio: number(ratio, 3))
    add("Volume with air, m³", [mix.volume_m3 for mix in mixes], lambda volume: number(volume, 3))
    add("CO2, kg/m³", [mix.co2_kg_m3 for mix in mixes])
    add("Cost of a cubic metre", [mix.cost_per_m3 for mix in mixes], lambda cost: number(cost, 2))
    for strengths in zip(*(mix.strengths for mix in mixes), strict=True):
        age = f"{strengths[0].age_days:g} days"
        add(f"Forecast at {age}, MPa", [each.forecast_mpa for each in strengths])
        add(f"Assured at {age} ({100 * confidence:g}%), MPa", [each.assured_mpa for each in strengths])
        add(
            f"Chance of {shown(strengths[0].required_mpa)} MPa",
            [each.probability for each in strengths],
            chance,
        )
    add(
        "Tested range",
        [Message("design.tested_range", needs_trial=mix.needs_trial) for mix in mixes],
        voice.say,
    )
    return rows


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
    # The table and the plots are in the catalogue's units, so the sentences beside them are too.
    voice = replace(voice, instead={})
    design = voice.worded(design)
    return {
        "design": design,
        "asked": voice.say(request_summary(design.request)),
        "rows": mix_rows(design.mixes, design.request.confidence, voice),
        "figures": design_figures(design),
    }


def write_design_report(workspace: Workspace, site: Site, design: Design) -> Path:
    path = workspace.folder("reports", site.name) / "design.html"
    return publish(workspace, write_report(path, "design.html", site=site, **page_context(design)))


def write_trial_sheet(workspace: Workspace, site: Site, trials: Trials, path: Path | None = None) -> Path:
    """Never over an existing file, in which somebody may have begun to write strengths."""
    if path and path.exists():
        raise InputError("design.sheet_exists", path=path)
    if path is None:
        folder = workspace.folder("reports", site.name)
        path = next(free for turn in count(1) if not (free := folder / f"trials-{turn}.xlsx").exists())
    spreadsheets.save(trials.sheet(), path, "trials")
    return path
