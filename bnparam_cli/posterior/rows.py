"""Compiled steps on one row, whose prior is an atom's Dirichlet density or the row-wise mixture."""

from math import lgamma

import numpy as np

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.compiled import in_place
from bnparam_cli.numerics.circuit import TINY
from bnparam_cli.numerics.junction_tree import softmax
from bnparam_cli.posterior.state import ROWWISE, Scratch, State, Tables

_VAST = 1e5  # times the count: a start beyond it would leave a difference of two log Γ to rounding
_NEGLIGIBLE = 40  # a draw this many powers of e below 1 needs no second factor


@in_place
def log_rising(start: float, count: float) -> float:
    """log(Γ(start + count) / Γ(start))."""
    if count == 0:
        return 0.0
    if start > _VAST * count + _VAST:
        return count * np.log(start + (count - 1) / 2)
    if count > 8 or count != int(count):
        return lgamma(start + count) - lgamma(start)
    product = 1.0
    for step in range(int(count)):
        product *= start + step
    return np.log(product)


@in_place
def gamma(shape: float, rng: np.random.Generator) -> float:
    """Marsaglia and Tsang (2000), with a short cut for the tiny draws that small shapes mostly give."""
    scale = 1.0
    if shape < 1:
        power = rng.standard_exponential() / shape
        scale, shape = np.exp(-min(power, 600)), shape + 1
        if power > _NEGLIGIBLE:
            return scale
    d = shape - 1 / 3
    c = 1 / np.sqrt(9 * d)
    while True:
        x = rng.standard_normal()
        v, u = (1 + c * x) ** 3, rng.random()
        if v > 0 and (u < 1 - 0.0331 * x**4 or np.log(u) < x * x / 2 + d * (1 - v + np.log(v))):
            return d * v * scale


@in_place
def pick(cumulative: Floats, first: int, last: int, rng: np.random.Generator) -> int:
    level = rng.random() * cumulative[last - 1]
    while first < last - 1 and cumulative[first] <= level:
        first += 1
    return first


@in_place
def _accumulate(logs: Floats, first: int, last: int) -> float:
    """Turn log weights into running sums that end at 1. Returns the logarithm of their sum."""
    total = softmax(logs, first, last - first)
    for place in range(first + 1, last):
        logs[place] += logs[place - 1]
    return total


@in_place
def write_shapes(tables: Tables, row: int, atom: int, label: int, shapes: Floats) -> None:
    """The row's Dirichlet parameters under an atom, or else under a component of the mixture."""
    first, last, node = tables.row_cells[row], tables.row_cells[row + 1], tables.node_of_row[row]
    if atom == ROWWISE:
        favoured, family = divmod(label, tables.alpha.shape[1])
        for cell in range(first, last):
            shapes[cell] = tables.alpha[cell, family]
        shapes[favoured] += tables.boost[favoured, family]
    else:
        low, high = tables.row_cells[tables.node_rows[node]], tables.row_cells[tables.node_rows[node + 1]]
        for cell in range(first, last):
            shapes[cell] = tables.atoms[tables.atom_start[node] + atom * (high - low) + cell - low]


@in_place
def share_out(
    tables: Tables, state: State, shapes: Floats, row: int, whole: bool, rng: np.random.Generator
) -> None:
    """Draw the whole row from its Dirichlet posterior, or only how its unnamed cells share their sum."""
    first, last, table = tables.row_cells[row], tables.row_cells[row + 1], state.table
    mass, total = 1.0 if whole else table[tables.rest[row]], 0.0
    for cell in range(first, last):
        if whole or not tables.named[cell]:
            table[cell] = gamma(shapes[cell] + state.imputed[cell], rng) if tables.free[cell] else 0.0
            total += table[cell]
    for cell in range(first, last):
        if whole or not tables.named[cell]:
            table[cell] = table[cell] / total * mass


@in_place
def draw_row(tables: Tables, state: State, shapes: Floats, row: int, rng: np.random.Generator) -> None:
    """A draw that heeds no statement."""
    atom, families = state.atom[tables.node_of_row[row]], tables.alpha.shape[1]
    if atom == ROWWISE:
        first, last = tables.row_cells[row] * families, tables.row_cells[row + 1] * families
        state.label[row] = pick(state.cumulative, first, last, rng)
    write_shapes(tables, row, atom, state.label[row], shapes)
    share_out(tables, state, shapes, row, True, rng)


@in_place
def reweigh(tables: Tables, state: State, row: int) -> None:
    """Bring the row's mixture up to date with its imputed counts."""
    first, last, families = tables.row_cells[row], tables.row_cells[row + 1], tables.alpha.shape[1]
    imputed, cases = state.imputed, 0.0
    for cell in range(first, last):
        cases += imputed[cell]
    for family in range(families):
        strength = shared = rest = named = 0.0
        for cell in range(first, last):
            alpha = tables.alpha[cell, family]
            strength, shared = strength + alpha, shared + log_rising(alpha, imputed[cell])
            if tables.named[cell] and tables.free[cell]:
                named += lgamma(alpha + imputed[cell])
            elif tables.free[cell]:
                rest += alpha + imputed[cell]
        named += lgamma(rest) if rest > 0 and tables.stated[row] else 0.0
        for cell in range(first, last):
            alpha, boost = tables.alpha[cell, family], tables.boost[cell, family]
            own = log_rising(alpha + boost, imputed[cell]) - log_rising(alpha, imputed[cell])
            weight = tables.log_weight[cell, family] + shared + own - log_rising(strength + boost, cases)
            state.cumulative[cell * families + family] = state.log_scale[cell, family] = weight
            if tables.stated[row] and tables.free[cell]:
                merged = alpha + imputed[cell] if tables.named[cell] else rest
                constant = named + log_rising(merged, boost) - lgamma(strength + boost + cases)
                state.log_scale[cell, family] -= constant
    state.evidence[row] = _accumulate(state.cumulative, first * families, last * families)


@in_place
def log_marginal(tables: Tables, state: State, scratch: Scratch, row: int, atom: int, given: bool) -> float:
    """The log density of the row's imputed counts and, if `given`, of its named cells, up to a constant.

    Under the mixture, `given` leaves the components' running sums in `scratch.odds`.
    """
    first, last, families = tables.row_cells[row], tables.row_cells[row + 1], tables.alpha.shape[1]
    if atom == ROWWISE and not given:
        return state.evidence[row]
    logs, imputed, rest = scratch.logs, state.imputed, TINY
    for cell in range(first, last * given):
        rest += 0.0 if tables.named[cell] else state.table[cell]
    for cell in range(first, last * given):
        value = max(state.table[cell], TINY) if tables.named[cell] else rest
        logs[cell] = np.log(value) if tables.free[cell] else 0.0
    if atom == ROWWISE:
        for family in range(families):
            shared = 0.0
            for cell in range(first, last):
                shared += (tables.alpha[cell, family] + imputed[cell]) * logs[cell]
            for cell in range(first, last):
                own = state.log_scale[cell, family] + tables.boost[cell, family] * logs[cell]
                scratch.odds[cell * families + family] = shared + own
        return _accumulate(scratch.odds, first * families, last * families)

    write_shapes(tables, row, atom, 0, scratch.shapes)
    total = strength = cases = unnamed = 0.0
    for cell in range(first, last):
        if tables.free[cell]:
            shape = scratch.shapes[cell]
            total += log_rising(shape, imputed[cell])
            strength, cases = strength + shape, cases + imputed[cell]
            if given:
                total += (shape + imputed[cell]) * logs[cell]
                total -= lgamma(shape + imputed[cell]) if tables.named[cell] else 0.0
                unnamed += 0.0 if tables.named[cell] else shape + imputed[cell]
    if given:
        total += lgamma(strength + cases) - (lgamma(unnamed) if unnamed > 0 else 0.0)
    return total - log_rising(strength, cases)
