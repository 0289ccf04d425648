"""Effective draws a second of the ordinal regression, beside NumPyro's NUTS on the same model.

Neither side's compilation is timed, and nor is NumPyro's warm-up. It needs the extra `refit`.
"""

from collections.abc import Iterator
from importlib.util import find_spec
from time import perf_counter

import numpy as np

from benchmarks.coverage import one_child, risks
from benchmarks.harness import Row
from bnparam_cli.model.cases import count, sample
from bnparam_cli.model.seeds import named_rng
from bnparam_cli.posterior.sampler.rhat import convergence
from bnparam_cli.posterior.families import Table

SHAPE, CHAINS, DRAWS = (3, 3, 3, 3), 4, 1000
LEVELS = np.indices(SHAPE).reshape(len(SHAPE), -1)


def model(counts: np.ndarray) -> None:
    """As docs/pooled.md has it, for a node of two states and four signed parents."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro import distributions as dist

    shapes, n = jnp.array([2.5, 0.6]), len(SHAPE)
    base = numpyro.sample(
        "base", dist.MixtureSameFamily(dist.Categorical(jnp.full(2, 0.5)), dist.Beta(shapes, shapes))
    )
    effects = numpyro.sample("effects", dist.ImproperUniform(dist.constraints.positive, (), (n,)))
    numpyro.factor("scale", dist.MultivariateStudentT(2, jnp.zeros(n), 1.9 * jnp.eye(n)).log_prob(effects))
    middle = jax.nn.sigmoid(numpyro.sample("steps", dist.Normal(jnp.zeros(n), 0.8 * 2**0.5)))
    heights = effects[:, None] * (jnp.stack([0 * middle, middle, 1 + 0 * middle], axis=1) - 0.5)
    mean = jax.nn.sigmoid(
        jnp.log(base / (1 - base)) + jnp.take_along_axis(heights, LEVELS, axis=1).sum(axis=0)
    )
    strength = numpyro.sample("precision", dist.LogNormal(4, 1.4)) / (2 * mean * (1 - mean))
    seen = np.flatnonzero(counts.sum(axis=1))
    rows = dist.BetaBinomial((strength * mean)[seen], (strength * (1 - mean))[seen], counts[seen].sum(axis=1))
    numpyro.sample("counts", rows, obs=counts[seen, 1])
    numpyro.deterministic("risks", (strength * mean + counts[:, 1]) / (strength + counts.sum(axis=1)))


def theirs(counts: np.ndarray) -> tuple[np.ndarray, float]:
    import jax
    from numpyro.infer import MCMC, NUTS

    jax.config.update("jax_enable_x64", True)
    chain = MCMC(NUTS(model), num_warmup=500, num_samples=CHAINS * DRAWS, progress_bar=False)
    chain.warmup(jax.random.key(0), counts)
    for seed in 1, 2:
        start = perf_counter()
        chain.run(jax.random.key(seed), counts)
        draws = np.asarray(chain.get_samples()["risks"])
    return draws, perf_counter() - start


def ours(table: Table) -> tuple[np.ndarray, float]:
    start, fit = perf_counter(), table.fit("ordinal")
    alpha = table.atoms(fit, CHAINS * DRAWS, named_rng(0, "atoms")).reshape(CHAINS * DRAWS, -1, 2)
    return alpha[..., 1] / alpha.sum(axis=2), perf_counter() - start


def rows() -> Iterator[Row]:
    if not find_spec("numpyro"):
        return
    truth = one_child(risks(SHAPE, 0.3, 4, named_rng(0, "risks")))
    structure, signs = truth.structure, np.ones(len(SHAPE), np.int64)
    for size in 20, 50, 500:
        counts = count(structure, sample(truth, size, named_rng(0, "cases")))
        tables = [Table(structure, len(SHAPE), counts, signs) for _ in range(2)]
        ours(tables[0])
        results = ours(tables[1]), theirs(tables[1].counts)
        assert np.allclose(*(draws.mean(axis=0) for draws, _ in results), atol=0.03), "the models differ"
        costs = [
            1e6 * time / convergence(draws.T.reshape(-1, CHAINS, DRAWS))[1].min() for draws, time in results
        ]
        yield Row(
            "`ordinal`, for each effective draw",
            f"81 rows, {size} cases",
            costs[0],
            "NumPyro",
            costs[1],
            2,
            "µs",
        )
