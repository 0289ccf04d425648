"""How far to trust cases from elsewhere: a power prior (Ibrahim and Chen 2000), with a weight for each node.

The evidence for a weight is the marginal likelihood of our own counts, under a Dirichlet prior that the
weighted borrowed counts have updated. All nodes share one learned distribution of weights, so a node with
few cases follows the others.
"""

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.network import Structure

_WEIGHTS = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.3, 1])
_PSEUDO_NODES = np.array([0.5, 0.03, 0.03, 0.05, 0.07, 0.1, 0.5])  # most tables are the same, or unrelated
_STRENGTHS = 0.1, 0.3, 1.0, 3.0  # of each cell's prior, which the evidence also weighs
_CHOICES = np.append(0, np.geomspace(0.001, 1, 19))
_ROUNDS = 50


def borrowing_weights(structure: Structure, own: Floats, borrowed: Floats) -> Floats:
    """What a borrowed case is worth in each table, from 0 to 1: (cells,), (cells,) -> (nodes,)."""
    firsts, node = structure.node_cells[:-1], structure.node_of_cell

    def log_marginal(counts: Floats, strength: float) -> Floats:
        cells = np.add.reduceat(gammaln(strength + counts) - gammaln(strength), firsts)
        prior = strength * structure.row_size
        rows = gammaln(prior + structure.row_sums(counts)) - gammaln(prior)
        return cells - np.add.reduceat(rows, structure.node_rows[:-1])

    before, after = (
        np.array([[log_marginal(seen + w * borrowed, s) for s in _STRENGTHS] for w in _WEIGHTS])
        for seen in (0, own)
    )  # (weights, strengths, nodes)
    evidence = (logsumexp(after, axis=1) - logsumexp(before, axis=1)).T
    lent, shares = np.add.reduceat(borrowed, firsts) > 0, _PSEUDO_NODES
    for _ in range(_ROUNDS):
        chances = softmax(evidence + np.log(shares), axis=1)
        shares = _PSEUDO_NODES + chances[lent].sum(axis=0)

    # The mean weight would not do: a twentieth of 1,000 unrelated cases swamps 50 of our own. So take the
    # weight whose table is nearest, in KL, to the average over the weights' tables.
    strength = np.exp(np.einsum("nw,wsn,s->n", chances, softmax(after, axis=1), np.log(_STRENGTHS)))[node]

    def table(weight: float) -> Floats:
        return structure.normalise(strength + own + weight * borrowed)

    average = sum(chance[node] * table(weight) for weight, chance in zip(_WEIGHTS, chances.T, strict=True))
    met = structure.row_totals(
        own + _share(borrowed, own, firsts)[node] * borrowed + 0.5 * structure.uniform()
    )
    losses = [-np.add.reduceat(met * average * np.log(table(weight)), firsts) for weight in _CHOICES]
    return _CHOICES[np.argmin(losses, axis=0)] * lent


def _share(borrowed: Floats, own: Floats, firsts: np.ndarray) -> Floats:
    """Of the borrowed cases, as many as we have: they help to say how often each row is met. (nodes,)."""
    return np.add.reduceat(own, firsts) / np.add.reduceat(borrowed, firsts).clip(1)
