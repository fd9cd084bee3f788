"""What a product's verdict rests on and what it leaves out, in sentences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from day28.domain.standards.limits import Specification
from day28.domain.standards.rules import SITE_RULE
from day28.domain.standards.verdicts import Verdict

ODD_AGE, UNDATED = "at an odd age", "undated"
_NAMED = 8

Label = Callable[[str], str]


@dataclass(frozen=True)
class LeftOut:
    """A result that no rule saw. `state` is quarantined, in question, undated, at an odd age or withdrawn.

    A whole column in question has no `sample`, and a whole file no `column` either.
    """

    state: str
    sample: str | None
    date: date | None
    column: str | None
    value: str | None
    reason: str


def failures(verdicts: Sequence[Verdict]) -> list[str]:
    return [
        f"{each.title}: {each.reason}" + (", by the site's own limit." if each.standard == SITE_RULE else ".")
        for each in verdicts
        if each.conforms is False
    ]


def not_judged(verdicts: Sequence[Verdict], left_out: Sequence[LeftOut], label: Label) -> list[str]:
    """Why the verdict is not whole."""
    lines = results_by_state(left_out, label)
    lacking = [each for each in verdicts if each.conforms is None and each.status != "judged elsewhere"]
    untested = [each for each in lacking if not each.results]
    lines += _listed("Not tested in the period", (label(each.column) for each in untested))
    unconfirmed = [each for each in lacking if each.offer and each.limit is None]
    lines += _listed("Limit unconfirmed", (label(each.column) for each in unconfirmed))
    by_reason: dict[str, list[str]] = {}
    for each in lacking:
        said = each.steps or (not each.results and each.limit is not None and each.status != "limit needed")
        if not said and each not in unconfirmed:
            by_reason.setdefault(each.reason, []).append(label(each.column))
    return lines + [f"{', '.join(dict.fromkeys(names))}: {reason}." for reason, names in by_reason.items()]


def notes(
    specification: Specification, verdicts: Sequence[Verdict], withdrawn: Sequence[LeftOut], label: Label
) -> list[str]:
    """What a reader must know, although it holds no verdict back."""
    marked = [limit for limit in specification.requirements if limit.elsewhere]
    judged = {each.limit_key for each in verdicts}
    waiting = [
        limit
        for limit in specification.requirements
        if limit.need in ("optional", "once confirmed") and limit.key not in judged and not limit.elsewhere
    ]
    return [
        *_listed("Judged elsewhere, as the site has marked", (label(limit.column) for limit in marked)),
        *_listed("No part of the verdict until confirmed", (label(limit.column) for limit in waiting)),
        *specification.warnings,
        *results_by_state(withdrawn, label),
    ]


def results_by_state(results: Sequence[LeftOut], label: Label) -> list[str]:
    by_state: dict[str, list[LeftOut]] = {}
    for each in results:
        by_state.setdefault(each.state, []).append(each)
    lines = []
    for state, own in by_state.items():
        more = f"; and {len(own) - _NAMED} more" if len(own) > _NAMED else ""
        lines.append(f"{state.capitalize()}: {'; '.join(named(each, label) for each in own[:_NAMED])}{more}.")
    return lines


def named(result: LeftOut, label: Label) -> str:
    if not result.column or not result.value:
        return result.reason
    where = " ".join(filter(None, (result.sample, f"of {result.date}" if result.date else "")))
    why = f" ({result.reason})" if result.reason else ""
    return f"{where + ', ' if where else ''}{label(result.column)} {result.value}{why}"


def _listed(heading: str, names: Iterable[str]) -> list[str]:
    listed = ", ".join(dict.fromkeys(names))
    return [f"{heading}: {listed}."] if listed else []
