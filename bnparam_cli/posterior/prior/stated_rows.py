"""Rows whose prior is given: by a trusted table, or by best guesses on their entries."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bnparam_cli.model.arrays import Floats, Mask
from bnparam_cli.model.comparisons import Guess, Probability, Query
from bnparam_cli.model.constraints import Statement
from bnparam_cli.model.problem import Problem

_UNGUESSED = 0.5  # the exponent of each of several states that share what the guesses leave
_LEAST = 1e-12  # so that a guess of 0 is no certainty


class Remainder(NamedTuple):
    """The further factor (the sum of these cells) ^ exponent."""

    cells: tuple[int, ...]
    exponent: float


class StatedRows(NamedTuple):
    exponents: Floats  # (cells,): of the rows' Dirichlet densities, and 0 in other rows
    shown: Floats  # (cells,): the same where they make whole rows, which the trend takes for cases
    remainders: list[Remainder]


def merged_guesses(statements: tuple[Statement, ...]) -> list[Guess]:
    """One for each probability. An expert who repeats herself has seen no more, but two experts have."""
    by_expert: dict[tuple[Probability, str], list[Guess]] = defaultdict(list)
    for statement in statements:
        for guess in statement.guesses:
            by_expert[guess.probability, statement.expert].append(guess)
    merged: dict[Probability, list[Guess]] = defaultdict(list)
    for (probability, _), guesses in by_expert.items():
        merged[probability].append(_pooled(guesses)._replace(cases=max(each.cases for each in guesses)))
    return [_pooled(guesses) for guesses in merged.values()]


def _pooled(guesses: list[Guess]) -> Guess:
    cases = sum(each.cases for each in guesses)
    return Guess(guesses[0].probability, sum(each.value * each.cases for each in guesses) / cases, cases)


def stated_rows(problem: Problem, guesses: list[Guess], free: Mask) -> StatedRows:
    structure = problem.structure
    trusted = np.zeros(structure.n_cells) if problem.trusted is None else problem.trusted
    exponents, partial, remainders = trusted.copy(), np.zeros(structure.n_rows, bool), []
    by_row: dict[int, dict[int, Guess]] = defaultdict(dict)
    for guess in guesses:
        if not isinstance(cell := guess.probability, Query) and free[cell]:
            by_row[structure.row_of_cell[cell]][cell] = guess
    for row, guessed in by_row.items():
        cells = range(structure.row_cells[row], structure.row_cells[row + 1])
        others = [cell for cell in cells if free[cell] and cell not in guessed]
        _, values, sizes = np.array(list(guessed.values())).T
        values = values + _LEAST
        values /= max(values.sum(), 1) if others else values.sum()
        exponents[list(guessed)] += sizes.mean() * values
        left = sizes.mean() * (1 - values.sum() + _LEAST)
        if len(others) > 1:
            start = 0 if trusted[cells].any() else _UNGUESSED
            exponents[others] += start
            remainders.append(Remainder(tuple(others), left - start * len(others)))
            partial[row] = True
        else:
            exponents[others] += left
    is_stated = structure.row_totals(exponents) > 0
    exponents = np.where(is_stated & free, exponents.clip(_LEAST), 0)
    return StatedRows(exponents, exponents * ~partial[structure.row_of_cell], remainders)
