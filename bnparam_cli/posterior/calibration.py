"""The statements' weights, set so that before any case each is true with its own probability."""

import numpy as np
from scipy.special import logit

from bnparam_cli.model.arrays import Floats, Mask
from bnparam_cli.model.constraints import Constraints
from bnparam_cli.model.network import Structure
from bnparam_cli.posterior.chains import Chains, of_chain
from bnparam_cli.posterior.conditions import Conditions
from bnparam_cli.posterior.experts import NOBODY, Experts
from bnparam_cli.posterior.lists import incidence
from bnparam_cli.posterior.plan import Layout
from bnparam_cli.posterior.redundancy import penalty_shares

_ROUNDS = 6
_PLAIN_TARGET = 2.2  # log odds: those of an error rate of a tenth, which short chains can measure


def calibrate(
    structure: Structure,
    blank: Chains,
    layout: Layout,
    conditions: Conditions,
    constraints: Constraints,
    count: int,
    rng: np.random.Generator,
) -> tuple[Conditions, Floats]:
    """The conditions with their penalties, and a correction to each statement's log odds.

    The penalties take each condition by itself. Conditions on the same rows can be much less likely
    together, as are many orders in a chain, so chains with no cases measure what is left.
    """
    binds = np.array([statement.binds for statement in constraints.statements], bool)
    uncertain = np.array([statement.uncertain for statement in constraints.statements], bool)
    draws = blank.unconstrained(np.flatnonzero(layout.stated), count // 2, rng)
    conditions = conditions.weighed(draws, binds)
    names = np.unique([statement.expert for statement in constraints.statements], return_inverse=True)[1]
    shares = penalty_shares(structure, conditions, draws, binds, names)
    conditions = conditions._replace(penalty=conditions.penalty * shares)
    # It takes two or more lines to imply an equality, but one mistake undoes it.
    corrections = -_PLAIN_TARGET / 2 * conditions.implied

    def correct(lines: Mask, target: float, least: float) -> None:
        experts = Experts(corrections, np.full(len(binds), NOBODY), np.ones(1), np.ones(1))
        chain = blank.start(conditions, rng)
        record = of_chain(blank.records(1, max(count // 10, 30), experts), 0)
        chain.verdicts.heeded[:], due, turns = lines | binds, lines, len(record.held)
        for _ in range(_ROUNDS):
            thinning = np.bincount(layout.block_of_statement[due], minlength=layout.n_blocks).clip(max=1)
            list(
                blank.run(
                    chain, record, conditions, experts._replace(log_odds=target + corrections), thinning
                )
            )
            shortfall = (target - logit((record.held.sum(axis=0) + 0.5) / (turns + 1))).clip(least)
            due = lines & (abs(shortfall) > 10 / np.sqrt(turns)) & (thinning[layout.block_of_statement] > 0)
            if not due.any():
                return
            corrections[due] += shortfall[due]

    owners = incidence(
        conditions.owner, np.arange(len(conditions.owner)), (len(binds), len(conditions.owner))
    )
    uses = owners @ layout.rows_of.sign()  # (statements, rows)
    for name in np.unique(names):
        plain = (names == name) & ~binds & ~uncertain
        if (sharing := plain & (uses @ (uses[plain | binds].sum(axis=0) > 1) > 0)).any():
            correct(sharing, _PLAIN_TARGET, 0.0)
    for line in np.flatnonzero(uncertain & ((uses > 1).sum(axis=1) > 0)):
        correct(np.arange(len(binds)) == line, 0.0, -np.inf)
    return conditions, corrections
