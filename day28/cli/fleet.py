"""Commands that spread a fleet's work over processes and machines."""

from typing import Annotated

import typer

from day28.cli.options import JsonOption, WorkspaceOption, open_workspace
from day28.cli.terminal import progress, say, say_json
from day28.domain.errors import Day28Error, InputError, NotFoundError
from day28.domain.messages import Message

app = typer.Typer()


@app.command()
def retrain(
    names: Annotated[
        list[str] | None, typer.Option("--site", metavar="NAME", help="By default all sites.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Train even where nothing is new.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="On this computer; by default one a core, up to 8.")
    ] = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Retrain every site that has new results, side by side, and forecast with the new models."""
    from day28.flows.engine import using_prefect
    from day28.storage.sites import all_sites, get_site

    workspace = open_workspace(folder)
    named = {site.id: site for site in (get_site(workspace, name) for name in names or [])}
    if not (sites := list(named.values()) or all_sites(workspace)):
        raise NotFoundError("changes.no_site_yet")
    with using_prefect(workspace):
        from day28.flows.fleet import retrain_sites

        outcomes = retrain_sites(workspace, sites, force, workers, progress)
    if as_json:
        say_json({"sites": outcomes})
    else:
        trained = sum(each.outcome == "trained" for each in outcomes)
        say(Message("running.retrained_count", trained=trained, sites=len(sites)))
    if failed := [each.site for each in outcomes if each.outcome == "failed"]:
        raise Day28Error("running.sites_failed", sites=failed)


@app.command()
def worker(
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="Runs at once; each uses one core.")] = 1,
    health_port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="Answer /health there, on loopback.")
    ] = None,
    folder: WorkspaceOption = None,
) -> None:
    """Take scheduled runs from the fleet's Prefect server, until Ctrl+C."""
    from day28.flows.engine import using_prefect
    from day28.storage.sites import all_sites

    workspace = open_workspace(folder)
    if not workspace.settings.uses_pool:
        raise InputError("running.worker_needs_servers")
    sites = len(all_sites(workspace))
    with using_prefect(workspace):
        from day28.flows.pool import work

        work(runs, health_port, lambda: progress(Message("running.taking_runs", sites=sites)))
