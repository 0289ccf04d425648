"""Random networks whose rows have nothing in common."""

import numpy as np

from bnparam_cli.model.network import Network, Node, Structure

STATE_COUNTS = [
    [2],
    [2],
    [2, 2, 2, 3],
    [2, 2, 3, 3, 4],
    [2, 3, 3, 4, 5],
    [3],
    [2, 3, 4, 5, 7, 11],
    [3, 4, 6, 9, 20],
    [2, 3, 5, 8, 14, 40],
]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_structure(rng: np.random.Generator) -> Structure:
    choices = STATE_COUNTS[rng.integers(len(STATE_COUNTS))]
    n_nodes = int(log_uniform(rng, 4, 90 if max(choices) < 10 else 25))
    sizes, density, largest = (
        rng.choice(choices, n_nodes),
        rng.uniform(1, 2.6),
        log_uniform(rng, 100, 1500) + 2 * max(choices) ** 2,
    )
    nodes = []
    for position, size in enumerate(sizes):
        parents = rng.permutation(position)[: rng.poisson(density)]
        parents = parents[size * sizes[parents].cumprod() <= largest]
        nodes.append(Node(f"N{position}", tuple(map(str, range(size))), tuple(f"N{p}" for p in parents)))
    return Structure(nodes)


def independent_rows(structure: Structure, alpha: float, rng: np.random.Generator) -> Network:
    """Dirichlet rows, which have nothing to share."""
    return Network(structure, structure.normalise(rng.gamma(alpha, size=structure.n_cells) + 1e-300))
