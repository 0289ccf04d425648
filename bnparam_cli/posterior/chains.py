"""Markov chains over all tables, for one prior and one set of conditions."""

from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from bnparam_cli.model.arrays import Floats, Ints, Mask, offsets
from bnparam_cli.model.network import Structure
from bnparam_cli.numerics.circuit import Circuit
from bnparam_cli.posterior import kernel
from bnparam_cli.posterior.conditions import Conditions, Verdicts
from bnparam_cli.posterior.experts import Experts
from bnparam_cli.posterior.hamiltonian import Ridge
from bnparam_cli.posterior.kernel import Record
from bnparam_cli.posterior.plan import Layout
from bnparam_cli.posterior.prior import Prior
from bnparam_cli.posterior.starts import Starts
from bnparam_cli.posterior.state import ROWWISE, Scratch, State, Tables

_FIRST_STEP = 0.5
_WORK_AT_ONCE = 2_000_000  # between two chances to show progress or be interrupted


class Chain(NamedTuple):
    state: State
    verdicts: Verdicts
    rng: np.random.Generator


class Chains:
    def __init__(
        self, structure: Structure, prior: Prior, layout: Layout, starts: Starts, circuit: Circuit
    ) -> None:
        self._structure, self._layout, self._circuit, self._starts = structure, layout, circuit, starts
        alpha, boost, log_weight = (np.ascontiguousarray(part, float) for part in prior.mixture)
        self._tables = Tables(
            *(structure.node_rows, structure.row_cells, structure.node_of_row, alpha, boost, log_weight),
            prior.rowwise,
            np.array([len(atoms) for atoms in prior.atoms]),
            offsets([atoms.size for atoms in prior.atoms])[:-1],
            np.concatenate([atoms.ravel() for atoms in prior.atoms], dtype=np.float32),
            *(starts.free, layout.named, layout.stated, layout.rest),
        )
        n_cells, n_rows, steps = structure.n_cells, structure.n_rows, 2 * layout.rows_of.shape[0] + 2
        self._scratch = Scratch(
            *(np.zeros(n_cells), np.zeros(n_cells), np.zeros(n_cells), np.zeros(n_cells)),
            *(np.zeros(n_rows, np.int64), np.empty(alpha.size)),
            *(np.empty(steps), np.empty(steps, np.int64), np.empty(steps)),
        )
        self._blank = State(
            *(np.nan_to_num(starts.kept), np.full(structure.n_nodes, ROWWISE), np.zeros(n_rows, np.int64)),
            *(np.zeros(n_cells), np.empty(alpha.size), np.empty(alpha.shape), np.empty(n_rows)),
            np.full(1, _FIRST_STEP),
        )
        self.attend_to(np.zeros(n_rows, bool))

    def attend_to(self, slow: Mask) -> None:
        """Plan the turns, with more care for the `slow` rows, and set `work`, a turn's cost in each block."""
        self._plan, self.work = self._layout.plan(slow, len(self._circuit.cliques) > 0)
        if self._plan.blank_block >= 0:
            self.work[self._plan.blank_block] += (len(self._circuit.operands) + len(self._circuit.values)) / 4

    def unconstrained(self, rows: Ints, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws of these rows that heed no statement, with the fixed tables: (count, cells)."""
        nodes = np.unique(self._structure.node_of_row[rows])
        draws = kernel.begin(self._tables, deepcopy(self._blank), self._scratch, rows, nodes, count, rng)
        return draws + self._blank.table.astype(np.float32)

    def start(self, conditions: Conditions, rng: np.random.Generator, table: Floats | None = None) -> Chain:
        """From a random draw that heeds no statement, or else from `table`."""
        state = deepcopy(self._blank)
        rows = np.arange(self._structure.n_rows)
        kernel.begin(self._tables, state, self._scratch, rows, rows[:0], 1, rng)
        vector = conditions.program.constants.copy()
        vector[: self._structure.n_cells] = self._starts.near(state.table if table is None else table)
        return Chain(state._replace(table=vector), Verdicts.unbroken(conditions), rng)

    def records(self, n_chains: int, count: int, experts: Experts) -> Record:
        """Room for the draws, with the chain as the first axis."""
        shape = n_chains, count
        return Record(
            np.tile(self._blank.table.astype(np.float32), (*shape, 1)),
            np.full((*shape, self._structure.n_nodes), ROWWISE, np.int32),
            np.ones((*shape, len(experts.of_plain)), bool),
            np.empty((*shape, len(experts.errors))),
        )

    def run(
        self,
        chain: Chain,
        record: Record,
        conditions: Conditions,
        experts: Experts,
        thinning: Ints,
        ridge: Ridge | None = None,
    ) -> Iterator[float]:
        """Warm up and fill one chain's record, yielding the work done every so often."""
        ridge = ridge or Ridge(np.empty(0, np.int64), np.empty(0))
        count, work, layout = len(record.held), float(thinning @ self.work), self._layout
        warm_up, step = max(count // 6, 12), int(_WORK_AT_ONCE / work) + 1
        for first in range(-warm_up, count, step):
            draws = np.arange(first, min(first + step, count))
            kernel.advance(
                *(self._tables, self._plan, layout.lines, self._circuit, ridge, conditions, experts),
                *(chain.verdicts, chain.state, self._scratch, record, layout.block_of_statement),
                *(thinning, draws, warm_up, chain.rng),
            )
            yield work * count * len(draws) / (count + warm_up)


def end_to_end(records: Record) -> Record:
    """A view of all chains as one."""
    parts: list[np.ndarray] = list(records)
    return Record(*(part.reshape(part.shape[0] * part.shape[1], *part.shape[2:]) for part in parts))


def of_chain(records: Record, chain: int) -> Record:
    return Record(*(part[chain] for part in records))
