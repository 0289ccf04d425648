"""The posterior of a link's parameters: Laplace's approximation, and exact draws with it as their guide."""

import numpy as np

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.compiled import compiled, in_place
from bnparam_cli.posterior.links import Link, evaluate, log_likelihood

_DIFFERENCE = 0.01
_ITERATIONS = 40
_SETTLED = 0.05  # the gain in log density that a further step promises
_LONGEST_STEP = 3.0
_LEAST_CURVATURE = 0.02
_WIDENING = 1.15  # of the guide, since the posterior has the heavier tails
_FREEDOM = 4  # of the guide
_WARM_UP, _THINNING = 20, 2


@in_place
def _log_posterior(link: Link, x: Floats) -> float:
    total = evaluate(link, x) + log_likelihood(link)
    return total if np.isfinite(total) else -np.inf


@in_place
def _invert(precision: Floats, root: Floats) -> None:
    """From the lower triangle of a precision matrix, a triangular `root` with rootᵀ root its inverse."""
    for i in range(len(root)):
        for j in range(i + 1):
            entry = precision[i, j]
            for k in range(j):
                entry -= precision[i, k] * precision[j, k]
            precision[i, j] = entry / precision[j, j] if j < i else np.sqrt(max(entry, _LEAST_CURVATURE))
        for j in range(i + 1):
            entry = 1.0 if i == j else 0.0
            for k in range(j, i):
                entry -= precision[i, k] * root[k, j]
            root[i, j] = entry / precision[i, i]


@in_place
def _differentiate(link: Link, x: Floats, gradient: Floats, precision: Floats, slopes: Floats) -> None:
    """The gradient by central differences, and Fisher's information plus the prior's curvature."""
    size = link.means.shape[1]
    for i in range(len(x)):
        gradient[i] = precision[i, i] = 0.0
        for side in (-1, 1, 0):
            x[i] += side * _DIFFERENCE
            if side or i in (0, len(x) - 1):
                prior, likelihood = evaluate(link, x), log_likelihood(link)
                gradient[i] += side * (prior + likelihood) / (2 * _DIFFERENCE)
            x[i] -= side * _DIFFERENCE
            if not side and i == 0:
                centre = prior
            # The precision moves no mean, so its information is the likelihood's own curvature.
            curved = prior + likelihood if i == len(x) - 1 else prior if side else centre
            precision[i, i] -= (1 if side else -2) * curved / _DIFFERENCE**2
            for cell in range(link.means.size * abs(side)):
                mean = link.means[cell // size, cell % size]
                slopes[i, cell] = mean if side < 0 else (mean - slopes[i, cell]) / (2 * _DIFFERENCE)
        precision[i, i] = max(precision[i, i], _LEAST_CURVATURE)
        for j in range(i):
            precision[i, j] = 0.0
    for row in range(len(link.means)):
        cases = 0.0
        for state in range(size):
            cases += link.counts[row, state]
        effective_cases = cases * (1 + link.strengths[row]) / (cases + link.strengths[row])
        for state in range(size):
            weight = np.sqrt(effective_cases / link.means[row, state])
            for i in range(len(x)):
                slopes[i, row * size + state] *= weight
    for i in range(len(x)):
        for j in range(i + 1):
            total = 0.0
            for cell in range(link.means.size):
                total += slopes[i, cell] * slopes[j, cell]
            precision[i, j] += total


@in_place
def _displace(origin: Floats, root: Floats, z: Floats, scale: float, x: Floats) -> None:
    """x = origin + scale rootᵀ z."""
    for j in range(len(x)):
        total = 0.0
        for i in range(j, len(x)):
            total += root[i, j] * z[i]
        x[j] = origin[j] + scale * total


@compiled
def approximate(link: Link, start: Floats) -> tuple[Floats, Floats, float]:
    """By Fisher scoring: the mode, a root of the covariance, and the log probability of the counts."""
    n = len(start)
    mode, trial, gradient, z = start.copy(), np.empty(n), np.empty(n), np.empty(n)
    precision, root, slopes = np.empty((n, n)), np.zeros((n, n)), np.empty((n, link.means.size))
    height = _log_posterior(link, mode)
    for _ in range(_ITERATIONS):
        _differentiate(link, mode, gradient, precision, slopes)
        _invert(precision, root)
        promised = longest = 0.0
        for i in range(n):
            z[i] = 0.0
            for j in range(i + 1):
                z[i] += root[i, j] * gradient[j]
            promised += z[i] ** 2 / 2
        _displace(mode, root, z, 1.0, trial)
        for i in range(n):
            longest = max(longest, abs(trial[i] - mode[i]))
        length, reached = min(1.0, _LONGEST_STEP / longest), -np.inf
        while reached <= height and length > 1e-3:
            _displace(mode, root, z, length, trial)
            length, reached = length / 2, _log_posterior(link, trial)
        gain = reached - height
        if gain > 0:
            mode, trial, height = trial, mode, reached
        if min(promised, 5 * gain) < _SETTLED:
            break
    for i in range(n):
        height += np.log(root[i, i]) + np.log(2 * np.pi) / 2
    return mode, root, height


@compiled
def sample(link: Link, mode: Floats, root: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draws of the parameters, (count, parameters), by elliptical slice sampling (Murray et al. 2010).

    The ellipses are those of a Student's t around the approximation (Nishihara, Murray and Adams 2014).
    A normal guide would hold a chain in the effects' heavy tails for long.
    """
    n = len(mode)
    draws, x, z, other, trial = np.empty((count, n)), mode.copy(), np.zeros(n), np.empty(n), np.empty(n)
    height, squares = _log_posterior(link, x), 0.0
    for turn in range(-_WARM_UP, count * _THINNING):
        chi_square = 0.0
        for _ in range(n + _FREEDOM):
            chi_square += rng.standard_normal() ** 2
        for i in range(n):
            other[i] = rng.standard_normal() * np.sqrt((_FREEDOM + squares) / chi_square)
        level, angle = height - rng.standard_exponential(), 2 * np.pi * rng.random()
        low, high = angle - 2 * np.pi, angle
        while True:
            cosine, sine, squares = np.cos(angle), np.sin(angle), 0.0
            for i in range(n):
                trial[i] = z[i] * cosine + other[i] * sine
                squares += trial[i] ** 2
            _displace(mode, root, trial, _WIDENING, x)
            height = _log_posterior(link, x) + (n + _FREEDOM) / 2 * np.log1p(squares / _FREEDOM)
            if height >= level or high - low < 1e-9:
                break
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = low + (high - low) * rng.random()
        z, trial = trial, z
        for i in range(n * (turn >= 0)):
            draws[turn // _THINNING, i] = x[i]
    return draws


@compiled
def row_posteriors(link: Link, draws: Floats) -> np.ndarray:
    """The rows' Dirichlet parameters given their counts, for each draw: (draws, rows, states)."""
    alpha = np.empty((len(draws), *link.means.shape), np.float32)
    for draw in range(len(draws)):
        evaluate(link, draws[draw])
        for row in range(len(link.means)):
            for state in range(link.means.shape[1]):
                alpha[draw, row, state] = (
                    link.strengths[row] * link.means[row, state] + link.counts[row, state]
                )
    return alpha
