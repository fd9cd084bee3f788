"""Changing a site's mill settings, and planning or cancelling a step trial."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any

from pydantic import Field
from pydantic_core import to_jsonable_python

from day28.decisions.mill.trial import plan_trial
from day28.domain.errors import InputError, NotFoundError
from day28.domain.levers import BLAINE
from day28.domain.requests import Entered
from day28.operations.changes import note_change, store_settings
from day28.operations.decisions import mill
from day28.operations.decisions.mill_table import of_product, on_mill
from day28.storage import milling
from day28.storage.sites import Site, as_stored, site_time
from day28.storage.workspace import Workspace

_FURTHEST_START = timedelta(days=90)


class TrialRequest(Entered):
    product: str
    lever: str = BLAINE
    mill: str | None = Field(default=None, description="By default that of the cement's newest sample.")
    start: date | None = Field(default=None, description="By default tomorrow.")


def change_mill_settings(
    workspace: Workspace, site: Site, changes: Mapping[str, Any], now: datetime, by: str
) -> Site:
    """As `MillSettings.changed`. An entry for a cement that the site does not make can only be removed."""
    mill.check_has_mills(site)
    found = mill.site_histories(workspace, site)
    with workspace.write() as connection:
        settings = as_stored(connection, site).settings
        wanted = settings.mill.changed(changes)
        for product in wanted.products.keys() - settings.mill.products.keys() if found else ():
            of_product(found, product)
        return store_settings(connection, site, settings.model_copy(update={"mill": wanted}), now, by)


def start_trial(workspace: Workspace, site: Site, asked: TrialRequest, now: datetime, by: str) -> mill.Trial:
    today = site_time(site, now).date()
    history = on_mill(of_product(mill.site_histories(workspace, site), asked.product), asked.mill)[-1]
    start = asked.start or today + timedelta(days=1)
    # A schedule that was chosen with the results in hand would prove nothing.
    if not history.newest < start <= today + _FURTHEST_START:
        raise InputError("mill.bad_start", newest=history.newest, last=today + _FURTHEST_START)
    (standing,) = mill.site_standings(workspace, site, [history], site.settings.mill, today)
    plan = plan_trial(standing, asked.lever, start)
    with workspace.write() as connection:
        for number, other in milling.trials(connection, site).items():
            if (
                mill.place_of(other) == mill.place_of(plan)
                and other.start <= plan.end
                and plan.start <= other.end
            ):
                raise InputError("mill.trials_overlap", number=number, until=other.end)
        number = milling.add_trial(connection, site, plan)
        note_change(connection, site, "settings", now, by, new={f"trial {number}": to_jsonable_python(plan)})
    return next(each for each in mill.site_trials(workspace, site) if each.number == number)


def cancel_trial(workspace: Workspace, site: Site, number: int, now: datetime, by: str) -> None:
    """Its result, if it had one, is no longer used."""
    with workspace.write() as connection:
        if not (plan := milling.trials(connection, site).get(number)):
            raise NotFoundError("mill.unknown_trial", number=number)
        milling.cancel_trial(connection, number)
        name = f"trial {number}"
        note_change(
            connection, site, "settings", now, by, old={name: to_jsonable_python(plan)}, new={name: None}
        )
