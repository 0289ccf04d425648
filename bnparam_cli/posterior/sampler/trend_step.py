"""Move a table's trend, given its rows' shapes."""

from math import exp

import numpy as np

from bnparam_cli.model.compiled import in_place
from bnparam_cli.posterior.prior.parameters import N_SCALES
from bnparam_cli.posterior.prior.shapes import TIGHT
from bnparam_cli.posterior.prior.trend import prepare, row_mean
from bnparam_cli.posterior.sampler.density import Density
from bnparam_cli.posterior.sampler.hamiltonian import follow_trajectory, log_likelihood
from bnparam_cli.posterior.sampler.proposals import accept, copy
from bnparam_cli.posterior.sampler.rows import draw_caution, follow, holds, observe, remember_exponents
from bnparam_cli.posterior.sampler.scales import draw_scales, rescale
from bnparam_cli.posterior.sampler.scopes import span
from bnparam_cli.posterior.sampler.state import SHAPE, State, Work

_ACCEPTANCE, _LEARNING_RATE = 0.75, 0.15  # by which the warm-up tunes the step sizes
_RESCALING = 0.6  # the share of visits in which a scale is proposed
_TRAJECTORY = -1  # in place of a scale


@in_place
def set_means(density: Density, state: State, work: Work, node: int) -> None:
    prepare(density.tables, density.parameters, state.trends, node, work.trend)
    for row in density.rows.sampled.items[span(density.rows.sampled, node)]:
        row_mean(density.tables, density.parameters, state.trends, row, work.trend, state.means)


@in_place
def _release_rows(density: Density, state: State, work: Work, node: int, rng: np.random.Generator) -> int:
    """A held row pins the trend, above all a tight one. Returns how many tied rows follow it instead."""
    rows, shapes, n_released = density.rows, density.shapes, 0
    caution, releases_tight = draw_caution(rng), rng.random() < 0.7
    for row in rows.sampled.items[span(rows.sampled, node)]:
        shape, is_tied = state.row_choices[row, SHAPE], rows.is_tied[row] and not rows.is_stated[row]
        is_released = is_tied and shapes.precision[node, shape] > 0
        if is_released and not (releases_tight and shape == TIGHT):
            is_released = not holds(state, row, caution, rng)
        observe(density, state, work, row, is_tied and not is_released)
        work.informs[row] &= shapes.precision[node, shape] + shapes.peak[node, shape] > 0
        if is_released:
            remember_exponents(density, state, work, row)
            work.changed[n_released] = row
            n_released += 1
    return n_released


@in_place
def _statements_accept(
    density: Density, state: State, work: Work, node: int, n_released: int, rng: np.random.Generator
) -> bool:
    """Whether they accept the proposed trend, with the released rows carried along."""
    row_cells = density.tables.row_cells
    for row in work.changed[:n_released]:
        row_mean(density.tables, density.parameters, state.trends, row, work.trend, state.means)
        follow(density, state, work, row, state.row_choices[row], rng)
    if not accept(density, state, work, n_released, node, 0.0, rng):
        return False
    for row in work.changed[:n_released]:
        copy(work.exponents[1], work.exponents[0], row_cells[row], row_cells[row + 1])
    return True


@in_place
def step_trend(
    density: Density, state: State, work: Work, node: int, adapts: bool, rng: np.random.Generator
) -> None:
    """A trajectory, then each scale. Statements judge only what the rest accepts (Christen and Fox 2005)."""
    first, end = density.parameters.first[node], density.parameters.first[node + 1]
    n_released, present = _release_rows(density, state, work, node, rng), 0.0
    sizes, kind = state.step_sizes[node], int(n_released > 0)
    for scale in range(_TRAJECTORY, N_SCALES):
        copy(state.trends, work.trends_before, first, end)
        if scale == _TRAJECTORY:
            present, proposed, ratio = follow_trajectory(density, state, work, node, sizes[kind], adapts, rng)
        elif density.parameters.sd[first + scale] > 0 and rng.random() < _RESCALING:
            rescale(density, state, node, scale, rng)
            proposed, ratio = log_likelihood(density, state, work, node, False), 0.0
        else:
            continue
        passes = ratio + proposed - present > -rng.standard_exponential()
        if passes and _statements_accept(density, state, work, node, n_released, rng):
            present = proposed
        else:
            copy(work.trends_before, state.trends, first, end)
        if adapts and scale == _TRAJECTORY:
            sizes[kind] = min(max(sizes[kind] * exp(_LEARNING_RATE * (passes - _ACCEPTANCE)), 0.02), 1.3)
    draw_scales(density, state, node, rng)
