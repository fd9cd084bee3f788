"""An assessment with its strengths in the site's unit, for showing. Its fields keep their names."""

import re
from dataclasses import fields, replace
from typing import Any

from day28.decisions.conformity.report import Conformity, ProductConformity
from day28.domain.columns import describe
from day28.domain.standards.rules import Step
from day28.domain.standards.verdicts import Measured, Verdict
from day28.domain.units import Units

_MANY_CELLS = re.compile(r"\{(results|earlier|record)")


def in_units(conformity: Conformity, units: Units) -> Conformity:
    if units.strength_unit == "MPa":
        return conformity
    return replace(
        conformity,
        verdicts=[_verdict(each, units) if each.unit == "MPa" else each for each in conformity.verdicts],
        products=[_product(each, units) for each in conformity.products],
    )


def _product(product: ProductConformity, units: Units) -> ProductConformity:
    margin = product.margin
    if margin:
        margin = replace(
            _figures(margin, units), steps=_steps(margin.steps, units), judged=_measured(margin.judged, units)
        )
    return replace(
        product,
        margin=margin,
        uniformity=[_figures(each, units) for each in product.uniformity],
        months=[_figures(each, units) for each in product.months],
        measured={
            name: _measured(each, units)
            if (column := describe(name, units.kind)) and column.unit == "MPa"
            else each
            for name, each in product.measured.items()
        },
    )


def _verdict(verdict: Verdict, units: Units) -> Verdict:
    counts = verdict.rule == "attributes"
    names = ("limit",) if counts else ("limit", "value", "bound")
    return replace(
        _converted(verdict, names, units),
        unit=units.strength_unit,
        steps=_steps(verdict.steps, units, ("value", "bound") if counts else ()),
        judged=_measured(verdict.judged, units),
    )


def _steps(steps: list[Step], units: Units, counts: tuple[str, ...] = ()) -> list[Step]:
    """A formula on single cells may hold constants in MPa, so it is worked in MPa."""
    strengths = {step.key for step in steps if not step.is_pure_number and step.key not in counts}
    factor = f"{1 / units.strength(1.0):.9g}"

    def formula(text: str) -> str:
        if not text or _MANY_CELLS.search(text):
            return text
        for key in strengths:
            text = text.replace(f"{{{key}}}", f"({{{key}}}*{factor})")
        return f"({text})/{factor}"

    return [
        replace(step, value=units.strength(step.value), formula=formula(step.formula))
        if step.key in strengths
        else step
        for step in steps
    ]


def _measured(measured: Any, units: Units) -> Any:
    if not isinstance(measured, Measured):
        return measured
    values, earlier = (
        [units.strength(value) for value in part] for part in (measured.values, measured.earlier)
    )
    return replace(measured, values=values, earlier=earlier)


def _figures(row: Any, units: Units) -> Any:
    return _converted(row, tuple(each.name for each in fields(row) if each.name.endswith("_mpa")), units)


def _converted(row: Any, names: tuple[str, ...], units: Units) -> Any:
    return replace(row, **{name: (value := getattr(row, name)) and units.strength(value) for name in names})
