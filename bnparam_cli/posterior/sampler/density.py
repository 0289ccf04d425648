"""A problem's posterior density, as the arrays that compiled code reads."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.comparisons import Query
from bnparam_cli.model.constraints import Inequality, Statement
from bnparam_cli.model.problem import Problem
from bnparam_cli.numerics.expressions import Program
from bnparam_cli.numerics.region import Region
from bnparam_cli.posterior.prior.constants import Prior
from bnparam_cli.posterior.prior.orders import orders_of
from bnparam_cli.posterior.prior.parameters import Parameters, parameters_of
from bnparam_cli.posterior.prior.shapes import Shapes, shapes_of
from bnparam_cli.posterior.prior.stated_rows import merged_guesses, stated_rows
from bnparam_cli.posterior.prior.trend import Tables
from bnparam_cli.posterior.sampler.scopes import Lists, Scopes, scopes_of
from bnparam_cli.posterior.statements.conditions import conditions_of, probabilities_in
from bnparam_cli.posterior.statements.factors import BINDING, NOBODY, OBSERVED, Factors
from bnparam_cli.posterior.statements.readings import Expressions
from bnparam_cli.posterior.statements.terms import Terms


class Rows(NamedTuple):
    """How the chains treat each row. The masks are (rows,)."""

    counts: Floats  # (cells,): of the families that cases show whole
    stated: Floats  # (cells,): the exponents of rows whose prior is given
    shown: Floats  # (cells,): what those rows show their table's trend
    is_stated: Mask
    is_kept: Mask
    is_tied: Mask  # a statement's factor depends on it, so its probabilities cannot be summed out
    has_blanks: Mask  # a case with a blank may fall in it
    is_sampled: Mask  # anything bears on it; the others are drawn from the prior, for the record alone
    sampled: Lists  # of each table
    has_trend: Mask  # (nodes,)


class Density(NamedTuple):
    tables: Tables
    parameters: Parameters
    shapes: Shapes
    rows: Rows
    program: Program
    expressions: Expressions
    factors: Factors
    scopes: Scopes
    own: Lists  # the conditions of each statement


def density_of(
    problem: Problem,
    prior: Prior,
    region: Region,
    blank_cells: Ints,
    conventions: list[Statement],
    only_observes: bool,
) -> tuple[Density, Terms]:
    """The `region` is that of the binding statements. Where it `only_observes`, no statement has a factor."""
    structure, constraints = problem.structure, problem.constraints
    statements, first_cells = constraints.statements, structure.row_cells[:-1]
    influences = [each.influence for each in statements if each.influence]
    # An influence from a simulated expert declares the listed order.
    structure = structure.with_orders({n: structure.ascending(n) for each in influences for n in each[:2]})
    kept = np.zeros(structure.n_cells, bool) if problem.kept is None else ~np.isnan(problem.kept)
    free = region.interior.free | kept if region.ties.shape[0] else np.ones(structure.n_cells, bool)

    guesses = [] if only_observes else merged_guesses(statements)
    stated = stated_rows(problem, guesses, free)
    is_kept, is_stated = kept[first_cells], stated.exponents.astype(bool)
    is_stated = (structure.row_sums(is_stated) > 0) & ~is_kept
    has_trend = np.bincount(structure.node_of_row, ~is_kept & ~is_stated) * (structure.n_states > 1) > 0
    orders = orders_of(structure)
    parameters = parameters_of(structure, orders, {structure.arc(*each[:2]) for each in influences}, prior)

    effects = np.where(has_trend.repeat(np.diff(structure.node_arcs)), parameters.effect, NOBODY)
    terms = Terms(structure, statements, effects, only_observes)
    for guess in guesses:
        if isinstance(guess.probability, Query) or kept[guess.probability]:
            terms.add_guess(guess)
    for cells, exponent in stated.remainders:
        terms.add_power(cells, exponent)
    for statement in [*conventions, *_implied_equalities(region)]:
        terms.add(*conditions_of(structure, statement), BINDING)
    program, expressions, factors = terms.arrays()
    has_factor = (factors.role != OBSERVED) & (not only_observes)
    movable = free & ~kept & (structure.row_totals(free * 1.0) > 1)
    scopes = scopes_of(structure, program, expressions, factors.role, has_factor, parameters.first, movable)

    named = np.zeros(structure.n_rows, bool)
    for at in (
        at
        for line, own in zip(statements, terms.own, strict=True)
        if not (line.guesses or line.influence)
        for at in own
    ):
        cells = [each for each in probabilities_in(terms.terms[at].condition) if not isinstance(each, Query)]
        named[structure.row_of_cell[cells]] = True
    monotone = np.isin(np.arange(structure.n_nodes), [each.node for each in influences])

    counts = (problem.counts - (0 if problem.trusted is None else problem.trusted)).clip(0) * free
    is_tied = (np.diff(scopes.of_row.start) > 0) | (np.diff(scopes.of_table.start) > 0)[structure.node_of_row]
    is_tied &= structure.row_sums(movable) > 0
    has_blanks = np.zeros(structure.n_rows, bool)
    has_blanks[structure.row_of_cell[blank_cells]] = True
    is_sampled = (is_tied | has_blanks | is_stated | (structure.row_sums(counts) > 0)) & ~is_kept
    sampled = Lists.of_pairs(structure.node_of_row[is_sampled], np.flatnonzero(is_sampled), structure.n_nodes)
    rows = Rows(
        counts,
        *stated[:2],
        is_stated,
        is_kept,
        is_tied,
        has_blanks & ~is_kept,
        is_sampled,
        sampled,
        has_trend,
    )
    own = Lists(
        np.cumsum([0, *map(len, terms.own)]), np.array([at for each in terms.own for at in each], np.int64)
    )
    tables = Tables.of(structure, orders.ranks, orders.ordered, free)
    shapes = shapes_of(structure, named, monotone, problem.loans, prior)
    return Density(tables, parameters, shapes, rows, program, expressions, factors, scopes, own), terms


def _implied_equalities(region: Region) -> Iterator[Statement]:
    """Binding inequalities that leave no room, as in a circle of orders. The chains must move along them."""
    matrix, bounds = region.constraints.matrix, region.constraints.bounds
    for at in np.flatnonzero(region.interior.tight) if len(bounds) else ():
        row = matrix[[at]]
        if region.interior.free[row.indices].all():
            cells, weights = tuple(row.indices.tolist()), row.data
            yield Statement(
                tuple(Inequality(cells, tuple(side * weights), side * bounds[at]) for side in (1, -1))
            )
