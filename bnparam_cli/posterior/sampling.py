"""Several chains, run until they agree or a budget is spent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.network import Structure
from bnparam_cli.model.progress import report_progress
from bnparam_cli.posterior.chains import Chain, Chains, end_to_end, of_chain
from bnparam_cli.posterior.conditions import Conditions
from bnparam_cli.posterior.diagnostics import convergence
from bnparam_cli.posterior.experts import Experts
from bnparam_cli.posterior.hamiltonian import Ridge
from bnparam_cli.posterior.hidden import Hidden
from bnparam_cli.posterior.kernel import Record
from bnparam_cli.posterior.plan import Layout

CHAINS = 4
_FEW_CELLS = 60  # up to this many get all the draws asked for
_USUALLY_ENOUGH = 320  # draws, below which no network's size takes them
_MAX_NUMBERS = 2**26  # in all draws together
_MAX_ATOMS = 4000
_FEWEST = 8  # draws in a chain
_WORK_A_DRAW = 25_000
_ENOUGH = 400  # effective draws
_STANDARD_ERROR = 0.004  # of an estimate, that is aimed for where the draws are many
_ERROR_OF_ONE_DRAW = 14.0  # over the draws: the aim where they are fewer
_ROUNDS_OF_BUDGET = 12  # first rounds that the budget always pays for
_SHARE_FOR_PRECISION = 1 / 8  # of the budget. The rest is spent only on chains that have not converged
_GROWTH = 2, 6  # the least and the most, of a block's work from one round to the next
_MARGIN = 1.5  # on the growth that its diagnostics call for
_STILL = 1e-7  # a probability that varies by less has no part in the diagnostics


class Effort(NamedTuple):
    draws: int  # in each chain
    budget: float  # of work in all later rounds

    @classmethod
    def of(cls, draws: int, n_cells: int) -> "Effort":
        """Larger networks take fewer of the `draws` asked for, down to a tenth, and what memory allows."""
        total = min(
            max(draws * np.clip(_FEW_CELLS / n_cells, 0.1, 1), min(draws, _USUALLY_ENOUGH)),
            _MAX_NUMBERS / n_cells,
        )
        return cls(max(int(total) // (2 * CHAINS), _FEWEST // 2) * 2, draws * _WORK_A_DRAW)

    @property
    def n_atoms(self) -> int:
        """All chains share the atoms, so more turns do not average out their noise. Many draws need more."""
        total = CHAINS * self.draws
        return min(total // 2 * max(1, min(total // _USUALLY_ENOUGH, 4)), _MAX_ATOMS)

    @property
    def n_atoms_for_chances(self) -> int:
        """In the prior with no cases. Where draws are few, atoms change a chance by less than its noise."""
        return self.n_atoms if CHAINS * self.draws > _USUALLY_ENOUGH else 0

    def shortfall(self, rhat: Floats, ess: Floats) -> Floats:
        """About how many times longer the chains must be; at most 1 where they are good.

        R-hat varies by chance where the draws are few, so its limit follows their number.
        """
        return np.maximum((rhat - 1) / (0.01 + 6 / self.draws), min(CHAINS * self.draws / 8, _ENOUGH) / ess)

    def imprecision(self, spread: Floats, ess: Floats) -> Floats:
        """The same for the standard error of a mean, which is worth lowering but no cause for a warning."""
        aim = max(_STANDARD_ERROR, _ERROR_OF_ONE_DRAW / (CHAINS * self.draws))
        return np.minimum((spread / aim) ** 2, CHAINS * self.draws / 2) / ess


def sample(
    structure: Structure,
    sampler: Chains,
    chains: Sequence[Chain],
    layout: Layout,
    conditions: Conditions,
    experts: Experts,
    effort: Effort,
    hidden: Hidden,
) -> tuple[Record, dict[str, Any]]:
    """The draws of all chains end to end, and their diagnostics.

    Blocks that fall short are drawn again with more turns between draws, so the draws do not grow.
    """
    records = sampler.records(len(chains), effort.draws, experts)
    joined = end_to_end(records)
    blank = layout.blank[structure.row_of_cell]
    implied = (structure.row_size[structure.row_of_cell] == 2) & (structure.state_of_cell == 1) & blank
    cells = np.flatnonzero((layout.named | blank) & ~implied)  # the others are drawn afresh each time
    row = structure.row_of_cell[cells]
    block = layout.block_of_row[row]
    rhat = np.ones(len(cells))
    ess = np.full(len(cells), len(joined.held), float)

    thinning, due, ridge = np.ones(layout.n_blocks, np.int64), np.ones(layout.n_blocks, bool), None
    slow, spread, done = np.zeros(structure.n_rows, bool), np.zeros(len(cells)), 0.0
    first_round = len(joined.held) * sampler.work.sum()
    budget = first_round + max(_ROUNDS_OF_BUDGET * first_round, effort.budget)
    while due.any():
        planned = done + len(joined.held) * float((thinning * due) @ sampler.work)
        for number, chain in enumerate(chains):
            for spent in sampler.run(
                chain, of_chain(records, number), conditions, experts, thinning * due, ridge
            ):
                done += spent
                report_progress(done / planned)
        hidden.align(joined.tables, conditions)
        fresh = np.flatnonzero(due[block])
        draws = joined.tables.T[cells[fresh]]
        draws[np.ptp(draws, axis=1) < _STILL], spread[fresh] = 0, draws.std(axis=1)
        rhat[fresh], ess[fresh] = convergence(draws.reshape(len(fresh), len(chains), effort.draws))

        shortfall = effort.shortfall(rhat, ess)
        if done < _SHARE_FOR_PRECISION * budget:
            shortfall = np.maximum(shortfall, effort.imprecision(spread, ess))
        worst = np.zeros(layout.n_blocks)
        np.maximum.at(worst, block, shortfall)
        slow[row[shortfall > 1]] = True
        work = sampler.work
        sampler.attend_to(slow)
        # Turns that have just become more thorough count toward the growth.
        growth = (_MARGIN * worst).clip(*_GROWTH) * work / sampler.work
        costs = len(joined.held) * sampler.work
        longer = np.minimum(np.ceil(thinning * growth.clip(1)), (budget - done) // costs).astype(np.int64)
        worthwhile = longer * sampler.work >= _MARGIN * thinning * work
        due = _affordable(np.flatnonzero((worst > 1) & worthwhile), longer * costs, budget - done)
        thinning = np.where(due, longer, thinning)
        ridge = _ridge(layout, conditions, chains, slow & layout.blank)
    return joined, {
        "chains": len(chains),
        "draws": len(joined.held),
        "max_rhat": float(rhat.max(initial=1)),
        "min_ess": float(ess.min(initial=len(joined.held))),
        "converged": int(np.all(effort.shortfall(rhat, ess) <= 1)),
    }


def _affordable(blocks: Ints, costs: Floats, budget: float) -> Mask:
    """As many of these blocks as the budget pays for, the cheapest first: (all blocks,)."""
    blocks = blocks[np.argsort(costs[blocks], kind="stable")]
    return np.isin(np.arange(len(costs)), blocks[costs[blocks].cumsum() <= budget])


def _ridge(layout: Layout, conditions: Conditions, chains: Sequence[Chain], slow: Mask) -> Ridge:
    """The slow rows, but for those under an equality, which a trajectory would all but never meet."""
    tied = layout.rows_of[conditions.is_equality()].sum(axis=0) > 0
    return Ridge(np.flatnonzero(slow & ~tied), 1 + np.mean([chain.state.imputed for chain in chains], axis=0))
