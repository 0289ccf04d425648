"""What every estimator takes and returns: `estimate(problem, rng, options) -> Estimate`.

An estimator is a pure function. It changes no input, and reaches neither the true tables, nor files,
nor the clock.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.problem import Problem

__all__ = ["Estimate", "Estimator", "Problem"]


@dataclass(frozen=True, eq=False)
class Estimate:
    probabilities: Floats  # (cells,)
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    lower: Floats | None = None  # (cells,): with `upper`, a 90% credible interval
    upper: Floats | None = None
    beliefs: Floats | None = None  # (statements,): the posterior probability that each is true
    draws: np.ndarray | None = None  # (draws, cells): whole networks from the posterior, in single precision
    worths: Floats | None = None  # (loans, nodes): what a borrowed case is worth, from 0 to 1
    evidence: Floats | None = None  # (statements,): the log Bayes factor that the cases give each
    means: Floats | None = None  # (cells,): the answer for each entry, with less noise than the draws' mean


Estimator = Callable[[Problem, np.random.Generator, Any], Estimate]
