"""Tests against the cases, for gates and for methods with no posterior. Inequalities are in `significance`.

A query's frequency is counted in the cases that show all its nodes, so no fitted table enters.
"""

from math import prod

import numpy as np
from scipy.special import xlogy

from bnparam_cli.fitting.fitted import Fitted
from bnparam_cli.fitting.significance import LEVEL, rejected_statements
from bnparam_cli.model.arrays import Floats, Mask
from bnparam_cli.model.cases import MISSING
from bnparam_cli.model.comparisons import Comparison, Guess, Probability, Query
from bnparam_cli.model.constraints import TOLERANCE, Statement
from bnparam_cli.model.seeds import named_rng

_DRAWS = 1000  # Monte Carlo samples behind a p-value


def failed_statements(result: Fitted) -> Mask:
    """(statements,), with False for a gate."""
    stated = result.constraints
    failed = np.array(list(map(_Tests(result).p_value, stated.statements))) < LEVEL
    failed[rejected_statements(result.network.structure, result.counts, stated, result.tables)] = True
    return failed


def failed_gates(result: Fitted) -> Mask:
    """(statements,). Only a posterior method fits a gate, to test against."""
    tests, is_fitted = _Tests(result), result.method.samples_posterior
    gates = (each.gate for each in result.constraints.statements)
    return np.array([is_fitted and node is not None and tests.gate(node) < LEVEL for node in gates], bool)


class _Tests:
    def __init__(self, result: Fitted) -> None:
        self.result, self.structure, self.rng = result, result.network.structure, named_rng(0, "disputed")

    def p_value(self, statement: Statement) -> float:
        """The least p-value of the statement's parts, times the number of parts (Bonferroni)."""
        values = [*map(self._comparison, statement.comparisons), *map(self._guess, statement.guesses)]
        return len(values) * min(values) if values else 1.0

    def _comparison(self, comparison: Comparison) -> float:
        """Where the frequencies break it: the share that keep it among draws given the counts."""
        rows: dict[object, Floats] = {}

        def drawn(probability: Probability) -> Floats:
            """The frequency, then the draws under Jeffreys' prior."""
            row, counts, state = self._counted(probability)
            if isinstance(probability, int) and self.result.tables.fixed[probability]:
                return np.full(1 + _DRAWS, self.result.tables.probabilities[probability])
            if row not in rows:
                seen = counts / counts.sum() if counts.sum() >= 0.5 else counts * np.nan
                rows[row] = np.vstack([seen, self.rng.dirichlet(counts + 0.5, _DRAWS)])
            return rows[row][:, state]

        values = np.asarray(
            sum(
                prod(form.constant + sum(size * drawn(each) for size, each in form.terms) for form in forms)
                for forms in comparison.products
            )
        )
        tails = 2 if np.isfinite([comparison.lower, comparison.upper]).all() else 1
        if values[0] < comparison.lower - TOLERANCE:
            return tails * float(np.mean(values[1:] >= comparison.lower))
        if values[0] > comparison.upper + TOLERANCE:
            return tails * float(np.mean(values[1:] <= comparison.upper))
        return 1.0

    def _guess(self, guess: Guess) -> float:
        """Two-sided, of the cases under the beta-binomial distribution that the guess predicts."""
        from scipy.stats import betabinom  # slow to import

        _, counts, state = self._counted(guess.probability)
        events, cases = round(counts[state]), round(counts.sum())
        predicted = betabinom(cases, guess.cases * guess.value + 0.5, guess.cases * (1 - guess.value) + 0.5)
        return 2 * min(predicted.cdf(events), predicted.sf(events - 1))

    def gate(self, node: int) -> float:
        """A parametric bootstrap of the deviance from the fitted gate."""
        counts, table = (
            self.structure.table(each, node)
            for each in (self.result.counts, self.result.estimate.probabilities)
        )
        counts = counts.round().astype(np.int64)
        sizes, excess = counts.sum(axis=1), np.zeros(_DRAWS)
        for row in np.flatnonzero(sizes):
            chances = (table[row] + 1e-12) / (table[row] + 1e-12).sum()
            drawn = np.vstack([counts[row], self.rng.multinomial(sizes[row], chances, _DRAWS)])
            deviance = xlogy(drawn, drawn / (sizes[row] * chances)).sum(axis=1)
            excess += deviance[1:] - deviance[0]
        return float(np.mean(excess >= -1e-9))

    def _counted(self, probability: Probability) -> tuple[object, Floats, int]:
        """A key for the node and the condition, the counts of the node's states there, and the state."""
        structure, cases = self.structure, self.result.files.cases
        if not isinstance(probability, Query):
            row = int(structure.row_of_cell[probability])
            first, end = structure.row_cells[row : row + 2]
            return row, self.result.counts[first:end], probability - first
        (node, state), given = probability
        shown = cases.states[node] != MISSING
        for other, its_state in given:
            shown &= cases.states[other] == its_state
        counts = np.bincount(cases.states[node, shown], cases.weights[shown], structure.n_states[node])
        return (node, given), counts.astype(float), state
