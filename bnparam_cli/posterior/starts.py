"""Where the chains start: dispersed, but inside the statements that bind."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from bnparam_cli.model.arrays import Floats, Mask
from bnparam_cli.model.constraints import Constraints
from bnparam_cli.model.network import Structure
from bnparam_cli.numerics.circuit import TINY
from bnparam_cli.numerics.objectives import likelihood
from bnparam_cli.numerics.queries import comparison_excess, satisfy
from bnparam_cli.numerics.region import Contradiction, Region
from bnparam_cli.numerics.solver import repair, solve

_OVERWHELMING = 6.0  # the log-likelihood that keeping a statement would cost
_SMOOTHING = 0.1  # of a start toward even rows, since tangents at a near-zero lead nowhere


class Starts:
    """`kept` (cells,) holds the fixed tables, and NaN elsewhere."""

    def __init__(self, structure: Structure, constraints: Constraints, counts: Floats, kept: Floats) -> None:
        self._structure, self._constraints, self.kept, self._counts = structure, constraints, kept, counts
        self.free: Mask = np.ones(structure.n_cells, bool)
        self._pinned, region = kept, Region(structure, constraints.binding())
        if region.ties.shape[0]:
            self.free = region.interior.free
            self._pinned = np.where(np.isnan(kept), _inside(region, counts * self.free), kept)

    def pin(self, table: Floats) -> Floats:
        """With the fixed tables, and the rows under binding statements, as every chain has them."""
        return np.where(np.isnan(self._pinned), table, self._pinned)

    def near(self, table: Floats) -> Floats:
        """A start. Random moves seldom find where a rare overall rate holds, so a search leads there."""
        structure, constraints = self._structure, self._constraints
        if not any(statement.comparisons for statement in constraints.statements):
            return self.pin(table)
        table = self.pin(structure.normalise(table + _SMOOTHING * structure.uniform()))
        for chosen in self._plausible, self._plausible.asserted():
            with suppress(Contradiction):  # as where experts disagree
                return satisfy(structure, chosen, table, self.kept, self._counts)
        return satisfy(structure, constraints.binding(), table, self.kept, self._counts)

    @cached_property
    def _plausible(self) -> Constraints:
        """Without the comparisons that the counts overwhelm: a chain inside a bold one would not find out."""
        structure, constraints, statements = self._structure, self._constraints, self._constraints.statements
        mode = self.pin(structure.normalise(self._counts + structure.uniform()))
        binding = [line for line, each in enumerate(statements) if each.binds]

        def overwhelmed(lines: list[int]) -> bool:
            try:
                table = satisfy(
                    structure, constraints.select(sorted({*binding, *lines})), mode, self.kept, self._counts
                )
            except Contradiction:
                return True
            return self._counts @ np.log(mode.clip(TINY) / table.clip(TINY)) > _OVERWHELMING

        broken = {*np.flatnonzero(comparison_excess(structure, statements, mode) > 0).tolist()} - {*binding}
        refuted = {line for line in broken if overwhelmed([line])} if overwhelmed([*broken]) else set()
        return constraints.select(line for line in range(len(statements)) if line not in refuted)


def _inside(region: Region, counts: Floats) -> Floats:
    """Near the mode where cases are many, and well inside where they are few. NaN where nothing binds."""
    structure, block = region.structure, region.blocks.of_row
    mode = solve(region, likelihood(structure, counts + 1)).probabilities
    most = np.zeros(region.blocks.size + 1)
    np.maximum.at(most, block, structure.row_sums(counts))
    start = repair(region, mode + (region.start - mode) / (1 + most[block][structure.row_of_cell] / 10))
    return np.where(block[structure.row_of_cell] < 0, np.nan, start)
