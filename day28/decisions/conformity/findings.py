"""What a product's verdict rests on and what it leaves out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from day28.domain.messages import Message, Text
from day28.domain.standards.limits import Specification
from day28.domain.standards.requirement import Limit
from day28.domain.standards.rules import SITE_RULE
from day28.domain.standards.verdicts import Verdict

ODD_AGE, UNDATED, WITHDRAWN = "at an odd age", "undated", "withdrawn"
_NAMED = 8

Label = Callable[[str], Text]


@dataclass(frozen=True)
class LeftOut:
    """A result that no rule saw. `state` is quarantined, in question, undated, at an odd age or withdrawn.

    A whole column in question has no `sample`, and a whole file no `column` either.
    """

    state: str
    sample: str | None
    date: date | None
    column: str | None
    value: Text | None
    reason: Text


def state_name(state: str) -> Message:
    return Message("conformity.state", state=state.replace(" ", "_"))


def failures(verdicts: Sequence[Verdict]) -> list[Text]:
    return [
        Message(
            "conformity.failure_of_own_limit" if each.standard == SITE_RULE else "conformity.failure",
            rule=each.title,
            reason=each.reason,
        )
        for each in verdicts
        if each.conforms is False
    ]


def not_judged(verdicts: Sequence[Verdict], left_out: Sequence[LeftOut], label: Label) -> list[Text]:
    """Why the verdict is not whole."""
    lines = results_by_state(left_out, label)
    lacking = [each for each in verdicts if each.conforms is None and each.status != "judged elsewhere"]
    set_aside = {each.column for each in left_out}
    if untested := [each for each in lacking if not each.results and each.column not in set_aside]:
        lines.append(Message("conformity.not_tested", properties=_properties(untested, label)))
    if unconfirmed := [each for each in lacking if each.offer and each.limit is None]:
        lines.append(Message("conformity.unconfirmed", properties=_properties(unconfirmed, label)))
    by_reason: dict[Text, list[Verdict]] = {}
    for each in lacking:
        said = each.steps or (not each.results and each.limit is not None and each.status != "limit needed")
        if not said and each not in unconfirmed:
            by_reason.setdefault(each.reason, []).append(each)
    for reason, alike in by_reason.items():
        lines.append(Message("conformity.not_judged", properties=_properties(alike, label), reason=reason))
    return lines


def notes(
    specification: Specification, verdicts: Sequence[Verdict], withdrawn: Sequence[LeftOut], label: Label
) -> list[Text]:
    """What a reader must know, although it holds no verdict back."""
    marked = [limit for limit in specification.requirements if limit.elsewhere]
    judged = {each.limit_key for each in verdicts}
    waiting = [
        limit
        for limit in specification.requirements
        if limit.need in ("optional", "once confirmed") and limit.key not in judged and not limit.elsewhere
    ]
    lines = []
    if marked:
        lines.append(Message("conformity.elsewhere", properties=_properties(marked, label)))
    if waiting:
        lines.append(Message("conformity.until_confirmed", properties=_properties(waiting, label)))
    return [*lines, *specification.warnings, *results_by_state(withdrawn, label)]


def results_by_state(results: Sequence[LeftOut], label: Label) -> list[Text]:
    """One message a state. It names each sample once, and a reason that all share once."""
    by_state: dict[str, dict[tuple[Text, Text], list[Message]]] = {}
    for each in results:
        samples = by_state.setdefault(each.state, {})
        if each.column and each.value:
            where = (
                Message("conformity.sample_of_day", sample=each.sample, day=each.date)
                if each.date
                else each.sample
            )
            result = Message("conformity.result", property=label(each.column), value=each.value)
            samples.setdefault((where or "", each.reason), []).append(result)
        else:
            samples.setdefault((each.reason, ""), [])
    lines: list[Text] = []
    for state, samples in by_state.items():
        first, *others = (reason for _, reason in samples)
        shared = first if all(reason == first for reason in others) else ""
        named = [
            Message(
                "conformity.results_of_sample",
                parts=filter(None, (where, *values)),
                reason="" if shared else reason,
            )
            for (where, reason), values in islice(samples.items(), _NAMED)
        ]
        more = len(samples) - len(named)
        lines.append(
            Message("conformity.set_aside", state=state_name(state), results=named, more=more, reason=shared)
        )
    return lines


def _properties(judged: Iterable[Verdict | Limit], label: Label) -> list[Text]:
    return list(map(label, dict.fromkeys(each.column for each in judged)))
