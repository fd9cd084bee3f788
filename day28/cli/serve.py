"""Commands that serve the workspace, and that package a site's model."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, open_workspace
from day28.cli.terminal import progress, say, say_json
from day28.domain.errors import InputError
from day28.domain.messages import Message

if TYPE_CHECKING:
    from day28.services.launcher import Listening

app = typer.Typer()

PortOption = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")]
HostOption = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs a user or a token.")
]
WorkersOption = Annotated[int, typer.Option(metavar="N", min=1, max=64, help="Processes that answer.")]
CertificateOption = Annotated[Path | None, typer.Option(metavar="FILE", help="A PEM certificate, for HTTPS.")]
KeyOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")]


def listening_on(
    host: str, port: int, workers: int, certificate: Path | None, key: Path | None
) -> "Listening":
    from day28.services.launcher import Listening

    if key and not certificate:
        raise InputError("serving.key_alone")
    files = [str(path) if path else None for path in (certificate, key)]
    return Listening(host, port, workers, *files)


@app.command()
def serve(
    port: PortOption = 8028,
    host: HostOption = "127.0.0.1",
    workers: WorkersOption = 1,
    certificate: CertificateOption = None,
    key: KeyOption = None,
    folder: WorkspaceOption = None,
) -> None:
    """Serve the dashboard and the API for all sites, until Ctrl+C."""
    from day28.services.launcher import running_service

    listening = listening_on(host, port, workers, certificate, key)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        running_service(open_workspace(folder), listening) as service,
    ):
        say(Message("serving.dashboard_at", url=service.url))
        say(Message("serving.api_at", url=service.url))
        sys.stdout.flush()
        progress(Message("serving.how_to_stop"))
        service.wait()


@app.command()
def package(site: SiteOption, folder: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Build a Bento that serves the site's champion without the workspace."""
    import shlex

    from day28.services.packaging import package_champion

    built = package_champion(open_workspace(folder), site)
    if as_json:
        return say_json(built)
    say(Message("serving.built", tag=built.tag, model=built.model, site=built.site))
    return say(f"  bentoml serve {shlex.quote(str(built.path))}")
