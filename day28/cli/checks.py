"""The command that shows what the checks found in a load."""

from typing import Annotated

import typer

from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, open_workspace
from day28.cli.terminal import say, say_json, say_table

app = typer.Typer()


@app.command()
def checks(
    site: SiteOption,
    load: Annotated[int | None, typer.Argument(help="From day28 loads; by default the newest.")] = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a load's expectations with their outcomes, and write its Data Docs."""
    from day28.operations.data.load_checks import load_checks
    from day28.storage.sites import get_site

    workspace = open_workspace(folder)
    found = load_checks(workspace, get_site(workspace, site), load)
    report = found.write(workspace)
    if as_json:
        return say_json({"load": found.load.id, "result": found.result, "report": report})
    say(f"Load {found.load.id} ({found.load.file})")
    rows = [
        [
            each["expectation_config"]["description"],
            "met" if each["success"] else f"{each['result']['unexpected_count']} unexpected",
        ]
        for each in sorted(found.result["results"], key=lambda each: each["success"])
    ]
    say_table(["Expectation", "Outcome"], rows)
    return say(f"Data Docs: {report}")
