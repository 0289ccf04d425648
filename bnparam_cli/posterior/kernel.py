"""One turn of the Markov chain, compiled. Each step leaves the posterior as it is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.compiled import compiled, in_place
from bnparam_cli.numerics.circuit import Circuit, collect, distribute
from bnparam_cli.posterior.conditions import Conditions, Verdicts, accepts
from bnparam_cli.posterior.experts import NOBODY, Experts
from bnparam_cli.posterior.hamiltonian import Ridge, follow_ridge
from bnparam_cli.posterior.lines import slide
from bnparam_cli.posterior.rows import draw_row, gamma, log_marginal, pick, reweigh, share_out, write_shapes
from bnparam_cli.posterior.state import ROWWISE, Lines, Plan, Scratch, State, Tables

_WALKS_APART = 4
_TRIES = 4  # fresh draws that a group is offered


class Record(NamedTuple):
    """The draws of one chain."""

    tables: NDArray[np.float32]  # (draws, cells)
    atoms: NDArray[np.int32]  # (draws, nodes)
    held: Mask  # (draws, statements)
    error_rates: Floats  # (draws, experts)


@in_place
def _propose_atom(tables: Tables, node: int, rng: np.random.Generator) -> int:
    return ROWWISE if rng.random() < tables.rowwise[node] else int(rng.random() * tables.n_atoms[node])


@in_place
def _log_ratio(
    tables: Tables, state: State, scratch: Scratch, node: int, atom: int, blanks: bool, given: bool
) -> float:
    """How much likelier another atom makes the node's imputed counts and, if `given`, its named cells."""
    total = 0.0
    if atom == state.atom[node] or not (blanks or given):
        return total
    for row in range(tables.node_rows[node], tables.node_rows[node + 1]):
        if blanks or (given and tables.stated[row]):
            for candidate, sign in ((atom, 1), (state.atom[node], -1)):
                total += sign * log_marginal(
                    tables, state, scratch, row, candidate, given and tables.stated[row]
                )
    return total


@in_place
def _copy(
    tables: Tables, plan: Plan, group: int, table: Floats, label: Ints, to: Floats, to_label: Ints
) -> None:
    for entry in range(plan.rows.start[group], plan.rows.start[group + 1]):
        row = plan.rows.items[entry]
        to_label[row] = label[row]
        for cell in range(tables.row_cells[row], tables.row_cells[row + 1]):
            to[cell] = table[cell]


@in_place
def _merge(tables: Tables, state: State, scratch: Scratch, row: int, rng: np.random.Generator) -> None:
    """Draw the row's component given its named cells, and gather the others in one cell.

    The exponents of the density that is left go to `scratch.momentum`.
    """
    first, last, rest = tables.row_cells[row], tables.row_cells[row + 1], tables.rest[row]
    atom, families, exponents = state.atom[tables.node_of_row[row]], tables.alpha.shape[1], scratch.momentum
    if atom == ROWWISE:
        log_marginal(tables, state, scratch, row, atom, True)
        state.label[row] = pick(scratch.odds, first * families, last * families, rng)
    write_shapes(tables, row, atom, state.label[row], scratch.shapes)
    for cell in range(first, last):
        exponents[cell] = scratch.shapes[cell] + state.imputed[cell] - 1
    for cell in range(first, last):
        if tables.free[cell] and not tables.named[cell] and cell != rest:
            exponents[rest] += exponents[cell] + 1
            state.table[rest] += state.table[cell]


@in_place
def _walk(
    tables: Tables,
    plan: Plan,
    lines: Lines,
    conditions: Conditions,
    verdicts: Verdicts,
    state: State,
    scratch: Scratch,
    block: int,
    rng: np.random.Generator,
) -> None:
    """Move the named cells of a block along its lines, after offering each node an atom that suits them."""
    nodes, blanks = range(plan.moved.start[block], plan.moved.start[block + 1]), block == plan.blank_block
    for place in nodes:
        node = plan.moved.items[place]
        atom = _propose_atom(tables, node, rng)
        if _log_ratio(tables, state, scratch, node, atom, blanks, True) >= -rng.standard_exponential():
            state.atom[node] = atom
        for entry in range(plan.rows.start[node], plan.rows.start[node + 1]):
            _merge(tables, state, scratch, plan.rows.items[entry], rng)
    for place in range(plan.lines.start[block], plan.lines.start[block + 1]):
        slide(
            lines, plan.lines.items[place], conditions, verdicts, scratch, state.table, scratch.momentum, rng
        )
    for place in nodes:
        node = plan.moved.items[place]
        for entry in range(plan.rows.start[node], plan.rows.start[node + 1]):
            if tables.rest[plan.rows.items[entry]] >= 0:
                share_out(tables, state, scratch.shapes, plan.rows.items[entry], False, rng)


@in_place
def _redraw(
    tables: Tables,
    plan: Plan,
    conditions: Conditions,
    verdicts: Verdicts,
    state: State,
    scratch: Scratch,
    block: int,
    rng: np.random.Generator,
) -> None:
    """Fresh draws of groups of rows, which jump between modes. A node's own group takes a fresh atom too."""
    blanks = block == plan.blank_block
    # With blanks or queries, each try at a whole table costs a pass over it or an inference.
    is_costly = blanks or conditions.n_direct < len(conditions.owner)
    for place in range(plan.groups.start[block], plan.groups.start[block + 1]):
        group = plan.groups.items[place]
        whole = group < len(state.atom)
        before, level = state.atom[group] if whole else ROWWISE, -rng.standard_exponential()
        _copy(tables, plan, group, state.table, state.label, scratch.table, scratch.label)
        for _ in range(1 if whole and is_costly else _TRIES):
            if whole:
                atom = _propose_atom(tables, group, rng)
                level -= _log_ratio(tables, state, scratch, group, atom, blanks, False)
                state.atom[group] = atom
            for entry in range(plan.rows.start[group], plan.rows.start[group + 1]):
                draw_row(tables, state, scratch.shapes, plan.rows.items[entry], rng)
            if accepts(conditions, verdicts, plan.touched, group, state.table, level):
                break
        else:
            _copy(tables, plan, group, scratch.table, scratch.label, state.table, state.label)
            if whole:
                state.atom[group] = before


@compiled
def begin(
    tables: Tables,
    state: State,
    scratch: Scratch,
    rows: Ints,
    nodes: Ints,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw these rows, heeding no statement, `count` times: (count, cells). `nodes` draw an atom too."""
    draws = np.zeros((count, len(tables.free)), np.float32)
    for row in rows:
        reweigh(tables, state, row)
    _fill(tables, state, scratch, rows, nodes, draws, rng)
    return draws


@in_place
def _fill(
    tables: Tables,
    state: State,
    scratch: Scratch,
    rows: Ints,
    nodes: Ints,
    draws: np.ndarray,
    rng: np.random.Generator,
) -> None:
    for draw in range(len(draws)):
        for node in nodes:
            state.atom[node] = _propose_atom(tables, node, rng)
        for row in rows:
            draw_row(tables, state, scratch.shapes, row, rng)
            for cell in range(tables.row_cells[row], tables.row_cells[row + 1]):
                draws[draw, cell] = state.table[cell]


@in_place
def _turn(
    tables: Tables,
    plan: Plan,
    lines: Lines,
    circuit: Circuit,
    conditions: Conditions,
    verdicts: Verdicts,
    state: State,
    scratch: Scratch,
    block: int,
    thorough: bool,
    last: bool,
    rng: np.random.Generator,
) -> None:
    """Nothing but blanks depends on the rows under no statement, so others draw those in the `last` turn."""
    if block == plan.blank_block:
        collect(circuit, state.table[: len(tables.free)])
        distribute(circuit, True, rng)
        for row in plan.blank_rows:
            changed = False
            for cell in range(tables.row_cells[row], tables.row_cells[row + 1]):
                count = circuit.flow[cell] * tables.free[cell]
                state.imputed[cell], changed = count, changed or count != state.imputed[cell]
            if changed:
                reweigh(tables, state, row)
    if thorough:
        _walk(tables, plan, lines, conditions, verdicts, state, scratch, block, rng)
    _redraw(tables, plan, conditions, verdicts, state, scratch, block, rng)
    if last or block == plan.blank_block:
        for place in range(plan.nodes.start[block], plan.nodes.start[block + 1]):
            node = plan.nodes.items[place]
            for row in range(tables.node_rows[node], tables.node_rows[node + 1]):
                if not tables.stated[row]:
                    draw_row(tables, state, scratch.shapes, row, rng)


@compiled
def advance(
    tables: Tables,
    plan: Plan,
    lines: Lines,
    circuit: Circuit,
    ridge: Ridge,
    conditions: Conditions,
    experts: Experts,
    verdicts: Verdicts,
    state: State,
    scratch: Scratch,
    record: Record,
    block_of_statement: Ints,
    thinning: Ints,
    draws: Ints,
    warm_up: int,
    rng: np.random.Generator,
) -> None:
    """Record these draws, with `thinning` (blocks,) turns between them. Blocks with none keep their record.

    Negative draws are warm-up, in which the statements' odds rise from even to their own.
    """
    accepts(conditions, verdicts, plan.touched, len(plan.touched.start) - 2, state.table, -np.inf)
    for draw in draws:
        slot = draw % len(record.held)
        for expert in range(len(experts.errors)):
            errors, successes = experts.errors[expert], experts.successes[expert]
            for line in range(len(experts.of_plain)):
                if experts.of_plain[line] == expert:
                    held = (
                        verdicts.n_broken[line] == 0
                        if thinning[block_of_statement[line]]
                        else record.held[slot, line]
                    )
                    held = held or draw < -warm_up // 4  # a random start says nothing of the expert
                    errors, successes = errors + (not held), successes + held
            rate = gamma(errors, rng)
            rate = record.error_rates[slot, expert] = rate / (rate + gamma(successes, rng))
            learned = np.log((1 - rate) / rate) * min(1.0, 1 + draw / (warm_up + 1))
            for line in range(len(experts.of_plain)):
                if experts.of_plain[line] == expert or experts.of_plain[line] == NOBODY:
                    verdicts.log_odds[line] = experts.log_odds[line] + learned * (
                        experts.of_plain[line] == expert
                    )

        for block in range(len(thinning)):
            if thinning[block] and block == plan.blank_block and len(ridge.rows):
                steps = 1 + int(2 * thinning[block] * rng.random())
                follow_ridge(
                    tables, plan, circuit, ridge, conditions, verdicts, state, scratch, steps, draw < 0, rng
                )
            for left in range(thinning[block], 0, -1):
                # Fresh draws alone mix most blocks, so until one falls short it walks only now and then.
                thorough = thinning[block] > 1 or draw % _WALKS_APART == 0
                last = left == 1 and draw >= 0
                _turn(
                    tables,
                    plan,
                    lines,
                    circuit,
                    conditions,
                    verdicts,
                    state,
                    scratch,
                    block,
                    thorough,
                    last,
                    rng,
                )
            for place in range(plan.nodes.start[block], plan.nodes.start[block + 1] * (thinning[block] > 0)):
                node = plan.nodes.items[place]
                record.atoms[slot, node] = state.atom[node]
                for cell in range(
                    tables.row_cells[tables.node_rows[node]], tables.row_cells[tables.node_rows[node + 1]]
                ):
                    record.tables[slot, cell] = state.table[cell]
        for statement in range(len(experts.of_plain)):
            if thinning[block_of_statement[statement]]:
                record.held[slot, statement] = verdicts.n_broken[statement] == 0
