"""Commands that monitor a site, and list and acknowledge its alerts."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from day28.cli.options import JsonOption, SiteOption, WorkspaceOption, author, now, open_workspace, turn_at
from day28.cli.terminal import progress, say, say_json
from day28.domain.errors import InputError

if TYPE_CHECKING:
    from day28.storage.alerts import Alert

app = typer.Typer()


@app.command()
def monitor(site: SiteOption, folder: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Draw the control charts, run Evidently's reports and raise alerts. The next run acts on them."""
    from day28.operations.monitoring.alarms import check_alarms
    from day28.operations.monitoring.monitor import monitor as monitor_site
    from day28.operations.monitoring.notifications import notify
    from day28.presentation.html import write_report
    from day28.storage.shared_files import publish
    from day28.storage.sites import get_site

    workspace = open_workspace(folder)
    found = get_site(workspace, site)
    with turn_at(workspace, site) as started_at:
        check_alarms(workspace, site, started_at)
        done = monitor_site(workspace, site, started_at)
    page = workspace.folder("reports", found.name) / "monitor.html"
    report = publish(workspace, write_report(page, "monitor.html", site=found, monitoring=done))
    notify(workspace, found, now(), progress)
    if as_json:
        drift = {"drifted": done.drift.drifted, "reasons": done.drift.reasons}
        return say_json({**drift, "alerts": done.alerts, "evidently": done.evidently, "report": report})
    for line in [alert.text for alert in done.alerts if alert.open and alert.urgent] + done.lines():
        say(line)
    return say(f"Report: {report}")


@app.command()
def alerts(
    site: SiteOption,
    action: Annotated[str, typer.Argument(metavar="[list|acknowledge|test]")] = "list",
    numbers: Annotated[list[int] | None, typer.Argument(metavar="[NUMBER]...")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List closed and historic alerts too.")] = False,
    folder: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a site's open alerts, acknowledge some by number, or send a test notification."""
    from day28.operations.monitoring.alarms import check_alarms
    from day28.operations.monitoring.alerts import acknowledge, list_alerts
    from day28.operations.monitoring.attention import attention
    from day28.storage.sites import get_site

    workspace = open_workspace(folder)
    found = get_site(workspace, site)
    if action == "test" and not numbers:
        from day28.operations.monitoring.delivery import send_test

        sent = send_test(found)
        return say_json({"sent": sent}) if as_json else say(f"Sent a test by {' and '.join(sent)}.")
    if action == "acknowledge" and numbers:
        shown = [acknowledge(workspace, found, number, now(), author()) for number in numbers]
    elif action == "list" and not numbers:
        check_alarms(workspace, site, now())
        shown = list_alerts(workspace, found, open_only=not everything)
    else:
        raise InputError("that is no action on alerts; use list, acknowledge NUMBER or test")
    if as_json:
        return say_json({"alerts": shown})
    say_alerts(shown, found.settings.timezone)
    if action == "list":
        state = attention(workspace, found, now())
        lasting = [] if everything else state.lasting
        say_alerts(lasting, found.settings.timezone)
        if state.alert_gaps:
            say(f"Not everything at {found.name} could be judged: {'; '.join(state.alert_gaps)}.")
        elif not shown and not lasting:
            say(f"Site {found.name} has no {'' if everything else 'open '}alerts.")
    return None


def say_alerts(shown: Sequence["Alert"], timezone: str) -> None:
    from zoneinfo import ZoneInfo

    for alert in shown:
        raised = alert.raised_at.astimezone(ZoneInfo(timezone))
        closed = f", acknowledged by {alert.acknowledged_by}" if alert.acknowledged_at else ""
        say(f"Alert {alert.id}, {raised:%Y-%m-%d}, {alert.state}{closed}")
        say(textwrap.fill(alert.text, 100, initial_indent="  ", subsequent_indent="  "))
