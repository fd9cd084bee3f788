"""The work that changes leave owed, done in this process and without Prefect."""

from datetime import UTC, datetime

from day28.domain.progress import silent
from day28.operations.forecasting.forecast import issue_forecasts
from day28.operations.running.loop import Steps, keep_up
from day28.operations.running.owed import LULL
from day28.operations.running.working_off import claiming, work_off
from day28.services.alarms import sound_alarms, sound_first_alarms
from day28.storage import owed_work

_NOTIFYING = Steps(first_alarms=sound_first_alarms, alarms=sound_alarms)


def do_owed_work(workspace, clock=lambda: datetime.now(UTC), loop=keep_up):
    def run(site, now, by):
        with claiming(workspace, site, now, silent) as claim:
            loop(workspace, site, now, by, claim.progress, _NOTIFYING, claim.retrain)

    return work_off(workspace, clock, run)


def after_a_lull():
    return datetime.now(UTC) + LULL


def settle(workspace):
    """Write off what a test's set-up owes, so that a real server starts no training beside the test."""
    with workspace.write() as connection:
        owed_work.remove(connection, [work.id for work in owed_work.read(connection)])


def forecast_and_settle(workspace, site, now):
    issue_forecasts(workspace, site, now, online=False)
    settle(workspace)
