"""What is reported of a posterior's draws."""

from collections.abc import Callable

import numpy as np

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.constraints import TOLERANCE
from bnparam_cli.numerics.queries import comparison_excess, satisfy
from bnparam_cli.numerics.region import Contradiction
from bnparam_cli.posterior.mixture import FLOOR, Rows
from bnparam_cli.posterior.posterior import BELIEVED, Posterior

_AT_ONCE = 2**20  # numbers, so that no summary holds a second copy of the draws


def _parts(draws: np.ndarray) -> list[slice]:
    step = _AT_ONCE // len(draws) + 1
    return [slice(first, first + step) for first in range(0, draws.shape[1], step)]


def interval(draws: np.ndarray) -> Floats:
    """The central 90%: (draws, k) -> (2, k). Of n draws, the i-th lies above i / (n + 1) of the mass."""
    outside = max(round(0.05 * (len(draws) + 1)), 1)
    ends = [np.sort(draws[:, part].T.copy())[:, [outside - 1, -outside]] for part in _parts(draws)]
    return np.concatenate(ends, dtype=float).T


def _average(posterior: Posterior, function: Callable[[np.ndarray], np.ndarray], known: Floats) -> Floats:
    """The mean of a function of each cell. Draws from the plain mixture count with their `known` mean."""
    draws, rows = posterior.draws, posterior.problem.structure.row_of_cell
    sums = [
        (function(draws[:, part]) * ~posterior.exact[:, rows[part]]).sum(axis=0, dtype=float)
        for part in _parts(draws)
    ]
    return np.concatenate(sums) / len(draws) + posterior.exact.mean(axis=0)[rows] * known


def mean(posterior: Posterior) -> Floats:
    structure = posterior.problem.structure
    known = posterior.mixture.mean(Rows.of(structure.row_size))
    # A rare mode that no draw visited must not leave a zero, so the mixture counts as one more draw.
    # It counts for less where it has not seen the cases, or it would swamp a rare event.
    weights = 1 / (len(posterior.draws) * (1 + posterior.unseen))
    return structure.normalise(
        _average(posterior, np.asarray, known) + known * weights[structure.row_of_cell]
    )


def geometric_mean(posterior: Posterior) -> Floats:
    structure = posterior.problem.structure
    rows = Rows.of(structure.row_size)
    logs = _average(posterior, lambda draws: np.log(draws.clip(FLOOR)), posterior.mixture.mean_log(rows))
    return structure.normalise(np.exp(logs - rows.largest(logs)) * posterior.free)


def keeping_believed(posterior: Posterior, table: Floats) -> tuple[Floats, Floats]:
    """The table nearest to this one that keeps every believed statement, and the beliefs.

    Statements that are each more likely than not can still conflict. The least likely is then set aside.
    """
    problem, beliefs, table = posterior.problem, posterior.beliefs.copy(), table.copy()
    structure = problem.structure
    constraints = problem.constraints
    statements = problem.constraints.statements
    posterior.projection.apply(posterior.signs[None], table[None])
    table = structure.normalise(table * posterior.free)
    if problem.kept is not None:
        table = np.where(np.isnan(problem.kept), table, problem.kept)
    broken = constraints.violations(table) + comparison_excess(structure, statements, table) > TOLERANCE / 10
    while np.any(broken & (beliefs >= BELIEVED)):
        believed = np.flatnonzero(beliefs >= BELIEVED)
        try:
            kept = satisfy(structure, constraints.select(believed), table, problem.kept, problem.counts)
            return kept, beliefs
        except Contradiction:
            soft = [line for line in believed if broken[line] and not statements[line].binds]
            soft = soft or [line for line in believed if not statements[line].binds]
            if not soft:
                raise
            beliefs[min(soft, key=beliefs.__getitem__)] = BELIEVED - 0.01
    return table, beliefs
