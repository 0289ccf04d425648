"""Which rows the sampler updates together, and along which directions."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.errors import InputError
from bnparam_cli.model.network import Structure
from bnparam_cli.numerics.blocks import partition
from bnparam_cli.numerics.circuit import Circuit
from bnparam_cli.numerics.expressions import Program
from bnparam_cli.numerics.moves import sparse_basis
from bnparam_cli.posterior.conditions import Conditions
from bnparam_cli.posterior.lists import Lists, incidence
from bnparam_cli.posterior.starts import Starts
from bnparam_cli.posterior.state import Lines, Plan

_MAX_GROUP = 4  # rows redrawn together for one condition; more would all but never meet it
_MAX_PARTS = 8  # of a table under queries, since each part's update costs an inference
_PRESSED = 0.01  # a condition this near to its bound at the start is followed as if it were narrow
# The cost of a turn, in draws of a row: for any row, and added by statements, part-wise updates and blanks.
_FREE_ROW, _STATED_ROW, _PARTS, _BLANK_ROW = 0.2, 2, 4, 6
_OPERANDS_A_CELL = 20  # of inference, that take as long as drawing one cell
_MAX_OPERANDS = 5e8  # of inference in one turn, which makes a fit take minutes
_ROUNDING = 1e-12


class Layout:
    """All masks but `named` are (rows,)."""

    def __init__(
        self, structure: Structure, conditions: Conditions, circuit: Circuit, starts: Starts, counts: Floats
    ) -> None:
        self._structure, self._conditions, self._free = structure, conditions, starts.free
        row_of_cell, n_cells = structure.row_of_cell, structure.n_cells
        self.learned: Mask = np.isnan(starts.kept[structure.row_cells[:-1]])
        self.blank = self.learned & self._marked(row_of_cell[circuit.operands[circuit.operands < n_cells]])

        cells = np.flatnonzero(self.learned[row_of_cell])
        to_rows = incidence(cells, row_of_cell[cells], (n_cells, structure.n_rows))
        whole = conditions.matrix()
        self._matrix = whole[:, :n_cells]
        self.rows_of = self._direct = abs(self._matrix) @ to_rows  # (conditions, rows)
        self._steps = csr_array((0, structure.n_rows))  # the rows that each step of the program depends on
        if len(conditions.program.steps):
            to_steps, self._steps = _dependence(conditions.program, to_rows)
            self.rows_of = self._direct + abs(whole) @ to_steps @ self._steps

        queried = self._marked(self._steps.indices)
        self.stated = queried | self._marked(self._direct.indices)
        self.named: Mask = np.bincount(self._matrix.indices, minlength=n_cells) > 0
        self.named = (self.named | queried[row_of_cell]) & self.learned[row_of_cell]
        unnamed = np.flatnonzero(starts.free & ~self.named & self.stated[row_of_cell])
        self.rest = np.full(structure.n_rows, -1)
        self.rest[row_of_cell[unnamed]] = unnamed

        self.block_of_row, self.block_of_statement, self.n_blocks = self._blocks()
        groups, alone = self._groups()
        self._index_groups(groups)
        moving = np.flatnonzero(self.named & starts.free & alone[row_of_cell])
        likely = starts.pin(structure.normalise(counts + 1))
        self.lines = self._lines(np.union1d(moving, self.rest[self.rest >= 0]), likely, to_rows)
        self._line_rows = row_of_cell[self.lines.cells.items[self.lines.cells.start[:-1]]]

    def plan(self, slow: Mask, blanks: bool) -> tuple[Plan, Floats]:
        """The plan, and the work of a turn in each block, in steps of about one cell's draw.

        A table that only queries depend on is redrawn whole. Once some of its rows, (rows,), have proved
        `slow`, it is also updated part by part, as are rows with blanks.
        """
        structure, block, n_blocks = self._structure, self.block_of_row, self.n_blocks
        slow_nodes = np.logical_or.reduceat(slow, structure.node_rows[:-1])
        detailed = (
            slow_nodes[structure.node_of_row] | (self.blank & blanks) | self._marked(self._direct.indices)
        )
        whole, lines = self._used < structure.n_nodes, np.flatnonzero(detailed[self._line_rows])
        groups = whole | detailed[self._group_rows]
        blank_block = int(block[self.blank][0]) if blanks and self.blank.any() else -1
        moved = np.unique(structure.node_of_row[detailed & self.stated])
        plan = Plan(
            Lists.grouped(self._used[whole], block[self._group_rows[whole]], n_blocks),
            Lists.grouped(moved, block[structure.node_rows[moved]], n_blocks),
            Lists.grouped(lines, block[self._line_rows[lines]], n_blocks),
            Lists.grouped(self._used[groups], block[self._group_rows[groups]], n_blocks),
            *(self._rows, self._touched, blank_block, np.flatnonzero(self.blank)),
        )
        draws = _FREE_ROW + self.stated * (_STATED_ROW + _PARTS * detailed) + _BLANK_ROW * self.blank * blanks
        cells, operands = structure.row_size * draws, (self._inference * np.where(whole, 1, _PARTS))[groups]
        work = (
            np.bincount(block, cells, n_blocks)
            + np.bincount(block[self._group_rows[groups]], operands, n_blocks) / _OPERANDS_A_CELL
        )
        return plan, work + 1

    @cached_property
    def on_equalities(self) -> Floats:
        """Pseudo-counts: one for each cell in an equality of several, and one for the rest of its row.

        Along the equality their densities multiply, and two spikes at zero would hold infinite mass.
        """
        structure, free = self._structure, self._free
        matrix = abs(self._matrix[self._conditions.is_equality()]).sign()
        tied = (matrix @ free.astype(float) > 1) @ matrix * free > 0
        rest = (structure.row_totals(tied * 1.0) > 0) & free & ~tied
        return tied + rest / np.maximum(structure.row_totals(rest * 1.0), 1)

    def _marked(self, rows: np.ndarray) -> Mask:
        return np.bincount(rows, minlength=self._structure.n_rows) > 0

    def _index_groups(self, groups: csr_array) -> None:
        """Which groups are in use, a row of each, what each touches, and the operands that this takes."""
        structure, steps = self._structure, groups @ self._steps.T
        nodes = np.unique(structure.node_of_row[self.learned])
        others = np.arange(structure.n_nodes, groups.shape[0])
        self._used = np.append(nodes, others)
        self._group_rows = np.append(structure.node_rows[nodes], groups.indices[groups.indptr[others]])
        self._inference = steps.sign()[self._used] @ abs(self._conditions.program.steps[:, 1:4].prod(axis=1))
        if self._inference[: len(nodes)].sum() > _MAX_OPERANDS:
            raise InputError(
                "the statements on rates and other queries take too much inference to be sampled together. "
                "State fewer of them, or state them given the node's parents."
            )
        touched = hstack([steps, groups @ self.rows_of.T], "csr")
        everything = csr_array(np.ones((1, touched.shape[1])))
        self._rows, self._touched = (
            Lists.of(groups),
            Lists.of(vstack([touched, everything], "csr").sorted_indices()),
        )

    def _blocks(self) -> tuple[Ints, Ints, int]:
        """Each statement ties its tables, and so do all blanks together. A last block holds no table."""
        structure, conditions, n_statements = self._structure, self._conditions, len(self._conditions.sizes)
        entries, nodes = self.rows_of.tocoo(), np.arange(structure.n_nodes)
        ties = (
            conditions.owner[entries.row],
            np.full(self.blank.sum(), n_statements),
            n_statements + 1 + nodes,
        )
        tied = structure.node_of_row[entries.col], structure.node_of_row[self.blank], nodes
        shape = n_statements + 1 + len(nodes), structure.n_cells
        blocks = partition(
            structure, incidence(np.concatenate(ties), structure.node_cells[np.concatenate(tied)], shape)
        )
        of_row = blocks.of_row[structure.node_rows[:-1]][structure.node_of_row]
        return of_row, blocks.of_tie[:n_statements] % (blocks.size + 1), blocks.size + 1

    def _groups(self) -> tuple[csr_array, Mask]:
        """Each node's stated rows, then their parts, then each condition's rows: (groups, rows).

        A part is one row, but in a large table that only queries depend on. Also marks the rows alone.
        """
        structure, rows = self._structure, np.flatnonzero(self.stated)
        node, named = structure.node_of_row[rows], np.isin(rows, self._direct.indices)
        place = rows - structure.node_rows[node]
        _, part, sizes = np.unique(
            np.where(named, -1 - rows, rows - place + place % _MAX_PARTS),
            return_inverse=True,
            return_counts=True,
        )
        several = self._direct[np.isin(np.diff(self._direct.indptr), range(2, _MAX_GROUP + 1))]
        fingerprint = several.sign() @ np.random.default_rng(0).random(structure.n_rows)
        groups = [
            incidence(node, rows, (structure.n_nodes, structure.n_rows)),
            incidence(part, rows, (len(sizes), structure.n_rows)),
            several[np.unique(fingerprint, return_index=True)[1]],
        ]
        return vstack(groups, "csr"), np.isin(np.arange(structure.n_rows), rows[sizes[part] == 1])

    def _lines(self, cells: Ints, start: Floats, to_rows: csr_array) -> Lines:
        conditions, linear = self._conditions, slice(self._conditions.n_linear)
        forms, lower, upper = self._matrix[linear], conditions.lower[linear], conditions.upper[linear]
        slack = np.minimum(forms @ start - lower, upper - forms @ start)
        widths = np.where((slack > 0) & (slack < _PRESSED), 2 * slack, upper - lower)
        narrow = widths < 1
        # A row's rest comes last, so that its named cells trade against it.
        room = np.append(widths[narrow], 1 + start[cells] + ~self.named[cells])
        basis = sparse_basis(self._structure, cells, forms[:0], forms[narrow], room)
        rates = basis @ forms.T
        rates.data[abs(rates.data) < _ROUNDING] = 0
        rates.eliminate_zeros()
        rows = abs(basis) @ to_rows
        touched = hstack([rows @ self._steps.T, rows @ self.rows_of.T], "csr").sorted_indices()
        return Lines(Lists.of(basis), basis.data, Lists.of(rates), rates.data, Lists.of(touched))


def _dependence(program: Program, to_rows: csr_array) -> tuple[csr_array, csr_array]:
    """The step behind each place in the vector, (places, steps), and each step's rows, (steps, rows)."""
    first, size = program.steps.T[:2]
    n_places, steps = len(program.constants), np.arange(len(program.steps))
    results = np.arange(size.sum()) + (first - size.cumsum() + size).repeat(size)
    to_steps = incidence(results, steps.repeat(size), (n_places, len(steps)))
    reader = steps.repeat(np.diff(program.steps[:, 4], append=len(program.operands)))
    reads = incidence(reader, program.operands, (len(steps), n_places))
    rows, earlier = (reads[:, : to_rows.shape[0]] @ to_rows).sign(), reads @ to_steps
    while (more := (rows + earlier @ rows).sign()).nnz > rows.nnz:
        rows = more
    return to_steps, rows
