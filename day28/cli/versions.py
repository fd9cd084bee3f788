"""Commands that overrule the promotion rule, and that hand the choice back to it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, author, now, open_workspace
from day28.cli.terminal import progress, say, say_json

if TYPE_CHECKING:
    from day28.storage.registry import Decision

app = typer.Typer()

VersionArgument = Annotated[str | None, typer.Argument(help="A version from day28 models.")]


@app.command()
def rollback(
    site: SiteOption,
    version: VersionArgument = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the previous model, or the one named, and pin it."""
    from day28.operations.training import versions

    decision = versions.rollback(open_workspace(folder), site, now(), author(), version)
    _served(decision, site, folder, as_json)


@app.command()
def pin(
    site: SiteOption,
    version: VersionArgument = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Pin a method, which is still refitted.")
    ] = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep serving one version, by default the champion, or one method."""
    from day28.operations.training import versions

    decision = versions.pin(open_workspace(folder), site, now(), author(), version, method)
    _served(decision, site, folder, as_json)


@app.command()
def unpin(site: SiteOption, folder: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Let the evidence choose the model again."""
    from day28.operations.training import versions

    decision = versions.unpin(open_workspace(folder), site, now(), author())
    return say_json(decision) if as_json else say(f"Nothing is pinned: {decision.reason}.")


def _served(decision: "Decision", site: str, folder: Path | None, as_json: bool) -> None:
    from day28.operations.monitoring.alarms import sound_alarms

    sound_alarms(open_workspace(folder), site, now(), progress)
    if as_json:
        return say_json(decision)
    return say(f"Serving {decision.version}: {decision.reason}. Lift that with: day28 unpin --site {site}")
