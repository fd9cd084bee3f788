"""Commands that put the record right: loads that were wrong, and values in quarantine."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from day28.cli.changing import changing
from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, open_workspace
from day28.cli.terminal import say, say_json, say_table
from day28.domain.messages import Message

if TYPE_CHECKING:
    from day28.operations.data.ingest import IngestReport

app = typer.Typer()
quarantine_app = typer.Typer(help="List, correct, accept or discard doubtful values.", no_args_is_help=True)
app.add_typer(quarantine_app, name="quarantine")

FaultArgument = Annotated[int, typer.Argument(metavar="ID", help="From day28 quarantine list.")]
_COUNTS = ("new_samples", "new_values", "corrections", "withdrawn", "quarantined", "questions")


@app.command()
def loads(
    site: SiteOption,
    load: Annotated[int | None, typer.Argument(help="List what this one corrected and withdrew.")] = None,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the files and entries that a site's data came from."""
    from day28.operations.data.load_outcome import origin
    from day28.operations.data.undo import list_loads, load_changes
    from day28.storage.sites import get_site

    workspace = open_workspace(folder)
    found = get_site(workspace, site)
    if load is not None:
        changes = load_changes(workspace, found, load)
        if as_json:
            say_json(changes)
        else:
            for line in [change.line() for change in changes] or [
                Message("loads.changed_nothing", load=load)
            ]:
                say(line)
        return
    listed = list_loads(workspace, found)
    if as_json:
        say_json(listed)
        return
    rows = [
        [
            str(load.id),
            f"{load.loaded_at.astimezone(found.zone):%Y-%m-%d %H:%M}",
            load.loaded_by,
            str(origin(load)),
            *(str(load.summary.get(name, 0)) for name in _COUNTS),
            "undone" if load.undone_at else "",
        ]
        for load in listed
    ]
    say_table(["load", "time", "by", "file", *(name.replace("_", " ") for name in _COUNTS), ""], rows)


@app.command()
def undo(
    site: SiteOption,
    load: Annotated[int | None, typer.Argument(help="From day28 loads; by default the newest.")] = None,
    with_later: Annotated[
        bool, typer.Option("--with-later", help="Also undo later loads that added to the same samples.")
    ] = False,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back a load that was wrong, and with it the models and forecasts that saw it."""
    from day28.operations.data import undo as operation
    from day28.operations.data.load_outcome import origin

    with changing(open_workspace(folder), site, as_json) as turn:
        undone = operation.undo(turn.workspace, turn.site, load, turn.now, with_later, turn.by)
        if as_json:
            say_json(undone.loads)
            return
        for each in undone.loads:
            say(Message("loads.undone", load=each.id, origin=origin(each)))
        for line in [
            *(Message("loads.no_longer_read", mapping=each) for each in undone.mapping),
            *undone.notes,
        ]:
            say(line)


@quarantine_app.command("list")
def list_faults(
    site: SiteOption,
    flagged: Annotated[
        bool, typer.Option("--flagged", help="Also unusual values, which are in use.")
    ] = False,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the values that are not used, and why."""
    from day28.operations.data.load_outcome import origins
    from day28.operations.data.quarantine import quarantined
    from day28.operations.records import as_records
    from day28.storage.sites import get_site
    from day28.validation.table import locate

    workspace = open_workspace(folder)
    found = get_site(workspace, site)
    faults = as_records(quarantined(workspace, found, flagged))
    if as_json:
        say_json(faults)
    elif not faults:
        say(Message("record.none_doubtful" if flagged else "record.none_quarantined"))
    else:
        by_hand = origins(workspace, found)
        rows = [
            [
                str(fault["id"]),
                fault["sample_id"] or "",
                str(
                    locate(
                        by_hand.get(fault["file"], fault["file"]), fault["sheet"], fault["cell"], fault["row"]
                    )
                ),
                fault["status"],
                str(_with_the_old_value(fault["reason"], fault["replaces"])),
            ]
            for fault in faults
        ]
        say_table(["id", "sample", "where", "status", "reason"], rows)


def _with_the_old_value(reason: Message, old: str | None) -> Message:
    return Message("record.replacing", reason=reason, old=old) if old else reason


@quarantine_app.command(context_settings={"ignore_unknown_options": True})
def correct(
    fault: FaultArgument,
    value: Annotated[str, typer.Argument(help="The right value, in the column's own unit.")],
    site: SiteOption,
    folder: WorkspaceOption = None,
) -> None:
    """Replace a value. Correcting the cell in the workbook and loading it again does the same."""
    from day28.operations.data import quarantine

    _settle(quarantine.correct, folder, site, fault, value)
    say(Message("record.now_corrected", value=value))


@quarantine_app.command()
def accept(fault: FaultArgument, site: SiteOption, folder: WorkspaceOption = None) -> None:
    """Use a value as it is."""
    from day28.operations.data import quarantine

    _settle(quarantine.accept, folder, site, fault)
    say(Message("record.now_accepted"))


@quarantine_app.command()
def discard(fault: FaultArgument, site: SiteOption, folder: WorkspaceOption = None) -> None:
    """Treat a value as not measured."""
    from day28.operations.data import quarantine

    _settle(quarantine.discard, folder, site, fault)
    say(Message("record.now_discarded"))


def _settle(
    operation: Callable[..., "IngestReport"], folder: Path | None, site: str, *arguments: Any
) -> None:
    with changing(open_workspace(folder), site) as turn:
        report = operation(turn.workspace, turn.site, *arguments, turn.now, turn.by)
        for line in [*report.notes, *report.question_lines()]:
            say(line)
