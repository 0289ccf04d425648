"""The factor that each statement puts on the density, influences aside.

A statement is k conditions, each a range on a linear form, a product or a query. With b of them
broken, its factor is

    (c if b = 0, else (1 - c) / (k C(k, b)))  ×  Π 1 / Z over those that hold  ×  Π 1 / (1 - Z) over the rest

where c is the confidence and Z a condition's chance before any case. So a line starts out true with
probability c, and a false one is equally likely to be wrong in any number of places.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.comparisons import Comparison
from bnparam_cli.model.compiled import compiled, in_place
from bnparam_cli.model.constraints import Constraints, product_excess
from bnparam_cli.model.network import Structure
from bnparam_cli.numerics.expressions import LOG_BETA, Program, take_step
from bnparam_cli.numerics.products import product_ties
from bnparam_cli.numerics.region import Region
from bnparam_cli.posterior.lists import Lists

ALLOWANCE = 1e-9  # widens each condition, so that an equality has a volume
BINDING = 1e4  # the penalty of a binding condition: finite, so that sums of penalties can be undone
_ROOM_IN_SDS, _ROOM_IN_VALUE = 0.2, 0.05  # to each side of a narrow range on a query: the less of the two

_product_excess = in_place(product_excess)


class Conditions(NamedTuple):
    """The linear conditions, then the products, then ranges on results of the program."""

    program: Program
    cells: Lists  # places in the program's vector, which starts with the cells
    coefficients: Floats
    n_linear: int
    n_direct: int  # with the products
    lower: Floats  # (conditions,), as are the next three
    upper: Floats
    owner: Ints  # the statement
    penalty: Floats  # log((1 - Z) / Z)
    sizes: Ints  # (statements,): each one's k
    implied: Mask  # (statements,): a plain line with an inequality that other lines narrow to an equality

    @classmethod
    def of(cls, structure: Structure, constraints: Constraints) -> "Conditions":
        statements, products = constraints.statements, constraints.products
        items: list[tuple[int, Any]] = [
            (line, item)
            for line, each in enumerate(statements)
            for item in (*each.comparisons, *each.guesses)
        ]
        program, places = Program.of(structure, [item for _, item in items])
        forms, lower, upper, owner, narrowed = _ranges(constraints, _equalities(structure, constraints))
        forms = vstack([forms, product_ties(products, np.ones(products.shape), structure.n_cells)], "csr")
        # A guess is never broken: its step of the program is itself a term of the log density.
        ends = [(-1, 0)] * len(products) + [
            item[1:] if isinstance(item, Comparison) else (-np.inf, np.inf) for _, item in items
        ]
        lower, upper = np.hstack([[lower, upper], np.reshape(ends, (-1, 2)).T])
        owners = np.concatenate([owner, constraints.product_owners, [line for line, _ in items]]).astype(
            np.int64
        )
        return cls(
            program,
            Lists(
                np.append(forms.indptr, forms.nnz + 1 + np.arange(len(items))),
                np.append(forms.indices, places),
            ),
            np.append(forms.data, np.ones(len(items))),
            *(len(owner), forms.shape[0], lower - ALLOWANCE, upper + ALLOWANCE),
            *(owners, np.zeros(len(owners)), np.bincount(owners, minlength=len(statements))),
            (np.bincount(owner, narrowed, len(statements)) > 0)
            & np.array([each.is_plain for each in statements], bool),
        )

    def matrix(self) -> csr_array:
        """(conditions, places in the program's vector). A product has a 1 for each factor."""
        parts = self.coefficients, self.cells.items, self.cells.start
        return csr_array(parts, (len(self.owner), len(self.program.constants)), copy=True)

    def is_equality(self) -> Mask:
        return self.upper - self.lower < 3 * ALLOWANCE

    def with_room(self, draws: np.ndarray) -> "Conditions":
        """No direction follows a narrow range on a query, so it is widened, by less than the cases resolve.

        `draws`, (draws, cells), show what they resolve.
        """
        stated = np.clip(self.lower, 0, 1)
        room = np.minimum(
            _ROOM_IN_SDS * values_in(self, draws).std(axis=0),
            np.where(stated > 0, _ROOM_IN_VALUE * np.minimum(stated, 1 - stated), 1),
        )
        room = (room - (self.upper - self.lower) / 2).clip(0) * (np.arange(len(room)) >= self.n_direct)
        return self._replace(lower=self.lower - room, upper=self.upper + room)

    def weighed(self, draws: np.ndarray, binds: Mask) -> "Conditions":
        """With the penalties that follow from draws of the prior, (draws, cells).

        A condition that too few draws meet is widened until enough do, and its chance scaled back: in
        proportion to the width, or next to 0 and 1, where densities spike, by a power of it (Hill 1975).
        """
        values, enough = values_in(self, draws), int(len(draws) ** 0.75 / 3) + 1
        beyond, least = self.beyond(values), np.where(values.min(axis=0) < 0, -1, 0)
        nearest = np.partition(beyond, enough - 1, axis=0)[:enough].clip(0)
        at_edge = (self.lower <= least) | (self.upper >= 1)
        width = (np.minimum(self.upper, 1) - np.maximum(self.lower, least)).clip(ALLOWANCE)
        stretch = np.log1p(np.where(at_edge, 1, 2) * nearest / width)
        power = np.count_nonzero(nearest, axis=0) / (stretch[-1] - stretch).sum(axis=0).clip(ALLOWANCE)
        chance = (beyond <= nearest[-1]).sum(axis=0) / (len(draws) + 1)
        chance *= np.exp(-stretch[-1] * np.where(at_edge, power.clip(max=1), 1))
        return self._replace(penalty=np.where(binds[self.owner], BINDING, np.log(1 / chance - 1)))

    def broken_in(self, draws: np.ndarray) -> Mask:
        """(draws, cells) -> (draws, conditions)."""
        return self.beyond(values_in(self, draws)) > 0

    def beyond(self, values: Floats) -> Floats:
        """How far each value lies outside its range, and below 0 inside: (..., conditions)."""
        return np.maximum(self.lower - values, values - self.upper)


def _ranges(constraints: Constraints, tight: Mask) -> tuple[csr_array, Floats, Floats, Ints, Mask]:
    """The forms, their ends, their statements, and which of them `tight` narrows to a point.

    Two bounds of one statement on one form make a range.
    """
    matrix = constraints.matrix
    sign = np.where(np.diff(matrix.indptr) > 0, np.sign(np.append(matrix.data, 1)[matrix.indptr[:-1]]), 1)
    fingerprint = sign * (matrix @ np.random.default_rng(0).random(matrix.shape[1]))
    _, first, merged = np.unique(
        constraints.owners + 1j * fingerprint, return_index=True, return_inverse=True
    )
    forms, bounds = matrix[first], sign * constraints.bounds
    forms.data *= sign[first].repeat(np.diff(forms.indptr))
    lower, upper = forms.minimum(0).sum(axis=1), forms.maximum(0).sum(axis=1)
    np.maximum.at(lower, merged[sign < 0], bounds[sign < 0])
    np.minimum.at(upper, merged[sign > 0], bounds[sign > 0])
    wide = upper > lower + ALLOWANCE
    lower[merged[tight]] = upper[merged[tight]] = bounds[tight]
    return forms, lower, upper, constraints.owners[first], wide & (upper == lower)


def _equalities(structure: Structure, constraints: Constraints) -> Mask:
    """Where the binding lines leave no room, or leave an expert's plain lines none: (inequalities,)."""
    statements, tight = constraints.statements, np.zeros(len(constraints.bounds), bool)
    binds = np.array([each.binds for each in statements], bool)
    plain = [
        np.array([each.is_plain and each.expert == name for each in statements])
        for name in {statement.expert for statement in statements}
    ]
    for own in binds, *plain:
        if own[constraints.owners].any():
            region = Region(structure, constraints.select(np.flatnonzero(own | binds)))
            found = np.zeros_like(tight)
            found[(own | binds)[constraints.owners]] = region.interior.tight
            tight |= found & own[constraints.owners]
    return tight


class Verdicts(NamedTuple):
    """Where one chain stands with the statements."""

    broken: Mask  # (conditions,)
    n_broken: Ints  # (statements,), as are the next two
    log_odds: Floats  # of c
    heeded: Mask  # False takes the statement's factor out
    flipped: Ints  # (conditions,): workspace for undoing a move, as is the next
    saved: Floats  # the program's vector

    @classmethod
    def unbroken(cls, conditions: Conditions) -> "Verdicts":
        n, k = len(conditions.owner), len(conditions.sizes)
        workspace = np.zeros(n, np.int64), np.zeros(len(conditions.program.constants))
        return cls(np.zeros(n, bool), np.zeros(k, np.int64), np.zeros(k), np.ones(k, bool), *workspace)


@in_place
def value_of(conditions: Conditions, k: int, table: Floats) -> float:
    first, cells = conditions.cells.start[k], conditions.cells.items
    if conditions.n_linear <= k < conditions.n_direct:
        a, b, c, d = cells[first], cells[first + 1], cells[first + 2], cells[first + 3]
        return _product_excess(table[a], table[b], table[c], table[d])
    total = 0.0
    for entry in range(first, conditions.cells.start[k + 1]):
        total += conditions.coefficients[entry] * table[np.uint64(cells[entry])]
    return total


@in_place
def excess_of(conditions: Conditions, k: int, table: Floats) -> float:
    """How far the condition is broken; not positive where it holds."""
    value = value_of(conditions, k, table)
    return max(conditions.lower[k] - value, value - conditions.upper[k])


@compiled
def values_in(conditions: Conditions, draws: np.ndarray) -> Floats:
    """(draws, cells) -> (draws, conditions)."""
    found, table = np.empty((len(draws), len(conditions.owner))), conditions.program.constants.copy()
    for draw in range(len(draws)):
        for cell in range(draws.shape[1]):
            table[cell] = draws[draw, cell]
        for step in range(len(conditions.program.steps)):
            take_step(conditions.program, step, table)
        for k in range(found.shape[1]):
            found[draw, k] = value_of(conditions, k, table)
    return found


@in_place
def flip(conditions: Conditions, verdicts: Verdicts, k: int) -> float:
    """Mark a condition as broken if it held, or the reverse. Returns the change in the log density."""
    owner, step = conditions.owner[k], -1 if verdicts.broken[k] else 1
    size, others = conditions.sizes[owner], verdicts.n_broken[owner] - verdicts.broken[k]
    verdicts.broken[k] = not verdicts.broken[k]
    verdicts.n_broken[owner] += step
    cost = conditions.penalty[k] + (verdicts.log_odds[owner] if others == 0 else 0.0)
    if size > 1:
        cost += np.log(size * size if others == 0 else (size - others) / (others + 1))
    return -step * cost * verdicts.heeded[owner]


@in_place
def accepts(
    conditions: Conditions, verdicts: Verdicts, touched: Lists, k: int, table: Floats, least: float
) -> bool:
    """Whether the changed cells move the factors' logarithm by at least `least`.

    List k holds the steps of the program that they feed, and then their conditions, numbered on from those.
    Where the answer is no, the verdicts and the program's results stay as they were.
    """
    steps, entries = conditions.program.steps, range(touched.start[k], touched.start[k + 1])
    change, n_flipped = 0.0, 0
    for entry in entries:
        item = touched.items[entry]
        if item < len(steps):
            for place in range(steps[item, 0], steps[item, 0] + steps[item, 1]):
                verdicts.saved[np.uint64(place)] = table[np.uint64(place)]
            take_step(conditions.program, item, table)
            if steps[item, 3] == LOG_BETA:
                change += table[steps[item, 0]] - verdicts.saved[steps[item, 0]]
        elif (excess_of(conditions, item - len(steps), table) > 0) != verdicts.broken[item - len(steps)]:
            change += flip(conditions, verdicts, item - len(steps))
            verdicts.flipped[n_flipped], n_flipped = item - len(steps), n_flipped + 1
    if change >= least:
        return True
    for place in range(n_flipped):
        flip(conditions, verdicts, verdicts.flipped[place])
    for entry in entries:
        item = touched.items[entry]
        if item < len(steps):
            for place in range(steps[item, 0], steps[item, 0] + steps[item, 1]):
                table[np.uint64(place)] = verdicts.saved[np.uint64(place)]
    return False
