"""What-if forecasts for the rows of a file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from day28.cli import reading
from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, open_workspace
from day28.cli.terminal import progress, say_json
from day28.domain.columns import AGE, TARGET_AGE_DAYS, describe
from day28.domain.unfamiliar import unfamiliar_warning

app = typer.Typer()


@app.command()
def forecast(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Samples or mixes, laid out as the site's files are.")
    ],
    site: SiteOption,
    confidence: Annotated[float, typer.Option(help="The share of results that the interval holds.")] = 0.9,
    limit: Annotated[
        float | None, typer.Option(metavar="MPA", min=0, help="Give the chance of a result below this.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a .csv or .xlsx file.")
    ] = None,
    mapping: reading.MapOption = None,
    dates: reading.DatesOption = None,
    decimal: reading.DecimalOption = None,
    encoding: reading.EncodingOption = None,
    sheets: reading.SheetOption = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast a file's rows with the champion, as CSV. Nothing is stored or issued.

    Mixes without a column for the age are forecast at 28 days.
    """
    from day28.operations.data import export
    from day28.operations.data.lab_files import read_inputs
    from day28.operations.forecasting.champion import load_champion
    from day28.operations.forecasting.forecast import what_if
    from day28.operations.records import as_records
    from day28.operations.sites.naming import naming_columns
    from day28.storage.sites import get_site

    workspace = open_workspace(folder)
    found = get_site(workspace, site)
    champion = load_champion(workspace, found)
    inputs = read_inputs(
        workspace, found, file, reading.read_options(mapping, dates, decimal, encoding, sheets)
    )
    if unused := [name for name in inputs if not (describe(name, found.kind) or found.is_input(name))]:
        progress(f"Not recognised, and so no part of these forecasts: {', '.join(unused)}")
    if found.kind == "concrete" and AGE not in inputs:
        inputs[AGE] = float(TARGET_AGE_DAYS)
    names = [*naming_columns(found, inputs), *inputs.columns.intersection([AGE])]
    table = inputs[names].join(what_if(found, champion, inputs, confidence, limit))
    table["warning"] = [unfamiliar_warning(names, found.kind) or None for names in table["outside_range"]]
    if as_json and not output:
        return say_json({"model": champion.version.version, "forecasts": as_records(table)})
    progress(f"Forecasts of model {champion.version.version}, with {confidence:.0%} intervals")
    table = table.round(dict.fromkeys(["forecast_mpa", "lower_mpa", "upper_mpa", "probability_below"], 3))
    if output:
        return export.save(table, output, "forecasts")
    sys.stdout.buffer.write(export.as_csv(table).encode())
    return None
