"""Issued mill advice and planned trials. Their stored fields are part of the workspace's format."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from day28.decisions.mill.report import CementAdvice, TrialPlan
from day28.domain.messages import Message
from day28.storage.schema import mill_advice, mill_trials
from day28.storage.sites import Site

_ADVICE, _PLAN = TypeAdapter(CementAdvice), TypeAdapter(TrialPlan)
_ENTRIES_READ = 300


@dataclass(frozen=True)
class Issued:
    issued_at: datetime
    advice: CementAdvice


def issued(connection: sa.Connection, site: Site) -> list[Issued]:
    """The newest entries, oldest first."""
    query = mill_advice.select().filter_by(site_id=site.id).order_by(mill_advice.c.id.desc())
    rows = connection.execute(query.limit(_ENTRIES_READ)).all()
    return [Issued(row.issued_at, _ADVICE.validate_python(row.advice)) for row in reversed(rows)]


def issue(connection: sa.Connection, site: Site, advice: CementAdvice, now: datetime) -> None:
    stored = to_jsonable_python(advice, fallback=Message.stored)
    named = {"site_id": site.id, "product": advice.product, "mill": advice.mill}
    connection.execute(mill_advice.insert().values(**named, issued_at=now, advice=stored))


def trials(connection: sa.Connection, site: Site) -> dict[int, TrialPlan]:
    """By number, oldest first, without those that were cancelled."""
    query = mill_trials.select().filter_by(site_id=site.id, cancelled=False).order_by(mill_trials.c.id)
    return {row.id: _PLAN.validate_python(row.plan) for row in connection.execute(query)}


def add_trial(connection: sa.Connection, site: Site, plan: TrialPlan) -> int:
    named = {"site_id": site.id, "product": plan.product, "mill": plan.mill}
    added = mill_trials.insert().values(**named, plan=to_jsonable_python(plan), cancelled=False)
    return int(connection.execute(added.returning(mill_trials.c.id)).scalar_one())


def cancel_trial(connection: sa.Connection, number: int) -> None:
    connection.execute(mill_trials.update().filter_by(id=number).values(cancelled=True))
