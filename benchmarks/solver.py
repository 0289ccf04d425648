"""co, cml and cme against the same problem given to cvxpy for the whole network at once."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row, seconds
from benchmarks.problems import simulated
from bnparam_cli.estimators.contract import Problem
from bnparam_cli.estimators.registry import find
from bnparam_cli.model.network import Structure
from tests.referee import whole_network
from tests.support import at_most, node, stated

GOALS = {"alarm": 20, "hailfinder": 50, "andes": 50, "insurance": 50, "pathfinder": 50}
LARGE_BLOCK_GOAL = 2


def lattice(side: int) -> Problem:
    """One large block: a binary node that rises with each of three parents."""
    structure = Structure([node("Y", 2, *"ABC"), *(node(name, side) for name in "ABC")])
    cells = 2 * np.arange(side**3).reshape([side] * 3)
    pairs = [
        zip(np.delete(cells, -1, axis).flat, np.delete(cells, 0, axis).flat, strict=True) for axis in range(3)
    ]
    orders = stated(structure, *(at_most({low: 1, high: -1}, 0) for axis in pairs for low, high in axis))
    rng, chance = np.random.default_rng(0), (np.indices(cells.shape).sum(axis=0).ravel() + 1) / (3 * side)
    counts = rng.poisson(np.column_stack([chance, 1 - chance])).ravel()
    return Problem(structure, np.append(counts, np.ones(3 * side)), orders)


def estimator_alone(name: str, problem: Problem) -> Callable[[], object]:
    """Without the seeding and the check of the result that `learn` adds, as cvxpy has neither."""
    method = find(name)
    return partial(method.load(), problem, np.random.default_rng(0), method.options())


def rows() -> Iterator[Row]:
    subjects = {name: [simulated(name, repetition=r) for r in range(3)] for name in GOALS}
    for large in lattice(10), lattice(14):
        subjects[f"one block of {len(large.constraints):,} orders"] = [large]
    for subject, problems in subjects.items():
        for method in ("co", "cml", "cme"):
            ours = np.mean([seconds(estimator_alone(method, problem), 0.05) for problem in problems])
            theirs = np.mean([seconds(partial(whole_network, method, problem), 0.1) for problem in problems])
            yield Row(
                f"`{method}`",
                subject.capitalize(),
                ours,
                "cvxpy",
                theirs,
                GOALS.get(subject, LARGE_BLOCK_GOAL),
            )
