"""The command that keeps everything running."""

from contextlib import suppress

import typer

from day28.cli import serve
from day28.cli.options import WorkspaceOption, open_workspace
from day28.cli.terminal import progress
from day28.domain.messages import Message

app = typer.Typer()


@app.command()
def up(
    port: serve.PortOption = 8028,
    host: serve.HostOption = "127.0.0.1",
    workers: serve.WorkersOption = 1,
    certificate: serve.CertificateOption = None,
    key: serve.KeyOption = None,
    folder: WorkspaceOption = None,
) -> None:
    """Run unattended until Ctrl+C: the inboxes, the schedules, the dashboard and the API."""
    from day28.flows.up import run_unattended

    listening = serve.listening_on(host, port, workers, certificate, key)
    workspace = open_workspace(folder)

    def started(url: str) -> None:
        inbox = workspace.inbox / "SITE"
        print(f"Dashboard: {url}/\nAPI:       {url}/docs\nInbox:     {inbox}", flush=True)
        if workspace.settings.uses_pool:
            progress(Message("running.runs_wait_for_a_worker"))
        progress(Message("running.how_to_stop"))

    progress(Message("running.starting_up"))
    with suppress(KeyboardInterrupt):
        run_unattended(workspace, listening, started)
