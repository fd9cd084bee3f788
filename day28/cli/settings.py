"""Commands that show the sites and change their settings."""

from typing import Annotated

import typer

from day28.cli.changing import saying_alerts
from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, assignments, open_workspace, turn_at
from day28.cli.terminal import say, say_json, say_table

app = typer.Typer()


@app.command()
def sites(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the workspace's sites."""
    from day28.storage.sites import all_sites

    rows = [
        {"site": site.name, "kind": site.kind, "model": site.champion, "simulated": site.settings.simulated}
        for site in all_sites(open_workspace(workspace))
    ]
    if as_json:
        return say_json(rows)
    if not rows:
        return say("There is no site yet; load a file with: day28 run FILE --site NAME")
    cells = [
        [row["site"], row["kind"], row["model"] or "none yet", "simulated" if row["simulated"] else ""]
        for row in rows
    ]
    return say_table(["Site", "Kind", "Model", ""], [list(map(str, row)) for row in cells])


@app.command()
def settings(
    site: SiteOption,
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Settings to change.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a site's settings, or change some."""
    from day28.operations.sites.settings import change_settings

    opened, changed = open_workspace(workspace), assignments(changes, "the setting")
    stored = change_settings(opened, site, changed)
    if changed.keys() & {"limit_mpa", "specimen", "notify_risk"}:
        from day28.operations.decisions.new_limits import follow_limits

        with turn_at(opened, site) as now, saying_alerts(opened, site, as_json):
            follow_limits(opened, stored, now)
    current = stored.settings
    if as_json:
        return say_json(current)
    values = current.model_dump(mode="json")
    rows = [
        [name, _typed(values[name]), field.description or ""]
        for name, field in type(current).model_fields.items()
    ]
    return say_table(["Setting", "Value", "Meaning"], rows)


def _typed(value: object) -> str:
    """A value as it would be given on the command line."""
    if isinstance(value, list | dict):
        value = ",".join(map(str, value))
    return "none" if value in (None, "", {}) else str(value)
