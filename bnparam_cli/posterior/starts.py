"""Where the chains start: dispersed, but inside the statements that bind."""

from collections.abc import Iterable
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

OVERWHELMING = 6.0  # the log-likelihood that keeping a statement would cost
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

    def cost(self, lines: Iterable[int]) -> float:
        """The log-likelihood lost by keeping these lines and the binding ones; infinite if they conflict."""
        chosen = self._constraints.select(sorted({*self._binding, *lines}))
        try:
            table = satisfy(self._structure, chosen, self._mode, self.kept, self._counts)
        except Contradiction:
            return np.inf
        return float(self._counts @ np.log(self._mode.clip(TINY) / table.clip(TINY)))

    @cached_property
    def _mode(self) -> Floats:
        return self.pin(self._structure.normalise(self._counts + self._structure.uniform()))

    @cached_property
    def _binding(self) -> set[int]:
        return {line for line, each in enumerate(self._constraints.statements) if each.binds}

    @cached_property
    def _plausible(self) -> Constraints:
        """Without the comparisons that the counts overwhelm: a chain inside a bold one would not find out."""
        statements = self._constraints.statements
        excess = comparison_excess(self._structure, statements, self._mode)
        broken = {*np.flatnonzero(excess > 0).tolist()} - self._binding
        suspects = broken if self.cost(broken) > OVERWHELMING else ()
        refuted = {line for line in suspects if self.cost([line]) > OVERWHELMING}
        return self._constraints.select(line for line in range(len(statements)) if line not in refuted)


def _inside(region: Region, counts: Floats) -> Floats:
    """Near the mode where cases are many, and well inside where they are few. NaN where nothing binds."""
    structure, block = region.structure, region.blocks.of_row
    mode = solve(region, likelihood(structure, counts + 1)).probabilities
    most = np.zeros(region.blocks.size + 1)
    np.maximum.at(most, block, structure.row_sums(counts))
    start = repair(region, mode + (region.start - mode) / (1 + most[block][structure.row_of_cell] / 10))
    return np.where(block[structure.row_of_cell] < 0, np.nan, start)
