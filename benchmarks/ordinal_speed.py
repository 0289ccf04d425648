"""Effective draws a second of `pooled`, beside NumPyro's NUTS on the same model.

One table of two states has four parents of three, and no statements. Each side runs four chains on all cores.
Its warm-up is timed, and its compilation is not. It needs the extra `benchmarks`.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from time import perf_counter
from typing import NamedTuple

import numpy as np

from benchmarks.corpus import registered
from benchmarks.coverage import one_child, risks
from benchmarks.harness import Row
from bnparam_cli.model.cases import count, sample
from bnparam_cli.model.constraints import Constraints
from bnparam_cli.model.problem import Problem
from bnparam_cli.model.seeds import named_rng
from bnparam_cli.posterior.prior.constants import LEAST_EXPONENT, MOST_STRENGTH, POOLED, Normal
from bnparam_cli.posterior.sampler.rhat import convergence

if HAS_NUMPYRO := bool(find_spec("numpyro")):
    import jax
    import jax.numpy as jnp
    import numpyro
    from jax.scipy.special import gammaln, logsumexp
    from numpyro import distributions as dist
    from numpyro.infer import NUTS

SHAPE, SIZES = (3, 3, 3, 3), (20, 50, 500)
CHAINS, WARM_UP, DRAWS = 4, 300, 500  # NumPyro's; `pooled` runs at its defaults
PARENTS = len(SHAPE)
LEVELS = np.indices(SHAPE).reshape(PARENTS, -1)
SHARES = np.array([shape.share for shape in POOLED.shapes]) / sum(shape.share for shape in POOLED.shapes)
RATES = np.array(POOLED.stray_rates)[:, None, None]
# With one table, the network's shares of the shapes sum out to their means.
OWN_SHARES = SHARES * [bool(shape.precision or shape.peak) for shape in POOLED.shapes] + 1e-300
TABLE_CHANCES = np.outer(POOLED.stray_shares, OWN_SHARES / OWN_SHARES.sum())  # (rates, table's shape)
ROW_CHANCES = (1 - RATES) * np.eye(len(SHARES)) + RATES * SHARES  # (rates, table's shape, row's shape)


class Run(NamedTuple):
    draws: np.ndarray  # (rows, chains, draws): the probability of the second state
    seconds: float


def _own(name: str, normal: Normal):
    """A parameter that is alone in following its shared one, which so sums out."""
    z = numpyro.sample(name, dist.Normal())
    return normal.mean + normal.sd * (normal.lean * bool(normal.shared) + np.hypot(1, normal.shared) * z)


def _normals(name: str, *shape: int):
    return numpyro.sample(name, dist.Normal().expand(shape))


def trend():
    """Each row's log odds, as in posterior/prior/trend.py. No order is declared, so nothing leans.

    With two states, only the difference between their unordered effects matters, as between two steps.
    """
    prior = POOLED
    base_scale, effect_scale, unordered_scale = (
        jnp.exp(_own(name, getattr(prior, name)))
        for name in ("base_scale", "effect_scale", "unordered_scale")
    )
    tilt = prior.tilt.mean + base_scale * _own("tilt", prior.tilt._replace(mean=0.0))
    gamma = _own("combination", prior.combination._replace(lean=0.0))
    gamma = jnp.where(abs(gamma) > 1e-4, gamma, 1e-4)
    effects = prior.effect.shared * _normals("shared_effect") + _normals("effects", PARENTS)
    effects = prior.effect.mean + prior.effect.sd * PARENTS**-prior.effect_decay * effect_scale * effects
    middle = jax.nn.sigmoid(2**0.5 * prior.step.sd * _normals("steps", PARENTS))
    unordered = (2 / PARENTS) ** 0.5 * prior.unordered * unordered_scale * _normals("unordered", PARENTS, 3)

    heights = jnp.sign(effects)[:, None] * (jnp.stack([0 * middle, middle, 1 + 0 * middle], axis=1) - 0.5)
    powers, weight = abs(effects)[:, None] * jnp.exp(gamma * heights), abs(effects).sum()
    powers, unordered = (
        jnp.take_along_axis(each, LEVELS, axis=1).sum(axis=0) for each in (powers, unordered)
    )
    shift = 0.6 * (1 - 1 / PARENTS) * jnp.log(jnp.cosh(gamma / 2))
    return tilt + weight * (jnp.log(powers / weight) - shift) / gamma + unordered


def components(logits, counts: np.ndarray):
    """Each row as a mixture of Dirichlet densities: one for each shape, or for each state of its peak.

    Returns their exponents, (rows, components, 2); the logarithms of their chances within their shapes times
    the counts' likelihood, (rows, components); and each one's shape, as a mask (components, shapes).
    """
    both = jnp.stack([0 * logits, logits], axis=1)
    mean, peaks = jax.nn.softmax(both), jax.nn.log_softmax(POOLED.sharpness * both)
    spread, found = 2 * mean.prod(axis=1, keepdims=True), []
    for at, shape in enumerate(POOLED.shapes):
        even = max(shape.strength * (2 * (1 - shape.peak) if shape.peak else 1), LEAST_EXPONENT)
        if shape.precision:
            found.append((mean / (spread / shape.precision + 1 / MOST_STRENGTH) + even, 0.0, at))
        elif shape.peak:
            peak = max(2 * shape.strength * shape.peak - even, 0)
            found += [(even + peak * np.eye(2)[state], peaks[:, state], at) for state in range(2)]
        else:
            found.append((np.full(2, even), 0.0, at))
    exponents, chances, shapes = zip(*found, strict=True)
    logs = [
        chance + _log_beta(a + counts) - _log_beta(a) for a, chance in zip(exponents, chances, strict=True)
    ]
    exponents = jnp.stack([jnp.broadcast_to(each, counts.shape) for each in exponents], axis=1)
    return exponents, jnp.stack(logs, axis=1), np.eye(len(SHARES))[list(shapes)]


def _log_beta(exponents):
    return gammaln(exponents).sum(axis=-1) - gammaln(exponents.sum(axis=-1))


def table_terms(logs, shapes: np.ndarray):
    """The log-probability of the counts and each choice of the table: (rates, shapes)."""
    largest = jax.lax.stop_gradient(logs.max(axis=1, keepdims=True))
    of_rows = ROW_CHANCES @ shapes.T @ jnp.exp(logs - largest).T
    return np.log(TABLE_CHANCES) + jnp.log(of_rows).sum(axis=-1) + largest.sum()


def model(counts: np.ndarray) -> None:
    """The rows, their shapes and the table's choices are summed out."""
    seen = np.flatnonzero(counts.sum(axis=1))
    logits = numpyro.deterministic("logits", trend())
    numpyro.factor("counts", logsumexp(table_terms(*components(logits[seen], counts[seen])[1:])))


def draw_rows(key, logits, counts: np.ndarray):
    """What `model` sums out, from its posterior given the trend."""
    keys, (exponents, logs, shapes) = jax.random.split(key, 3), components(logits, counts)
    table = jax.random.categorical(keys[0], table_terms(logs, shapes).ravel())
    chances = jnp.asarray(ROW_CHANCES @ shapes.T).reshape(-1, len(shapes))[table]
    chosen = jax.random.categorical(keys[1], logs + jnp.log(chances))
    no, yes = (exponents[np.arange(len(counts)), chosen] + counts).T
    return jax.random.beta(keys[2], yes, no)


def theirs(counts: np.ndarray) -> Run:
    jax.config.update("jax_enable_x64", True)

    def chain(key):  # one function, so that all of it can be compiled beforehand
        kernel, (first, second) = NUTS(model), jax.random.split(key)
        state = kernel.init(first, WARM_UP, None, (counts,), {})

        def step(state, _):
            state = kernel.sample(state, (counts,), {})
            return state, state.z

        drawn = jax.tree.map(lambda z: z[WARM_UP:], jax.lax.scan(step, state, length=WARM_UP + DRAWS)[1])
        logits = jax.vmap(kernel.postprocess_fn((counts,), {}))(drawn)["logits"]
        return jax.lax.map(lambda each: draw_rows(*each, counts), (jax.random.split(second, DRAWS), logits))

    keys = list(jax.random.split(jax.random.key(0), CHAINS))
    compiled = jax.jit(chain).lower(keys[0]).compile()
    start = perf_counter()
    with ThreadPoolExecutor(min(CHAINS, os.cpu_count() or 1)) as pool:
        draws = np.array(list(pool.map(lambda key: np.asarray(compiled(key), np.float32), keys)))
    return Run(draws.transpose(2, 0, 1), perf_counter() - start)


def ours(problem: Problem) -> Run:
    fit = registered("pooled")["pooled"]
    fit(problem, 0)  # compiles
    start, estimate = perf_counter(), fit(problem, 1)
    seconds, draws = perf_counter() - start, estimate.draws[:, problem.structure.cells(PARENTS)][:, 1::2]
    return Run(draws.T.reshape(LEVELS.shape[1], estimate.diagnostics["chains"], -1), seconds)


def rows() -> Iterator[Row]:
    if not HAS_NUMPYRO:
        return
    truth = one_child(risks(SHAPE, 0.3, 4, named_rng(0, "risks")))
    structure = truth.structure
    kept = np.where(structure.node_of_cell < PARENTS, truth.probabilities, np.nan)
    for size in SIZES:
        counts = count(structure, sample(truth, size, named_rng(0, "cases")))
        problem = Problem(structure, counts, Constraints.none(structure.n_cells), kept=kept)
        runs = ours(problem), theirs(structure.table(counts, PARENTS))
        rhats, sizes = zip(*(convergence(run.draws) for run in runs), strict=True)
        gap = abs(np.subtract(*(run.draws.mean(axis=(1, 2)) for run in runs)))
        error = np.sqrt(sum(run.draws.var(axis=(1, 2)) / ess for run, ess in zip(runs, sizes, strict=True)))
        assert np.all(gap < 5 * error), f"the means differ by {max(gap / error):.1f} standard errors"
        costs = [1e6 * run.seconds / ess.min() for run, ess in zip(runs, sizes, strict=True)]
        subject = f"{len(gap)} rows, {size} cases; means within {gap.max():.3f}, R-hat {rhats[0].max():.2f}"
        peer = f"NumPyro's NUTS, R-hat {rhats[1].max():.2f}"
        yield Row("`pooled`, for each effective draw", subject, costs[0], peer, costs[1], 10, "µs")
