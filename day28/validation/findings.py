"""What reading a file's tables found, put together for the file: doubts, obstacles and notes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from day28.domain.columns import STRENGTH
from day28.domain.errors import InputError
from day28.domain.messages import Message
from day28.validation.doubts import Choice, Doubt, UnsettledError, choose_mapping
from day28.validation.drafts import Draft, Field, Query
from day28.validation.headers import on_sheet, strength_age
from day28.validation.options import CHOICES, ReadOptions
from day28.validation.rows import commonest, ranges
from day28.validation.vocabulary import header_key

_MOST_NAMED = 30
_MOST_EVIDENCE = 8
_MOST_OBSTACLES = 10


def doubts_of(drafts: list[Draft]) -> list[Doubt]:
    """A doubt that every sheet with its headers has is asked once. Else it is about its own sheet."""
    alike: dict[str, list[tuple[Draft, Query]]] = defaultdict(list)
    for draft in drafts:
        for query in draft.queries:
            alike[_key(query.topic, query.answers[0].mapping)].append((draft, query))
    doubts = []
    for group in alike.values():
        asked, headers = (
            {draft.sheet_name for draft, _ in group},
            {each.header for each in group[0][1].fields},
        )
        others = [draft for draft in drafts if draft.sheet_name not in asked]
        if any(each.header in headers for draft in others for each in draft.fields):
            doubts += [_doubt(query, draft.sheet_name) for draft, query in group]
        else:
            doubts.append(_doubt(group[0][1], ""))
    return list({doubt.key: doubt for doubt in [*doubts, *_uncomputed(drafts)]}.values())


def _key(topic: str, about: Iterable[str]) -> str:
    keys = "|".join(sorted(map(header_key, about)))
    return f"{topic}:{hashlib.sha256(keys.encode()).hexdigest()[:16]}"


def _doubt(query: Query, sheet: str) -> Doubt:
    prefix = on_sheet(sheet, "")
    headers = {each.header for each in query.fields if sheet and not each.header.startswith(prefix)}
    choices = tuple(
        Choice(
            answer.name,
            answer.label,
            ReadOptions({prefix * (key in headers) + key: said for key, said in answer.mapping.items()}),
        )
        for answer in query.answers
    )
    cause = Message("doubts.on_sheet", sheet=sheet, cause=query.cause) if sheet else query.cause
    evidence = tuple(each.evidence() for each in query.fields[:_MOST_EVIDENCE])
    key = _key(query.topic, {header for choice in choices for header in choice.options.mapping})
    return Doubt(key, Message("doubts.stated", cause=cause), evidence, choices, _columns(query.fields))


def _columns(fields: Iterable[Field]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(STRENGTH if strength_age(each.name) else each.name for each in fields))


def _uncomputed(drafts: list[Draft]) -> list[Doubt]:
    """No option can supply a formula's value, so the only choice is to go without it for now."""
    found = [(draft, each, rows) for draft in drafts for each, rows in draft.uncomputed.items()]
    if not found:
        return []
    places = [f"{draft.sheet_name}!{cells}" for draft, each, rows in found for cells in ranges(each, rows)]
    count = sum(len(rows) for _, _, rows in found)
    text = Message("doubts.stated", cause=Message("doubts.formulas", count=count, cells=_some(places)))
    evidence = tuple(
        Message(
            "doubts.formula_cells",
            header=each.header,
            sheet=draft.sheet_name,
            cells=_some([f"{each.letter}{row}" for row in rows]),
        )
        for draft, each, rows in found[:_MOST_EVIDENCE]
    )
    wait = Choice("leave-out", Message("doubts.go_without_formulas"), ReadOptions())
    return [Doubt(_key("formulas", places), text, evidence, (wait,), _columns(each for _, each, _ in found))]


def _some(names: Sequence[str | Message]) -> Message:
    return Message("reading.some", names=names[:_MOST_NAMED], more=max(len(names) - _MOST_NAMED, 0))


def as_obstacle(doubt: Doubt) -> InputError:
    """A doubt where nothing can wait for its answer, as in a file of what-ifs."""
    cause = doubt.text.params["cause"]
    if not (choices := [choice for choice in doubt.choices if choice.options.mapping]):
        return InputError(cause)
    remedy = choose_mapping([choice.options.mapping for choice in choices])
    return UnsettledError(cause, remedy, "doubt", tuple(each.name for each in choices), doubt=doubt)


def has_own_option(obstacle: InputError) -> str | None:
    """The option that settles this obstacle for the whole file, if there is one."""
    option = obstacle.option if isinstance(obstacle, UnsettledError) else None
    return option if option in CHOICES else None


def refuse(obstacles: list[InputError]) -> None:
    """Raises one error that names every obstacle. Of those that one option settles, it names the first."""
    distinct: dict[str | Message, InputError] = {}
    for each in obstacles:
        distinct.setdefault(has_own_option(each) or each.message, each)
    if len(found := list(distinct.values())) == 1:
        raise found[0]
    if found:
        numbered = [
            Message("reading.numbered", number=number, problem=each.message)
            for number, each in enumerate(found[:_MOST_OBSTACLES], 1)
        ]
        message = Message("reading.several_obstacles", count=len(found), problems=numbered)
        questions = [each for each in found if isinstance(each, UnsettledError)]
        raise UnsettledError.of_all(message, questions) if questions == found else InputError(message)


def notes_of(drafts: list[Draft], rows: Mapping[Draft, int], left_out: Sequence[Message]) -> list[Message]:
    """How each sheet was read. Sheets that were read alike share a line."""
    alike: dict[tuple[Message, ...], list[Draft]] = defaultdict(list)
    for draft in drafts:
        alike[tuple(draft.told)].append(draft)
    notes = []
    for told, group in alike.items():
        sheets = list(dict.fromkeys(draft.sheet_name for draft in group if draft.sheet_name))
        if told or len(left_out) + len({draft.sheet_name for draft in drafts}) > 1:
            how = [Message("reading.rows_read", count=sum(rows[draft] for draft in group)), *told]
            notes.append(
                Message("reading.sheets_read", count=len(sheets), sheets=_some(sheets), how=how)
                if sheets
                else Message("reading.table_read", how=how)
            )
    if left_out:
        notes.append(Message("reading.sheets_left_out", sheets=_some(left_out)))
    if encoding := drafts[0].block.sheet.encoding:
        notes.append(Message("reading.encoding_guessed", encoding=encoding))
    labels = Counter(label for draft in drafts for label in (*draft.block.summaries, *draft.footer))
    if labels:
        notes.append(Message("reading.summaries_left_out", labels=commonest(labels)))
    return notes
