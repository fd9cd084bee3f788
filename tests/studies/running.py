"""Runs jobs in this process, one after another."""

from concurrent.futures import Future

import numpy as np

from day28.domain.progress import silent
from day28.presentation.reports.study import write_study_report
from day28.studies.catalogue import experiments, with_needs
from day28.studies.plan import BUDGETS
from day28.studies.run import run_study

QUICK = BUDGETS["quick"]


def at_once(_name, work):
    future = Future()
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
    return future


def reported(workspace, study, names=()):
    picked = experiments(study.kind, names)
    outcomes = run_study(workspace, study, picked, lambda fits: fits.run(at_once, silent))
    return write_study_report(workspace, study, outcomes)


def results_of(jobs):
    results = {}
    for name, job in with_needs(jobs).items():
        results[name] = job.run(*(results[need.name] for need in job.needs))
    return results


def outcome(report, name):
    return next(each for each in report.outcomes if each.experiment.name == name)


def finite_methods(report, name):
    """The methods that have an RMSE under both protocols."""
    headline = outcome(report, name).finding.headline.set_index("method")
    return set(headline.index[np.isfinite(headline[["paper_rmse_mpa", "real_rmse_mpa"]]).all(axis=1)])
