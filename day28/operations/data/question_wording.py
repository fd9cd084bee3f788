"""Puts a stored question into words: what is in doubt, the evidence, and the answers to choose from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from day28.domain.columns import AGE, DATE, SAMPLE_ID, describe
from day28.domain.wording import counted
from day28.operations.data.ingest_report import Option, Question
from day28.operations.data.listing import as_text, last_values, sample_name
from day28.operations.records import as_records
from day28.storage import questions
from day28.storage.questions import WHOLE_SAMPLE, Asked
from day28.storage.results import KEY
from day28.storage.sites import Site
from day28.validation.record import is_measurement
from day28.validation.table import locate

_LINES_SHOWN = 10
_CELLS_READ = 400
_MEANWHILE = "Until this is answered, forecasts believe the low value and no verdict counts it."
_WHY = {
    "reverts": "puts back values that were corrected",
    "older copy": "lacks results that an earlier save had",
    "column": "has a column emptied",
    "many": "has many cells emptied",
    "failure": "has a failing result emptied",
    "name": "has an id or a date emptied",
    "rows": "lacks rows that it had",
}

_Words = tuple[str, list[str], dict[str, str]]
"""The question, its evidence, and its answers by name, the suggested one first."""


def worded(connection: sa.Connection, site: Site, asked: Sequence[Asked]) -> list[Question]:
    held, found = questions.cells_of(connection, asked), []
    for each in asked:
        cells = held[held["question_id"] == each.id].astype(dict.fromkeys([KEY, "row"], "Int64"))
        keys = cells[KEY].dropna().unique().tolist()
        shown = as_records(cells.head(_CELLS_READ))
        named = {cell[KEY] for cell in shown if cell[KEY]} | set(each.details.get("candidates", ()))
        subject = _Subject(site, each, cells, shown, last_values(connection, site, named))
        text, evidence, choices = _TOPICS[each.topic](subject)
        options = [Option(*choice) for choice in choices.items()]
        found.append(
            Question(
                each.id,
                each.topic,
                text,
                evidence,
                options,
                options[0].name,
                each.file,
                each.load_id,
                each.asked_at,
                keys,
            )
        )
    return found


@dataclass(frozen=True)
class _Subject:
    site: Site
    asked: Asked
    cells: pd.DataFrame
    shown: list[dict[str, Any]]
    stored: dict[int, dict[str, str]]

    def name(self, key: int) -> str:
        return sample_name(self.site, key, self.stored[key])

    def amount(self, name: str, text: str) -> str:
        column = describe(name, self.site.kind)
        return f"{text} {column.unit if column else ''}".strip()

    def lines(self, say: Callable[[dict[str, Any]], str]) -> list[str]:
        lines = [f"{self.name(cell[KEY])}{say(cell)}{_place(cell)}" for cell in self.shown[:_LINES_SHOWN]]
        return _with_the_rest(lines, len(self.cells))

    def rows(self) -> Iterator[list[dict[str, Any]]]:
        for position in list(dict.fromkeys(cell["position"] for cell in self.shown))[:_LINES_SHOWN]:
            yield [cell for cell in self.shown if cell["position"] == position]


def _with_the_rest(lines: list[str], total: int) -> list[str]:
    return lines + ([f"and {total - len(lines)} more"] if total > len(lines) else [])


def _place(cell: dict[str, Any]) -> str:
    place = locate("", cell["sheet"], cell["cell"] and f"{cell['cell']}{cell['row']}", None)
    return f" ({place})" if place else ""


def _old_beside_new(subject: _Subject) -> list[str]:
    def say(cell: dict[str, Any]) -> str:
        if cell["name"] == WHOLE_SAMPLE:
            cell["cell"] = None
            return " is no longer there"
        old = subject.stored[cell[KEY]].get(cell["name"])
        old = subject.amount(cell["name"], old) if old else "nothing"
        return f", {subject.site.label(cell['name'])}: {old} on record, now {as_text(cell) or 'empty'}"

    return subject.lines(say)


def _taking_back(subject: _Subject) -> _Words:
    why = subject.asked.details["why"]
    choices = {
        "keep": "Keep what is on record",
        "follow": "Follow the file; the history keeps the old values",
    }
    if why == ["reverts"] and not any(cell["name"] in subject.stored[cell[KEY]] for cell in subject.shown):
        text = f"{subject.asked.file} has values again that were withdrawn. Should they be used again?"
        return text, _old_beside_new(subject), dict(reversed(choices.items()))
    told = why[:1] if why[0] in ("reverts", "older copy") else [each for each in why if each != "many"] or why
    guess = " It may be an older copy." if why[0] in ("reverts", "older copy") else ""
    what = " and ".join(_WHY[each] for each in told)
    text = f"{subject.asked.file} {what}.{guess} Should the record follow it?"
    return text, _old_beside_new(subject), choices


def _corrections(subject: _Subject) -> _Words:
    details, file = subject.asked.details, subject.asked.file
    columns = ", ".join(subject.site.label(name) for name in subject.cells["name"].unique()[:4])
    samples = counted(subject.cells[KEY].nunique(), "sample")
    what = {
        "many": f"changes {samples} in: {columns}. A column may have been sorted alone, or shifted",
        "all results": f"replaces every result of {samples}. It may hold other samples with the same ids",
        "failure": f"replaces a failing result that came from elsewhere, in {samples}",
    }[details["why"]]
    choices = {"keep": "No: keep what is on record", "follow": "Yes: correct it"}
    if details["may_be_new"]:
        choices["new"] = "No, they are other samples or specimens: add them"
    return f"{file} {what}. Is that a correction?", _old_beside_new(subject), choices


def _zero(subject: _Subject) -> _Words:
    text = (
        f"{subject.asked.file} has a strength of 0. Was it not measured, or did the specimen fail to harden?"
    )
    evidence = subject.lines(lambda cell: f", {subject.site.label(cell['name'])}: 0")
    choices = {"ignore": "It was not measured", "written": "It was tested, and had no strength"}
    return text, [*evidence, _MEANWHILE], choices


def _slip(subject: _Subject) -> _Words:
    if subject.asked.details["slip"] == "zero":
        return _zero(subject)
    slip, first = subject.asked.details["slip"], subject.shown[0]
    label, cause = subject.site.label(first["name"]), "its decimal point may have slipped"
    cause = cause if slip == "decimal" else f"it may be in {slip}"
    written, likely = (
        subject.amount(first["name"], f"{round(first[what], 2):g}") for what in ("number", "likely")
    )
    if len(subject.cells) == 1:
        sample = subject.name(first[KEY])
        text = f"{sample}: {label} of {written} is far from the usual; {cause}. Is it {likely}?"
        choices = {"likely": f"Yes, it is {likely}", "written": f"No, it is {written}"}
    else:
        cause = cause.replace("its", "their").replace("it may", "they may")
        text = f"{len(subject.cells)} values of {label} are far from the usual; {cause}. Are they?"
        choices = {"likely": f"Yes: read {written} as {likely}", "written": "No: they are right as written"}
    column = describe(first["name"], subject.site.kind)
    if column and column.possible and not subject.cells["number"].between(*column.possible).all():
        del choices["written"]
    evidence = subject.lines(lambda cell: f": {as_text(cell)} as written, or {round(cell['likely'], 2):g}")
    if (subject.cells["number"] < subject.cells["likely"]).any():
        evidence.append(_MEANWHILE)
    return text, evidence, {**choices, "ignore": "Use neither"}


def _identity(subject: _Subject) -> _Words:
    site, evidence, count = subject.site, [], subject.cells["position"].nunique()
    candidates = subject.asked.details.get("candidates", [])
    for row in subject.rows():
        values = {cell["name"]: as_text(cell) for cell in row}
        place = locate(subject.asked.file, row[0]["sheet"], None, row[0]["row"])
        evidence.append(f"{place}: {_values(subject, values, values)}")
        for key in candidates or filter(None, [row[0][KEY]]):
            evidence.append(f"On record as #{key}: {_values(subject, subject.stored[key], values)}")
    results = [cell for cell in subject.shown if cell[KEY] and is_measurement(cell["name"], site)]
    agree = [as_text(cell) == old for cell in results if (old := subject.stored[cell[KEY]].get(cell["name"]))]
    is_undated = all(cell["name"] != DATE[site.kind] for cell in subject.shown)
    is_alike = 2 * sum(agree) >= len(agree) or is_undated
    if subject.asked.details.get("copies"):
        text = f"{subject.asked.file} has {counted(count, 'row')} twice. Are they copies?"
        choices = {"ignore": "Yes: count each once", "new": "No: they are further samples"}
        return text, _with_the_rest(evidence, count), choices
    others = {"new": "Another sample: add it", "ignore": "Leave the row out"}
    if count > 1:
        text = f"{count} rows of {subject.asked.file} may be samples that are on record, or new ones. Which?"
        evidence += [f"and {count - _LINES_SHOWN} more"] if count > _LINES_SHOWN else []
        same = {"same": "Each is the sample shown with it"} if subject.cells[KEY].notna().all() else {}
        new = {"new": "They are other samples: add them"}
        return text, evidence, {**(same | new if is_alike else new | same), "ignore": "Leave the rows out"}
    row_name = sample_name(site, None, {cell["name"]: as_text(cell) for cell in subject.shown})
    if not candidates:
        return (
            f"{row_name} has no date, and no sample has its id. Is it new?",
            evidence,
            dict(reversed(others.items())),
        )
    same = {
        "same" + (str(turn) if turn > 1 else ""): f"The same sample as {subject.name(key)}"
        for turn, key in enumerate(candidates, 1)
    }
    if subject.asked.details.get("vanished"):
        same["replace"] = f"Another sample, and {subject.name(candidates[0])} was deleted"
    text = f"In {subject.asked.file}, {row_name} may be a sample that is on record, or another one. Which?"
    return text, evidence, same | others if is_alike else {"new": others["new"], **same, **others}


def _values(subject: _Subject, values: dict[str, str], beside: dict[str, str]) -> str:
    naming = [SAMPLE_ID, DATE[subject.site.kind], AGE]
    names = [name for name in dict.fromkeys([*naming, *beside, *values]) if name in values]
    return ", ".join(f"{subject.site.label(name)} {values[name]}" for name in names[:14])


def _other_site(subject: _Subject) -> _Words:
    signs, site = subject.asked.details, subject.site
    say: dict[str, Callable[[Any], list[str]]] = {
        "site": lambda name: [f"The same file is loaded at the site {name}."],
        "contradicted": lambda count: [
            f"{count} rows have the id or date of a sample on record, and other results."
        ],
        "headers": lambda headers: [f"Its headers are new to {site.name}: {', '.join(headers)}."],
        "labels": lambda labels: [f"{site.name} has none of its products or mills: {', '.join(labels)}."],
        "ids": lambda ids: [f"Its ids are like {ids[0]}, and this site's like {ids[1]}."],
        "days": lambda days: [
            f"It covers {days[0]} to {days[1]}, and has none of the samples on record for then."
        ],
        "values": lambda columns: [
            f"{site.label(name)} is about {median:.4g}; here it is usually {low:.4g} to {high:.4g}."
            for name, (median, low, high) in list(columns.items())[:4]
        ],
    }
    choices = {"ignore": "No: do not load it", "load": f"Yes: load it into {site.name}"}
    looks = "looks like another site's"
    if "contradicted" in signs:
        choices |= {
            "load": "Yes, and it corrects these samples",
            "new": "Yes, and all its rows are new samples",
        }
        looks = "may be another site's, or have its rows shifted"
    text = f"{subject.asked.file} {looks}, so none of it is stored. Is it right for {site.name}?"
    return text, [line for sign, facts in signs.items() for line in say[sign](facts)], choices


def _reading(subject: _Subject) -> _Words:
    doubt = subject.asked.details
    choices = {choice["name"]: choice["label"] for choice in doubt["choices"]}
    return f"{subject.asked.file}: {doubt['text']}", doubt["evidence"], choices


def _takeover(subject: _Subject) -> _Words:
    pairs, count = subject.asked.details["pairs"], subject.asked.details["count"]
    text = (
        f"An earlier day28 replaced the date of {counted(count, 'sample')} together with "
        "its id or results. Were these other samples?"
    )
    evidence = _with_the_rest([f"{old} became {new}" for old, new in pairs], count)
    choices = {
        "restore": "Yes: restore the earlier samples, each with its own results",
        "keep": "No: they were corrections",
    }
    return text, evidence, choices


def _too_early(subject: _Subject) -> _Words:
    text = (
        f"An earlier day28 stored {counted(len(subject.cells), 'result')} before the test was due. Withdraw?"
    )
    evidence = subject.lines(
        lambda cell: f", {subject.site.label(cell['name'])}: {subject.stored[cell[KEY]].get(cell['name'])}"
    )
    return text, evidence, {"withdraw": "Yes: it cannot have been measured", "confirm": "No: it is right"}


_TOPICS: dict[str, Callable[[_Subject], _Words]] = {
    "taking back": _taking_back,
    "corrections": _corrections,
    "slip": _slip,
    "identity": _identity,
    "other site": _other_site,
    "reading": _reading,
    "takeover": _takeover,
    "too early": _too_early,
}
