"""Picks a paper's experiments by name, and lays out their jobs."""

from collections.abc import Iterable, Sequence
from importlib import import_module

from day28.domain.columns import Kind
from day28.domain.errors import InputError
from day28.studies.plan import Experiment, Job


def experiments(kind: Kind, names: Sequence[str] = ()) -> list[Experiment]:
    """The named experiments in the paper's order; with no names, all of them."""
    every: list[Experiment] = import_module(f"day28.studies.{kind}").EXPERIMENTS
    known = [experiment.name for experiment in every]
    for name in names:
        if name not in known:
            raise InputError("studies.unknown_experiment", kind=kind, name=name, known=known)
    return [experiment for experiment in every if experiment.name in names or not names]


def with_needs(jobs: Iterable[Job]) -> dict[str, Job]:
    """The jobs and all that they need, by name, each after its needs."""
    found: dict[str, Job] = {}
    for job in jobs:
        if job.name not in found:
            found |= with_needs(job.needs) | {job.name: job}
    return found
