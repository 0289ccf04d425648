"""How far the cases bear out each influence, tested as a whole."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import betaln, log_ndtr, logsumexp, xlogy

from bnparam_cli.model.arrays import Floats, Ints
from bnparam_cli.model.constraints import Influence, Statement
from bnparam_cli.model.network import Structure
from bnparam_cli.posterior.experts import Experts
from bnparam_cli.posterior.families import Table

_EXCEPTION = 0.2  # the share of false influences that fail at one step of the parent, and not as a trend
_UPDATES = 5
_CERTAIN = 1e3  # log odds that no evidence reaches


def log_evidence_against(structure: Structure, counts: Floats, influences: Sequence[Influence]) -> Floats:
    """The log Bayes factor against each influence. The states of the nodes concerned must be ascending.

    Either the trend in an ordinal regression on all the parents is reversed, or one step is.
    """
    unsigned = np.zeros(len(structure.arc_parent), np.int64)
    tables = {node: Table(structure, node, counts, unsigned) for node, _, _ in influences}
    trends, found = {node: table.trends() for node, table in tables.items()}, []
    for node, parent, sign in influences:
        axis = structure.parents[node].index(parent)
        z = sign * trends[node][axis] * (structure.n_states[parent] > 1)
        local = _reversed_locally(
            np.moveaxis(tables[node].counts.reshape(tables[node].shape), axis, 0)[::sign]
        )
        found.append(
            np.logaddexp(np.log(1 - _EXCEPTION) + log_ndtr(-z) - log_ndtr(z), np.log(_EXCEPTION) + local)
        )
    return np.clip(found, -_CERTAIN / 2, _CERTAIN / 2)


def _reversed_locally(counts: Floats) -> float:
    """The log Bayes factor, "falls" against "equal", for neighbouring rows and one of their tails.

    Half of it is the mean over single pairs of rows. The other half takes each step of the parent, which is
    the first axis, under all states of the other parents together.
    """
    below = counts.cumsum(axis=-1).reshape(len(counts), -1, counts.shape[-1])
    seen = (below[:-1, :, -1] > 0) & (below[1:, :, -1] > 0)
    if not seen.any() or counts.shape[-1] == 1:
        return 0.0
    rows = np.array([below[:-1][seen], below[1:][seen]])
    low, high = rows[..., :-1], (rows[..., -1:] - rows[..., :-1]).clip(0)

    def differing(score: Callable[[Floats, Floats], Floats]) -> Floats:
        return score(low, high).sum(axis=0) - score(low.sum(axis=0), high.sum(axis=0))

    likelihood = differing(lambda a, b: xlogy(a, a) + xlogy(b, b) - xlogy(a + b, a + b))
    z = np.sign(high[0] * low[1] - high[1] * low[0]) * np.sqrt(2 * likelihood.clip(0))
    pairs = differing(lambda a, b: betaln(a + 0.5, b + 0.5) - np.log(np.pi)) + np.log(2) + log_ndtr(z)
    steps = np.add.reduceat(pairs, np.unique(np.nonzero(seen)[0], return_index=True)[1])
    return float(np.logaddexp(*(logsumexp(logs) - np.log(2 * logs.size) for logs in (pairs, steps))))


class Influences:
    """The statements that are influences. An arc rises, falls or does neither, so its lines compete."""

    def __init__(
        self, structure: Structure, counts: Floats, statements: Sequence[Statement], names: Sequence[str]
    ) -> None:
        influences = [statement.influence for statement in statements if statement.influence]
        self._n_arcs, self._experts = len(structure.arc_parent), Experts.of(statements, names)
        self._binds = np.array([statement.binds for statement in statements], bool)
        self.nodes = sorted({influence.node for influence in influences})
        self._against = log_evidence_against(structure, counts, influences)
        self._lines: dict[int, dict[int, list[int]]] = defaultdict(lambda: {1: [], -1: []})
        for line, (node, parent, sign) in enumerate(influences):
            self._lines[structure.arc(node, parent)][sign].append(line)

    def first_look(self, others: Experts) -> tuple[Experts, Ints]:
        """The experts of the other statements after the influences, by mean-field updates; and the signs."""
        updated = others
        for _ in range(_UPDATES if self.nodes else 1):
            beliefs = self.beliefs(updated.error_rates()[None])[0]
            updated = others.after(self._experts, beliefs)
        return updated, self.signs(beliefs)

    def beliefs(self, error_rates: Floats) -> Floats:
        """The probability that each is true: (draws, experts) -> (draws, statements)."""
        odds = np.where(self._binds, _CERTAIN, self._experts.prior_log_odds(error_rates))
        beliefs = np.empty_like(odds)
        for directions in self._lines.values():
            said = [lines for lines in directions.values() if lines]
            logs = [odds[:, lines].sum(axis=1) - self._against[lines[0]] for lines in said]
            total = np.logaddexp(0, np.logaddexp.reduce(logs))
            for lines, log in zip(said, logs, strict=True):
                beliefs[:, lines] = np.exp(log - total)[:, None]
        return beliefs

    def signs(self, beliefs: Floats, levels: Floats | float = 0.5) -> Ints:
        """Each arc's direction: (..., statements) -> (..., arcs). Uniform `levels` make it a draw."""
        signs = np.zeros((*beliefs.shape[:-1], self._n_arcs), np.int64)
        levels = np.broadcast_to(levels, signs.shape)
        for arc, directions in self._lines.items():
            rises, falls = (beliefs[..., lines[0]] if lines else 0.0 for lines in directions.values())
            signs[..., arc] = np.where(levels[..., arc] < rises, 1, -1 * (1 - levels[..., arc] < falls))
        return signs
