"""Fetches the rows that may have changed, and sends those that did down a file's path."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from day28.domain.lims import ORIGIN, Source
from day28.domain.messages import Message
from day28.operations.data.ingest import IngestReport, LabFile, UnsettledError, recording
from day28.operations.data.lab_files import context_of
from day28.operations.data.recording import Recorder
from day28.operations.lims.connecting import layout_of, options_of
from day28.operations.lims.names import Names
from day28.operations.locks import site_lock
from day28.storage import lims, pulled
from day28.storage.sites import Site
from day28.storage.workspace import Workspace
from day28.validation.extracts import Extract
from day28.validation.reader import with_options
from day28.validation.sources.answer import Answer
from day28.validation.sources.session import Glance, Session
from day28.validation.table import MappedColumn
from day28.validation.vocabulary import header_key

# An answer that lacks more samples than this is a part of the LIMS, and says nothing of the rest.
_FEW_GONE, _MOST_GONE = 3, 0.25


@dataclass(frozen=True)
class Fetched:
    """A `whole` answer has every row of the query. `known` is what was last pulled of its samples."""

    answer: Answer
    whole: bool
    known: pd.DataFrame
    names: Names


@dataclass(frozen=True)
class Taking:
    """`afresh` takes unchanged samples too, and `restoring` those whose pull was undone.

    With `new_terms` they may be read in another way than before.
    """

    afresh: bool
    new_terms: bool
    restoring: bool
    trusted: bool
    by: str
    dry_run: bool


def fetch(
    workspace: Workspace,
    site: Site,
    source: Source,
    session: Session,
    glance: Glance,
    last: Glance | None,
    names: Names,
) -> Fetched:
    """Only the samples that changed since the `last` glance, where that accounts for every row."""
    layout = layout_of(session, source, site)
    if last and last.since and session.changed and layout.sample:
        answer = Answer(layout, session.changed_samples(last.since, layout.sample))
        with workspace.read() as connection:
            known = pulled.known(connection, site, answer.groups.index.tolist())
        # Otherwise a row was deleted, or has arrived with an old time of change.
        adds_up = last.rows - known["rows"].sum() + len(answer) == glance.rows
        # Only all rows can show whether a new test's name has taken the place of another.
        if adds_up and {*answer.texts_in(names.test_column)} <= {*names.tests}:
            return Fetched(answer, False, known, names)
    answer = Answer(layout, session.everything())
    column = answer.test_column(with_options(site.reading, options_of(source)))
    found = names.now(session.columns, column, answer.texts_in(column))
    with workspace.read() as connection:
        return Fetched(answer, True, pulled.known(connection, site), found)


def store(
    workspace: Workspace,
    site: Site,
    source: Source,
    fetched: Fetched,
    taking: Taking,
    clock: Callable[[], datetime],
    bookmark: Callable[[sa.Connection, Site, bool, Names], dict[str, Any]],
) -> tuple[IngestReport | None, list[Message]]:
    """One transaction holds the loads, what is noted of their samples, and the `bookmark`."""
    answer, known, groups = fetched.answer, fetched.known, fetched.answer.groups
    same = (known["print"].reindex(groups.index, fill_value=0) == groups["print"]).to_numpy()
    undone = groups.index.isin(known.index[known["undone"]])
    anew = taking.new_terms or (fetched.whole and fetched.names.renamed)
    wanted = np.where(undone, ~same | taking.restoring, ~same | taking.afresh | anew)
    absent = known[~known.index.isin(groups.index)]
    gone = absent.index[~absent["undone"]].tolist()
    notes = [Message("lims.restored", count=count)] if (count := int((undone & wanted).sum())) else []
    if len(gone) > max(_FEW_GONE, _MOST_GONE * len(known)):
        notes, gone = [*notes, Message("lims.many_gone", count=len(gone))], []
    first_day = answer.first_day(site.settings.timezone) if gone else pd.NaT

    with (
        site_lock(workspace, site.name),
        recording(workspace, site.name, site.kind, clock(), by=taking.by, dry_run=taking.dry_run) as recorder,
    ):
        connection, trusted = recorder.connection, taking.trusted
        headers = _Headers({*recorder.site.reading.seen} if trusted else None)
        pulled.forget(connection, site, [*gone, *absent.index[absent["undone"]]])
        pulled.forget(connection, site, groups.index[undone & wanted].tolist(), only_undone=True)
        for chosen, content in answer.batches(wanted, ~wanted & ~undone) if wanted.any() or gone else ():
            extract = Extract(True, taking.trusted, gone, first_day, [] if anew else [*fetched.names.used])
            file = LabFile(ORIGIN, site.kind, content, options_of(source))
            load_id, taken = _add(recorder, file, extract)
            headers.tables += [file.table.mapping] if file.table else []
            pulled.add(connection, site, groups.iloc[chosen if load_id else chosen[~same[chosen]]], load_id)
            gone, trusted = [], trusted or taken
        names = headers.noted_in(fetched.names, anew)
        lims.update(connection, site, bookmark=bookmark(connection, recorder.site, trusted, names))
    report = recorder.report
    report.notes = list(dict.fromkeys(report.notes))
    return report if report.changed else None, notes


@dataclass
class _Headers:
    """How each batch's headers were read. Those `seen` before are no news, nor is any in a first pull."""

    seen: set[str] | None
    tables: list[list[MappedColumn]] = field(default_factory=list)

    def noted_in(self, names: Names, every_row: bool) -> Names:
        if not self.tables:
            return names
        read = [each for table in self.tables for each in table]
        used = {each.column: each.header for each in read if each.use not in ("unmapped", "ignored")}
        unknown = {
            each.header
            for each in read
            if each.use == "unmapped"
            if each.header in names.unknown or not (self.seen is None or header_key(each.header) in self.seen)
        }
        return names.after_reading(used, unknown, every_row)


def _add(recorder: Recorder, file: LabFile, extract: Extract) -> tuple[int | None, bool]:
    """The batch's load if it made one, and whether its rows were taken, or wait whole for an answer."""
    report = recorder.report
    loads, asked = len(report.loads), len(report.questions)
    file.current = extract
    try:
        recorder.add_table(file.read(context_of(recorder.site)), file.name, file)
        taken = all(question.topic != "other site" for question in report.questions[asked:])
    except UnsettledError as error:
        if not error.choices:
            raise
        recorder.hold_unsettled(file, error)
        taken = False
    report.questions = list({question.id: question for question in report.questions}.values())
    return report.loads[-1] if len(report.loads) > loads else None, taken
