"""What reading a file's tables found, put together for the file: doubts, obstacles and notes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from day28.domain.columns import STRENGTH
from day28.domain.errors import InputError
from day28.domain.wording import counted
from day28.validation.doubts import Choice, Doubt
from day28.validation.drafts import Draft, Field, Query
from day28.validation.headers import on_sheet, strength_age
from day28.validation.options import ReadOptions, UnsettledError
from day28.validation.rows import ranges
from day28.validation.vocabulary import header_key

_MOST_NAMED = 30
_MOST_EVIDENCE = 8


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
    text = f"Sheet {sheet}: {query.text[0].lower()}{query.text[1:]}" if sheet else query.text
    evidence = tuple(each.evidence() for each in query.fields[:_MOST_EVIDENCE])
    key = _key(query.topic, {header for choice in choices for header in choice.options.mapping})
    return Doubt(key, f"{text}.", evidence, choices, _columns(query.fields))


def _columns(fields: Iterable[Field]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(STRENGTH if strength_age(each.name) else each.name for each in fields))


def _uncomputed(drafts: list[Draft]) -> list[Doubt]:
    """No option can supply a formula's value, so the only choice is to go without it for now."""
    found = [(draft, each, rows) for draft in drafts for each, rows in draft.uncomputed.items()]
    if not found:
        return []
    places = [f"{draft.sheet_name}!{cells}" for draft, each, rows in found for cells in ranges(each, rows)]
    count = sum(len(rows) for _, _, rows in found)
    text = (
        f"{counted(count, 'cell holds', 'cells hold')} a formula and no value: {_some(places)}. "
        "Open the workbook in a spreadsheet, mend any that show an error, save it and load it again."
    )
    evidence = tuple(
        f"{each.header!r} on sheet {draft.sheet_name}: {_some([f'{each.letter}{row}' for row in rows])}"
        for draft, each, rows in found[:_MOST_EVIDENCE]
    )
    wait = Choice(
        "leave-out", "Go without these cells until the workbook is saved with values", ReadOptions()
    )
    return [Doubt(_key("formulas", places), text, evidence, (wait,), _columns(each for _, each, _ in found))]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def as_obstacle(doubt: Doubt) -> InputError:
    """A doubt where nothing can wait for its answer, as in a file of what-ifs."""
    choices = [choice for choice in doubt.choices if choice.options.mapping]
    if not choices:
        cause, _, remedy = doubt.text.rstrip(".").rpartition(". ")
        return InputError(f"{cause}; {remedy[0].lower()}{remedy[1:]}")
    remedy = " or ".join(
        " ".join(f'--map "{header}={said}"' for header, said in choice.options.mapping.items())
        for choice in choices
    )
    cause = doubt.text[0].lower() + doubt.text[1:].rstrip(".")
    return UnsettledError(
        f"{cause}; add {remedy}", "doubt", tuple(each.name for each in choices), doubt=doubt
    )


def has_own_option(obstacle: InputError) -> str | None:
    """The option that settles this obstacle for the whole file, if there is one."""
    option = obstacle.option if isinstance(obstacle, UnsettledError) else None
    return option if option in ("kind", "dates", "decimal") else None


def refuse(obstacles: list[InputError]) -> None:
    """Raises one error that names every obstacle. Of those that one option settles, it names the first."""
    distinct: dict[str, InputError] = {}
    for each in obstacles:
        distinct.setdefault(has_own_option(each) or str(each), each)
    if len(found := list(distinct.values())) == 1:
        raise found[0]
    if found:
        listed = " ".join(f"({number}) {each}." for number, each in enumerate(found[:10], 1))
        message = f"{len(found)} things stand in the way. {listed[:-1]}"
        questions = [each for each in found if isinstance(each, UnsettledError)]
        raise UnsettledError.of_all(message, questions) if questions == found else InputError(message)


def notes_of(drafts: list[Draft], rows: Mapping[Draft, int], left_out: Mapping[str, str]) -> list[str]:
    """How each sheet was read. Sheets that were read alike share a line."""
    alike: dict[str, list[Draft]] = defaultdict(list)
    for draft in drafts:
        alike[", ".join(draft.told)].append(draft)
    notes = []
    for told, group in alike.items():
        sheets = list(dict.fromkeys(draft.sheet_name for draft in group if draft.sheet_name))
        if told or len(left_out) + len({draft.sheet_name for draft in drafts}) > 1:
            what = f"Sheet{'s' * (len(sheets) > 1)} {_some(sheets)}" if sheets else "The table"
            count = counted(sum(rows[draft] for draft in group), "row")
            notes.append(f"{what}: {', '.join(filter(None, (f'{count} read', told)))}.")
    if left_out:
        reasons = _some([f"{name} ({reason})" for name, reason in left_out.items()])
        notes.append(f"Left out: {reasons}.")
    if encoding := drafts[0].block.sheet.encoding:
        notes.append(f"The text was read as {encoding}; --encoding names another.")
    if labels := Counter(label for draft in drafts for label in draft.block.summaries):
        listed = ", ".join(f"{label} ({count})" for label, count in labels.most_common(8))
        notes.append(f"Rows left out as means, totals or limits: {listed}")
    return notes
