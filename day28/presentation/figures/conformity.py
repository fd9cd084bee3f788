"""A product's measured results against its limits."""

import numpy as np

from day28.decisions.conformity.kinds import KINDS
from day28.decisions.conformity.report import Conformity, ProductConformity
from day28.domain.standards.arithmetic import TOLERANCE, running_means
from day28.domain.standards.entered import SPECIFIED
from day28.domain.standards.requirement import property_name, unit_of
from day28.domain.standards.rules import SITE_RULE, Attributes, Characteristic
from day28.presentation.figures.plots import BLUE, GREY, ORANGE, RED, Figure, figure, line, points, text
from day28.presentation.voice import Voice


def product_figures(conformity: Conformity, product: ProductConformity, voice: Voice) -> list[Figure]:
    """Every compressive strength that was measured, and any other property that broke its limit."""
    failed = {each.column for each in conformity.verdicts_of(product.product) if each.conforms is False}
    shown = [
        name
        for name in product.measured
        if name.startswith(("compressive_", "strength_mpa")) or name in failed
    ]
    return [results_figure(conformity, product, name, voice) for name in shown]


def results_figure(conformity: Conformity, product: ProductConformity, column: str, voice: Voice) -> Figure:
    measured = product.measured[column]
    values, names = np.array(measured.values), [text(name) for name in measured.samples]
    across = np.array(measured.dates if conformity.end else range(1, len(values) + 1))
    traces = [points(across.tolist(), values, "Measured", GREY, text=names)]

    moving = KINDS[conformity.kind].moving_results(column)
    if 0 < moving <= len(values):
        means = running_means(values, moving).round(3)
        traces.append(line(across[moving - 1 :].tolist(), means, f"Mean of {moving}", BLUE))

    for verdict in conformity.verdicts_of(product.product):
        level = verdict.bound if verdict.limit_key == SPECIFIED else verdict.limit
        if verdict.column != column or level is None:
            continue
        covered = np.isin(measured.samples, verdict.judged.samples) if verdict.judged else np.isfinite(values)
        if not covered.any():
            continue
        single = verdict.rule in ("single result", "lowest")
        characteristic = verdict.rule in (Characteristic.name, Attributes.name)
        name = "Single result" if single else "Characteristic" if characteristic else "Mean"
        name = f"Site's own {name.lower()}" if verdict.standard == SITE_RULE else name
        name, ends = (
            f"{name} {'≤' if verdict.upper else '≥'} {float(f'{level:.4g}'):g}",
            across[covered][[0, -1]].tolist(),
        )
        traces.append(line(ends, [level] * 2, name, RED if single else ORANGE, "dash"))
        outside = np.isin(measured.samples, verdict.breaches)
        outside &= (values - level if verdict.upper else level - values) > -TOLERANCE
        if single and outside.any():
            crosses = {"symbol": "x", "size": 8}
            traces.append(
                points(
                    across[outside].tolist(),
                    values[outside],
                    "Outside",
                    RED,
                    marker=crosses,
                    showlegend=False,
                )
            )
    label = voice.say(property_name(column, conformity.kind)).replace(" compressive", "")
    unit = unit_of(column, conformity.kind)
    label = ", ".join(filter(None, (text(label), voice.instead.get(unit, unit) if unit == "MPa" else unit)))
    order = "" if conformity.end else "Results, in order"
    return figure(traces, order, label, margin={"t": 60})
