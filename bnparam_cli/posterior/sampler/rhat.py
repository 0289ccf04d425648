"""Rank-normalised split R-hat and bulk effective sample size (Vehtari et al. 2021), as ArviZ has them."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from bnparam_cli.model.arrays import Floats, Ints
from bnparam_cli.model.compiled import compiled, inlined


def convergence(draws: np.ndarray) -> tuple[Floats, Floats]:
    """(quantities, chains, an even number of draws) -> R-hat and the effective sample size, (quantities,)."""
    n_quantities, n_chains, n_draws = draws.shape
    flat = draws.reshape(n_quantities, n_chains * n_draws)
    return _diagnose(flat.astype(float), np.argsort(flat), _normal_scores(flat.shape[1]), 2 * n_chains)


@lru_cache(4)
def _normal_scores(size: int) -> Floats:
    """For the ranks 1, 1.5, 2 and so on: tied values share their mean rank."""
    return ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


@inlined
def _standardise(values: Floats, order: Ints, scores: Floats, out: Floats) -> tuple[float, float]:
    """Write the values' normal scores into `out`, (halves, draws), less each half's mean.

    Returns the mean variance within the halves, and the variance between their means.
    """
    n_halves, size = out.shape
    flat, first = out.reshape(-1), 0
    for last in range(len(order)):
        if last + 1 == len(order) or values[order[last + 1]] != values[order[first]]:
            for place in range(first, last + 1):
                flat[order[place]] = scores[first + last]
            first = last + 1
    within = total = squares = 0.0
    for half in range(n_halves):
        mean = 0.0
        for draw in range(size):
            mean += out[half, draw] / size
        for draw in range(size):
            out[half, draw] -= mean
            within += out[half, draw] ** 2
        total, squares = total + mean, squares + mean**2
    return within / (n_halves * (size - 1)), (squares - total**2 / n_halves) / (n_halves - 1)


@inlined
def _effective_size(centred: Floats, within: float, between: float) -> float:
    """Geyer's initial monotone sequence, over pairs of lags."""
    n_halves, size = centred.shape
    variance, total, least, pair = within * (size - 1) / size + between, 0.0, np.inf, np.ones(2)
    for lag in range(size):
        covariance = 0.0
        for half in range(n_halves):
            for draw in range(size - lag):
                covariance += centred[half, draw] * centred[half, draw + lag]
        pair[lag % 2] = 1 - (within - covariance / centred.size) / variance if lag else 1.0
        if lag % 2:
            if pair[0] + pair[1] <= 0 or lag >= size - 3:
                break
            least = min(least, pair[0] + pair[1])
            total += least
    last = pair[0] if pair[0] > 0 or pair[0] + pair[1] >= 0 else 0.0
    return centred.size / max(2 * total - 1 + last, 1 / np.log10(centred.size))


@compiled
def _diagnose(draws: Floats, orders: Ints, scores: Floats, n_halves: int) -> tuple[Floats, Floats]:
    count, size = draws.shape[1], draws.shape[1] // n_halves
    rhat, ess = np.ones(len(draws)), np.full(len(draws), float(count))
    centred, folded, by_distance = np.empty((n_halves, size)), np.empty(count), np.empty(count, np.int64)
    for k in range(len(draws)):
        values, order = draws[k], orders[k]
        if values[order[0]] == values[order[-1]]:
            continue
        within, between = _standardise(values, order, scores, centred)
        ess[k], ratio = _effective_size(centred, within, between), between / within
        # The distances from the median, in order, merge the two sorted halves.
        below, above = count // 2 - 1, count // 2
        median = (values[order[below]] + values[order[above]]) / 2
        for place in range(count):
            down = above == count or (
                below >= 0 and median - values[order[below]] < values[order[above]] - median
            )
            by_distance[place] = order[below] if down else order[above]
            folded[by_distance[place]] = abs(values[by_distance[place]] - median)
            below, above = below - down, above + (not down)
        within, between = _standardise(folded, by_distance, scores, centred)
        rhat[k] = np.sqrt((size - 1) / size + max(ratio, between / within if within > 0 else 0.0))
    return rhat, ess
