"""What it costs to break each condition, taken by itself."""

import numpy as np

from bnparam_cli.model.arrays import Ints, Mask
from bnparam_cli.model.constraints import Constraints
from bnparam_cli.model.network import Structure
from bnparam_cli.posterior.chains import Chains
from bnparam_cli.posterior.conditions import Conditions
from bnparam_cli.posterior.plan import Layout
from bnparam_cli.posterior.redundancy import penalty_shares
from bnparam_cli.posterior.starts import Starts

_CELLS_DRAWN = 2**18  # from the prior, for the chances of the conditions


def penalised(
    structure: Structure,
    no_cases: Chains,
    layout: Layout,
    starts: Starts,
    conditions: Conditions,
    constraints: Constraints,
    count: int,
    rng: np.random.Generator,
) -> Conditions:
    """With the penalties that follow from the prior. `count` is the number of the posterior's draws.

    A condition that mostly holds anyway has a negative penalty, which rewards breaking it. In a conflict the
    bolder line would collect that reward, so no plain line has it, nor one that bolder lines contradict.
    """
    statements = constraints.statements
    binds, uncertain = np.array([(each.binds, each.uncertain) for each in statements]).T
    n_draws = np.clip(_CELLS_DRAWN // structure.n_cells, count // 2, 4 * count)
    draws = no_cases.unconstrained(np.flatnonzero(layout.stated), int(n_draws), rng)
    conditions = conditions.weighed(draws, binds)
    experts = np.unique([each.expert for each in statements], return_inverse=True)[1]
    shares = penalty_shares(structure, conditions, draws, binds, experts)
    contradicted = _contradicted(starts, conditions, layout.block_of_statement, uncertain)
    least = np.where(uncertain & ~contradicted, -np.inf, 0)[conditions.owner]
    return conditions._replace(penalty=conditions.penalty.clip(least) * shares)


def _contradicted(starts: Starts, conditions: Conditions, blocks: Ints, uncertain: Mask) -> Mask:
    """The lines that bolder ones rule out, in blocks where an uncertain line has a negative penalty."""
    boldness, found = np.full(len(blocks), np.inf), np.zeros(len(blocks), bool)
    np.minimum.at(boldness, conditions.owner, conditions.penalty)
    suspects = np.unique(blocks[uncertain & (boldness < 0)])
    if len(suspects) and np.isinf(starts.cost(range(len(blocks)))):
        for block in suspects:
            lines, kept = np.flatnonzero(blocks == block), list[int]()
            for line in lines[np.argsort(-boldness[lines])].tolist():
                found[line] = np.isinf(starts.cost([*kept, line]))
                if not found[line]:
                    kept.append(line)
    return found
