"""What a product's verdict rests on and what it leaves out, in sentences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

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
    set_aside = {each.column for each in left_out}
    untested = [each for each in lacking if not each.results and each.column not in set_aside]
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
    """One sentence a state. It names each sample once, and a reason that all share once."""
    by_state: dict[str, dict[tuple[str, str], list[str]]] = {}
    for each in results:
        where = " ".join(filter(None, (each.sample, f"of {each.date}" if each.date else "")))
        if each.column and each.value:
            values = by_state.setdefault(each.state, {}).setdefault((where, each.reason), [])
            values.append(f"{label(each.column)} {each.value}")
        else:
            by_state.setdefault(each.state, {}).setdefault((each.reason, ""), [])
    lines = []
    for state, samples in by_state.items():
        reasons = {reason for _, reason in samples}
        shared = reasons.pop() if len(reasons) == 1 else ""
        named = [
            ", ".join(filter(None, (where, *values))) + _bracketed("" if shared else reason)
            for (where, reason), values in islice(samples.items(), _NAMED)
        ]
        more = f"; and {len(samples) - _NAMED} more" if len(samples) > _NAMED else ""
        lines.append(f"{state.capitalize()}: {'; '.join(named)}{more}{_bracketed(shared)}.")
    return lines


def _bracketed(text: str) -> str:
    return f" ({text})" if text else ""


def _listed(heading: str, names: Iterable[str]) -> list[str]:
    listed = ", ".join(dict.fromkeys(names))
    return [f"{heading}: {listed}."] if listed else []
