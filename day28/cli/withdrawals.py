"""Commands that take a value or a sample out of use, and put it back."""

from typing import Annotated

import typer

from day28.cli.changing import changing, say_report
from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, open_workspace

app = typer.Typer()

SampleArgument = Annotated[
    str, typer.Argument(metavar="SAMPLE", help="Its id, its date, or # and its number.")
]
ColumnArgument = Annotated[
    str | None,
    typer.Argument(metavar="[COLUMN]", help="Such as compressive_7d_mpa; by default the whole sample."),
]


@app.command()
def withdraw(
    sample: SampleArgument,
    site: SiteOption,
    reason: Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why; reports list it.")],
    column: ColumnArgument = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take a value or a sample out of use. Its history stays."""
    from day28.operations.data import withdrawals

    with changing(open_workspace(folder), site, as_json) as turn:
        key = withdrawals.sample_key(turn.workspace, turn.site, sample)
        say_report(
            withdrawals.withdraw(turn.workspace, turn.site, key, column, reason, turn.now, turn.by), as_json
        )


@app.command()
def reinstate(
    sample: SampleArgument,
    site: SiteOption,
    column: ColumnArgument = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Restore a withdrawn value or sample."""
    from day28.operations.data import withdrawals

    with changing(open_workspace(folder), site, as_json) as turn:
        key = withdrawals.sample_key(turn.workspace, turn.site, sample)
        say_report(withdrawals.restore(turn.workspace, turn.site, key, column, turn.now, turn.by), as_json)
