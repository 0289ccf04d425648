"""A problem's posterior: draws from its density, made monotone as far as the influences are believed."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.problem import Problem
from bnparam_cli.posterior.density import Density
from bnparam_cli.posterior.experts import Experts
from bnparam_cli.posterior.influences import Influences
from bnparam_cli.posterior.isotonic import Projection
from bnparam_cli.posterior.mixture import Mixture, Rows
from bnparam_cli.posterior.prior import PriorRule, flat_prior
from bnparam_cli.posterior.state import ROWWISE

BELIEVED = 0.5
_PILOT_DRAWS = 200
_LEAST_VARIANCE, _KNOWN = 1e-16, 1e9  # a row that varies by less is worth this many cases


class Posterior(NamedTuple):
    problem: Problem
    draws: np.ndarray  # (draws, cells), in single precision
    beliefs: Floats  # (statements,)
    diagnostics: dict[str, Any]
    mixture: Mixture  # the row-wise posterior, heeding neither statements nor blanks
    exact: Mask  # (draws, rows): where the draw is from that mixture, whose moments are known
    unseen: Floats  # (rows,): at most how many cases inform the row through blanks, which the mixture omits
    free: Mask  # (cells,): False where a zero is forced
    projection: Projection
    signs: Ints  # (arcs,): of the influences that are believed


def sample_posterior(
    problem: Problem, rule: PriorRule, draws: int, rng: np.random.Generator, singly: Mask | None = None
) -> Posterior:
    """The states of the problem's nodes must be in their canonical order.

    Lines that together imply an equality, as two opposite orders do, stand or fall with it. Where it falls,
    some of them are still true, so the draws are taken again with those lines `singly`.
    """
    structure, statements = problem.structure, problem.constraints.statements
    singly = np.zeros(len(statements), bool) if singly is None else singly.copy()
    density = Density(problem, singly, rng)
    layout, stated = density.layout, np.flatnonzero(~density.is_influence)

    def without_equalities(refuted: Mask) -> Posterior:
        singly[stated[refuted]] = True
        return sample_posterior(problem, rule, draws, rng, singly)

    if (refuted := density.overwhelmed_equalities()).any():
        return without_equalities(refuted)
    experts = Experts.of([statements[line] for line in stated], density.experts)
    nodes = [each.influence.node for each in statements if each.influence]
    influenced, tied = np.isin(structure.node_of_row, nodes), layout.blank | layout.stated

    counts = _equivalent_counts(density, experts, influenced & tied)
    influences = Influences(
        structure, counts, [each for each in statements if each.influence], density.experts
    )
    experts, signs = influences.first_look(experts)
    record, prior, diagnostics = density.sample(rule, signs, experts, draws)
    if (refuted := density.conditions.implied & (record.held.mean(axis=0) < BELIEVED)).any():
        return without_equalities(refuted)

    chances = influences.beliefs(record.error_rates)
    projection = Projection(structure, influences.nodes, layout, density.conditions, record.tables)
    if nodes:
        projection.apply(influences.signs(chances, rng.random((len(chances), len(signs)))), record.tables)
    beliefs = np.empty(len(statements))
    beliefs[density.is_influence] = chances.mean(axis=0)
    beliefs[stated] = record.held.mean(axis=0)
    if any(statement.is_plain for statement in statements):
        rates = dict(zip(density.experts, record.error_rates.mean(axis=0).tolist(), strict=True))
        diagnostics |= {"error_rates": rates} if any(rates) else {"error_rate": rates[""]}

    exact = (record.atoms == ROWWISE)[:, structure.node_of_row] & layout.learned & ~tied & ~influenced
    unseen = layout.blank * (problem.cases.weights.sum() if problem.cases else 0.0)
    free, believed = density.starts.free, influences.signs(chances.mean(axis=0))
    return Posterior(
        problem, record.tables, beliefs, diagnostics, prior.mixture, exact, unseen, free, projection, believed
    )


def _equivalent_counts(density: Density, experts: Experts, rows: Mask) -> Floats:
    """The counts, and in these rows those that would say as much as the blanks and statements do.

    They match the moments of a pilot run under a flat prior, where the believed lines on the row hold.
    """
    structure, counts = density.problem.structure, density.counts.copy()
    if not rows.any():
        return counts
    record = density.sample(
        flat_prior, np.zeros(len(structure.arc_parent), np.int64), experts, _PILOT_DRAWS
    ).record
    failed = csr_array(1.0 * (~record.held & (record.held.mean(axis=0) >= BELIEVED)))
    cells = np.flatnonzero(rows[structure.row_of_cell])
    usable = (
        failed[:, density.conditions.owner] @ density.layout.rows_of[:, structure.row_of_cell[cells]]
    ).toarray() == 0
    usable |= usable.sum(axis=0) < 2

    draws, total = record.tables[:, cells].astype(float), Rows.of(structure.row_size[rows]).total
    mean = draws.mean(axis=0, where=usable)
    spread, variance = total(mean * (1 - mean)), total(draws.var(axis=0, where=usable))
    strength = np.where(spread > _LEAST_VARIANCE, spread / (variance + _LEAST_VARIANCE) - 1, _KNOWN)
    counts[cells] = (strength * mean - 1).clip(0, _KNOWN)
    return counts
