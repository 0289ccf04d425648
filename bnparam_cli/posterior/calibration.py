"""The statements' weights, set so that before any case each is true with its own probability."""

import numpy as np
from scipy.special import logit

from bnparam_cli.model.arrays import Floats, Mask
from bnparam_cli.model.constraints import Constraints
from bnparam_cli.posterior.chains import Chains, of_chain
from bnparam_cli.posterior.conditions import Conditions
from bnparam_cli.posterior.experts import NOBODY, Experts
from bnparam_cli.posterior.lists import incidence
from bnparam_cli.posterior.plan import Layout

_ROUNDS = 6
_PLAIN_TARGET = 2.2  # log odds: those of an error rate of a tenth, which short chains can measure


def calibrate(
    no_cases: Chains,
    layout: Layout,
    conditions: Conditions,
    constraints: Constraints,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """A correction to each statement's log odds.

    The penalties take each condition by itself. Conditions on the same rows can be much less likely
    together, as are many orders in a chain, so chains with no cases measure what is left.
    """
    binds, uncertain = np.array([(each.binds, each.uncertain) for each in constraints.statements]).T
    names, blocks = np.array([each.expert for each in constraints.statements]), layout.block_of_statement
    # Two lines that imply an equality have about the odds of one, since one mistake undoes it.
    implied = conditions.implied
    in_pair = implied & (np.bincount(blocks, implied)[blocks] > 1)
    corrections = np.where(in_pair, -_PLAIN_TARGET / 2, 0.0)
    is_curved = np.isin(range(len(binds)), conditions.owner[conditions.n_linear :])

    def correct(lines: Mask, target: float, least: float) -> None:
        experts = Experts(corrections, np.full(len(binds), NOBODY), np.ones(1), np.ones(1))
        chain = no_cases.start(conditions, rng)
        record = of_chain(no_cases.records(1, max(count // 10, 30), experts), 0)
        chain.verdicts.heeded[:], due, turns = lines | binds, lines, len(record.held)
        for _ in range(_ROUNDS):
            thinning = np.bincount(blocks[due], minlength=layout.n_blocks).clip(max=1)
            list(
                no_cases.run(
                    chain, record, conditions, experts._replace(log_odds=target + corrections), thinning
                )
            )
            shortfall = (target - logit((record.held.sum(axis=0) + 0.5) / (turns + 1))).clip(least)
            due = lines & ~implied & (abs(shortfall) > 10 / np.sqrt(turns)) & (thinning[blocks] > 0)
            if not due.any():
                return
            corrections[due] += shortfall[due]
        # Ranges on queries that only touch hold together at no odds, and high odds would trap the chains.
        stuck = np.isin(blocks, blocks[due & is_curved & (shortfall >= target)])
        corrections[stuck & lines & is_curved & (corrections > 2 * _PLAIN_TARGET)] = 0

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
    return corrections
