"""`pooled` against pgmpy's plain Dirichlet fit, and its cost for each cell as networks grow."""

from collections.abc import Iterator
from functools import cache

import pandas as pd
from pgmpy.parameter_estimator import DiscreteBayesianEstimator

from benchmarks.harness import Row, seconds
from benchmarks.problems import estimator_call, simulated
from bnparam_cli.formats.networks import read_network
from bnparam_cli.formats.pgmpy_bridge import to_pgmpy
from bnparam_cli.model.cases import sample
from bnparam_cli.model.seeds import named_rng

CASES = 250


@cache
def ours(name: str) -> tuple[float, str]:
    """The seconds, and a remark if the fit did not converge: it then stopped at its budget."""
    call, converged = estimator_call("pooled", simulated(name, CASES)), []
    time = seconds(lambda: converged.append(call().diagnostics["converged"]), 1)
    return time, "" if all(converged) else ", not converged"


def pgmpy(name: str) -> float:
    network = read_network(name)
    states = sample(network, CASES, named_rng(0, name)).states
    columns = zip(network.structure.nodes, states, strict=True)
    cases = pd.DataFrame(
        {node.name: pd.Categorical.from_codes(codes, node.states) for node, codes in columns}
    )
    model = to_pgmpy(network)
    return seconds(lambda: DiscreteBayesianEstimator().fit(model, cases), 1)


def rows() -> Iterator[Row]:
    def for_each_cell(name: str) -> float:
        return 1e6 * ours(name)[0] / read_network(name).structure.n_cells

    estimator_call("pooled", simulated("asia"))()  # a slow first call would be timed with its compilation
    for name in "alarm", "hailfinder", "andes":
        subject = f"{name.title()}, {CASES} cases, 5 statements a node{ours(name)[1]}"
        yield Row("`pooled`", subject, ours(name)[0], "pgmpy's Dirichlet fit", pgmpy(name), 1 / 3)
    base = for_each_cell("hailfinder")
    for name in "munin1", "munin", "mildew":
        subject = f"{name.title()}, {read_network(name).structure.n_cells:,} cells{ours(name)[1]}"
        yield Row(
            "`pooled`, for each cell", subject, for_each_cell(name), "itself on Hailfinder", base, 0.5, "µs"
        )
