"""What a rule says of measured results."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

import numpy as np

from day28.domain.columns import Kind
from day28.domain.standards import arithmetic
from day28.domain.standards.designations import cube_class
from day28.domain.standards.entered import SPECIFIED
from day28.domain.standards.limits import ACCEPTANCE_NUMBERS, Specification, amount
from day28.domain.standards.requirement import unit_of
from day28.domain.standards.rules import Attributes, EachResult, Rule, Step
from day28.domain.standards.tables import EN_206
from day28.domain.wording import counted

Status = Literal[
    "conforms",
    "does not conform",
    "not enough results",
    "limit needed",
    "not fully judged",
    "judged elsewhere",
]

_FAR = 1e6
_PERCENTILE = 0.10  # no acceptance number lets a larger share lie outside
_SIGNS = {-1.0: "<", -0.5: "≤", 0.5: "≥", 1.0: ">"}
SIDES = {sign: side for side, sign in _SIGNS.items()}
"""Where the true value lies, for a result that was written as a bound."""


@dataclass(frozen=True)
class Measured:
    """Some results of one column, oldest first, and any `earlier` ones that a rule needs."""

    samples: list[str]
    dates: list[datetime | None]
    values: list[float]
    earlier: list[float]


@dataclass(frozen=True)
class Verdict:
    """One rule on one product. `value` is compared with `bound`; `limit` is what `limit_key` is set to.

    `offer` names the figure that waits to be confirmed. `judged` holds the rule's results where they are
    not simply the period's.
    """

    product: str
    standard: str
    rule: str
    title: str
    column: str
    unit: str
    conforms: bool | None
    status: Status
    reason: str
    results: int
    limit_key: str
    limit: float | None
    limit_source: str
    upper: bool
    value: float | None = None
    bound: float | None = None
    breaches: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    exclusive: bool = False
    offer: str | None = None
    judged: Measured | None = None


def judge(
    specification: Specification,
    kind: Kind,
    rule: Rule,
    title: str,
    results: np.ndarray,
    samples: np.ndarray,
    sides: np.ndarray,
) -> Verdict:
    """`sides` are those of SIDES, and 0 for an exact result."""
    limit = rule.limit
    lacking = f"the rule needs {counted(rule.needs, 'result')}, and the period has {len(results)}"
    verdict = Verdict(
        product=specification.product,
        standard=rule.standard,
        rule=rule.name,
        title=title,
        column=limit.column,
        unit=unit_of(limit.column, kind),
        conforms=None,
        status="not enough results",
        reason=lacking if len(results) else "not tested in the period",
        results=len(results),
        limit_key=limit.key,
        limit=limit.value,
        limit_source=limit.source,
        upper=rule.upper,
        exclusive=limit.exclusive,
    )
    if limit.value is None or (limit.key == SPECIFIED and not specification.standard):
        return replace(
            verdict, status="limit needed", reason=_asked(specification, kind, rule), offer=limit.offer
        )
    if len(results) < rule.needs:
        return verdict
    conforms = _whatever_the_true_values(rule, results, sides)
    if conforms is None:
        inexact = np.flatnonzero(sides)
        open_ended = inexact[sides[inexact] * (results[inexact] - rule.given) < 0]
        first = (open_ended if len(open_ended) else inexact)[0]
        written = f"{sign_of(sides[first])}{results[first]:.4g}"
        return replace(verdict, reason=f"{written} at {samples[first]} may lie on either side of the limit")
    breaches = [] if conforms else samples[rule.breaches(certain(rule, results, sides))].tolist()
    as_written = results
    if bool(rule.holds(results)) != conforms:
        # A bound lies on the limit, and its sign decides.
        results, verdict = _just_beyond(results, sides), replace(verdict, exclusive=not conforms)
    if not conforms and limit.proviso and with_limit(rule, limit.proviso.value).holds(results):
        between = f"{counted(len(breaches), 'result')} outside {amount(limit.value, limit.column, kind)}"
        return replace(verdict, status="not fully judged", reason=f"{between}: {limit.proviso.doubt}")
    # The count of results outside needs their signs; every other figure is from the results as written.
    results = results if isinstance(rule, Attributes) else as_written
    value, bound = float(rule.value(results)), float(rule.bound(results))
    if isinstance(rule, Attributes):
        reason = f"{value:g} of {len(results)} outside {amount(limit.value, limit.column, kind)}"
        if conforms or bound == arithmetic.acceptance_number(len(results)):
            reason += f", where {bound:g} may be"
        elif value <= _PERCENTILE * len(results):
            reason += "; how many may be is an unconfirmed figure"
            return replace(verdict, status="limit needed", reason=reason, offer=ACCEPTANCE_NUMBERS)
    else:
        if sign := _deciding_sign(rule, results, sides, conforms):
            reason = f"{sign}{value:.4g}, where the limit is {bound:.4g} {verdict.unit}".strip()
        else:
            reason = f"{_compared(value, bound, rule, conforms)} {verdict.unit}".strip()
        reason += f", broken {counted(len(breaches), 'time')}" if breaches else ""
    return replace(
        verdict,
        conforms=conforms,
        status="conforms" if conforms else "does not conform",
        reason=reason,
        value=value,
        bound=bound,
        breaches=breaches,
        steps=rule.steps(results),
    )


def overall(verdicts: Iterable[Verdict]) -> bool | None:
    """False as soon as one rule fails; True only once every rule that is judged here has passed."""
    found = {verdict.conforms for verdict in verdicts if verdict.status != "judged elsewhere"}
    return False if False in found else True if found == {True} else None


def certain(rule: Rule, results: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The results at their most favourable, so that a breach among them is certain."""
    return _pushed(rule, _just_beyond(results, sides), sides, 1)


def sign_of(side: float) -> str:
    """What stands before a result that was written as a bound. A mean of specimens has a mean side."""
    return _SIGNS.get(side) or ("<" if side < 0 else ">" if side > 0 else "")


def with_limit(rule: Rule, value: float) -> Rule:
    return replace(rule, limit=replace(rule.limit, value=value))


def _deciding_sign(rule: Rule, results: np.ndarray, sides: np.ndarray, conforms: bool) -> str:
    """The sign of the rule's value, where that is a bound: as the worst result, or as a mean on its limit."""
    if isinstance(rule, EachResult):
        beyond = _just_beyond(results, sides)
        return sign_of(sides[beyond.argmax() if rule.upper else beyond.argmin()])
    return "" if bool(rule.holds(results)) == conforms else "<" if rule.upper == conforms else ">"


def _just_beyond(results: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """<45 does not reach 45."""
    return results + np.trunc(sides) * 10 * arithmetic.TOLERANCE


def _pushed(rule: Rule, results: np.ndarray, sides: np.ndarray, favour: int) -> np.ndarray:
    """With each bound that opens towards passing (1), or towards failing (-1), taken far that way."""
    towards = sides * (-1 if rule.upper else 1) * favour > 0
    return np.where(towards, np.sign(sides) * _FAR, results)


def _whatever_the_true_values(rule: Rule, results: np.ndarray, sides: np.ndarray) -> bool | None:
    if not sides.any():
        return bool(rule.holds(results))
    results = _just_beyond(results, sides)
    if rule.holds(_pushed(rule, results, sides, -1)):
        return True
    best = _pushed(rule, results, sides, 1)
    # A far value also widens the scatter, so for a statistical rule the best one may be near the mean.
    central = np.where(best == results, results, np.clip(results.mean(), *np.sort([results, best], axis=0)))
    return None if any(rule.holds(each) for each in (results, central, best)) else False


def _asked(specification: Specification, kind: Kind, rule: Rule) -> str:
    limit = rule.limit
    if limit.offered is not None:
        figure = amount(limit.offered, limit.column, kind)
        if limit.need == "optional":
            return f"a result is outside {figure}, which is optional; confirm it if it is specified"
        return f"{figure} is unconfirmed; check it in your copy of {limit.standard}, and confirm it"
    if specification.standard is EN_206 and "/" in (specification.designation or ""):
        return (
            "say whether the results are from cubes or cylinders, with the setting specimen=cube or cylinder"
        )
    if not specification.standard and limit.value is not None:
        return "say which standard judges the specified strength: ACI 318, EN 206 or GB/T 50107"
    if not specification.standard and limit.key == SPECIFIED:
        if named := cube_class(specification.product):
            return f"if {named.name} is a class of GB/T 50107, choose that standard; or enter a designation"
        return "the name is no designation that day28 knows; enter one, or a standard and this strength"
    if not specification.standard:
        return "the name is no designation that day28 knows; enter a designation, or this limit"
    if specification.standard.name.startswith("EN 197") and (specification.designation or "").endswith(".5"):
        return "the designation lacks its N, R or L; enter the whole designation"
    if limit.key == SPECIFIED:
        return "enter the specified strength"
    return f"enter the designation, or this limit from your copy of {limit.standard}"


def _compared(value: float, bound: float, rule: Rule, conforms: bool) -> str:
    """With as many decimals as it takes to show a near miss."""
    signs = ("<>", "≥≤") if rule.limit.exclusive else ("≤≥", "><")
    sign = signs[not conforms][not rule.upper]
    plain = conforms or rule.limit.exclusive
    decimals = next((n for n in range(2, 7) if plain or round(value, n) != round(bound, n)), 7)
    return f"{value:.{decimals}f} {sign} {bound:.{decimals}f}"
