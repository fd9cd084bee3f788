"""The random effects of a log of pours, and how their variances are learned.

    y = x·β + mix + drift(mix, t) + weeks(t) + months(t) + day + batch(mix, day) + noise

`drift`, `weeks` and `months` are Ornstein-Uhlenbeck processes. The variances are the mode of their
posterior under log-normal priors, by average-information scoring: Gilmour, Thompson and Cullis (1995),
Biometrics 51(4). The likelihood is that of a few blocks of rows, so its cost does not grow with the log.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

TIME_SCALES = {"weeks": 12.0, "months": 120.0, "drift": 90.0}
"""In days."""
FIXED = "fixed"
"""The group of terms that are scaled to their prior SD, which is not learned."""
HUBER_LIMIT = 2.5
"""A result pulls no harder than one so many SDs from what was expected."""

_BLOCK_ROWS, _BLOCKS, _COMMON_MIXES = 250, 3, 8
_ITERATIONS, _SETTLED, _LONGEST_STEP = 10, 0.15, 1.2
# Prior SDs of the log variances: each by itself, and all together, since labs differ most in overall scatter.
_OWN_SD, _SHARED_SD = 1.3, 1.5
_LEAST_VARIANCE = 1e-5


@dataclass(frozen=True)
class Design:
    """Rows of the model. `mix` is -1 for one without effects of its own.

    `terms` is x, and `groups` names the variance of each of its coefficients. A `vague` mix has neither a
    class nor a recipe, so it may lie further from x·β.
    """

    day: np.ndarray
    mix: np.ndarray
    vague: np.ndarray
    terms: np.ndarray
    groups: list[str]

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.day[rows], self.mix[rows], self.vague[rows], self.terms[rows], self.groups)


def learn_variances(
    design: Design, y: np.ndarray, weight: np.ndarray, prior_sd: Mapping[str, float]
) -> dict[str, float]:
    """By effect. Rows are in time order, and a `weight` divides its row's noise."""
    names, centre = list(prior_sd), 2 * np.log(list(prior_sd.values()))
    precision = np.linalg.inv(_OWN_SD**2 * np.eye(len(names)) + _SHARED_SD**2)
    blocks = [_Block(design.take(rows), y[rows], weight[rows], names) for rows in _blocks(design.mix)]
    logs = centre
    for _ in range(_ITERATIONS if blocks else 0):
        scores, informations = zip(*(block.score(np.exp(logs)) for block in blocks), strict=True)
        step = np.linalg.solve(sum(informations) + precision, sum(scores) - precision @ (logs - centre))
        last, logs = (
            logs,
            np.maximum(logs + step.clip(-_LONGEST_STEP, _LONGEST_STEP), np.log(_LEAST_VARIANCE)),
        )
        if np.abs(logs - last).max() < _SETTLED:
            break
    return dict(zip(names, np.exp(logs).tolist(), strict=True))


def _blocks(mix: np.ndarray) -> list[np.ndarray]:
    """The newest rows and, of a long log, some of its commonest mixes throughout, to show slow changes."""
    rows = np.arange(len(mix))
    if len(rows) <= _BLOCKS * _BLOCK_ROWS:
        return np.array_split(rows, -(-len(rows) // _BLOCK_ROWS)) if len(rows) else []
    older, newest = np.split(rows, [-(_BLOCKS - 1) * _BLOCK_ROWS])
    common = older[np.isin(mix[older] + 1, np.argsort(np.bincount(mix[older] + 1))[-_COMMON_MIXES:])]
    return [common[:: -(-len(common) // _BLOCK_ROWS)], *np.split(newest, _BLOCKS - 1)]


class _Block:
    def __init__(self, design: Design, y: np.ndarray, weight: np.ndarray, names: list[str]) -> None:
        gap = np.abs(design.day[:, None] - design.day)
        own = np.where(design.mix < 0, -1 - np.arange(len(y)), design.mix)
        same_mix, same_day = own[:, None] == own, gap == 0
        kernels = {name: np.exp(-gap / days) for name, days in TIME_SCALES.items()}
        kernels |= {
            "day": same_day,
            "batch": same_mix & same_day,
            "mix": same_mix,
            "noise": np.diag(1 / weight),
        }
        kernels |= {
            "vague": same_mix & design.vague & design.vague[:, None],
            "drift": kernels["drift"] * same_mix,
        }

        def of_terms(group: str) -> np.ndarray:
            terms = design.terms[:, np.array(design.groups) == group]
            return terms @ terms.T

        self._kernels = np.array([kernels[name] if name in kernels else of_terms(name) for name in names])
        self._fixed, self._y = of_terms(FIXED), y
        self._noise, self._weight = names.index("noise"), weight

    def score(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and average information of the log likelihood, by the log variances.

        Each call also reweighs the rows by their leave-one-out errors, so that a wild one inflates nothing.
        """
        factor = dpotrf(np.tensordot(variances, self._kernels, 1) + self._fixed, lower=True)[0]
        inverse = dpotri(factor, lower=True)[0]
        inverse = inverse + np.tril(inverse, -1).T
        alpha = inverse @ self._y
        pulls = (self._kernels @ alpha) * variances[:, None]
        traces = self._kernels.reshape(len(variances), -1) @ inverse.ravel() * variances

        diagonal, noise = inverse.diagonal(), variances[self._noise]
        usual = noise / self._weight
        signal = np.maximum(1 / diagonal - noise * self._kernels[self._noise].diagonal(), 0)
        wanted = (alpha / diagonal / HUBER_LIMIT) ** 2 - signal
        np.fill_diagonal(self._kernels[self._noise], np.maximum(wanted, usual) / noise)
        return (pulls @ alpha - traces) / 2, pulls @ inverse @ pulls.T / 2
