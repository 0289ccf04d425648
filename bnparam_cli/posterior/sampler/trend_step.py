"""Move a table's trend, given its rows' shapes."""

from math import exp

import numpy as np

from bnparam_cli.model.compiled import in_place
from bnparam_cli.posterior.prior.parameters import N_SCALES
from bnparam_cli.posterior.prior.shapes import TIGHT
from bnparam_cli.posterior.prior.trend import prepare, row_mean
from bnparam_cli.posterior.sampler.density import Density
from bnparam_cli.posterior.sampler.hamiltonian import draw_crossing, follow_trajectory, log_likelihood
from bnparam_cli.posterior.sampler.proposals import accept, copy
from bnparam_cli.posterior.sampler.rows import draw_caution, draw_is_held, follow, observe, remember_exponents
from bnparam_cli.posterior.sampler.scales import draw_scales, rescale
from bnparam_cli.posterior.sampler.scopes import span
from bnparam_cli.posterior.sampler.state import SHAPE, State, Work

_ACCEPTANCE, _LEARNING_RATE = 0.75, 0.15  # by which the warm-up tunes the step sizes
_RESCALING = 0.6  # the share of visits in which a scale is proposed
_TRAJECTORY, _HELD_SCALES = 0, N_SCALES + 1  # the moves between these two each rescale
_N_MOVES, _MOST_ROUNDS = N_SCALES + 2, 20


@in_place
def set_means(density: Density, state: State, work: Work, node: int) -> None:
    prepare(density.tables, density.parameters, state.trends, node, work.trend)
    for row in density.rows.sampled.items[span(density.rows.sampled, node)]:
        row_mean(density.tables, density.parameters, state.trends, row, work.trend, state.means)


@in_place
def _release_rows(
    density: Density, state: State, work: Work, node: int, rng: np.random.Generator
) -> tuple[int, int]:
    """A held row pins the trend, above all a tight one. Counts the released rows, and those that inform."""
    rows, shapes, n_released, n_informing = density.rows, density.shapes, 0, 0
    caution, releases_tight = draw_caution(rng), rng.random() < 0.7
    for row in rows.sampled.items[span(rows.sampled, node)]:
        shape, is_tied = state.row_choices[row, SHAPE], rows.is_tied[row] and not rows.is_stated[row]
        is_released = is_tied and shapes.precision[node, shape] > 0
        if is_released and not (releases_tight and shape == TIGHT):
            is_released = not draw_is_held(state, row, caution, rng)
        observe(density, state, work, row, is_tied and not is_released)
        work.informs[row] &= shapes.precision[node, shape] + shapes.peak[node, shape] > 0
        n_informing += work.informs[row]
        if is_released:
            remember_exponents(density, state, work, row)
            work.changed[n_released] = row
            n_released += 1
    return n_released, n_informing


@in_place
def _move_trend(
    density: Density,
    state: State,
    work: Work,
    node: int,
    kind: int,
    rounds: int,
    adapts: bool,
    rng: np.random.Generator,
) -> None:
    """Under the cases and held rows alone. Half the time the moves run backward, to be reversible."""
    first, end = density.parameters.first[node], density.parameters.first[node + 1]
    sizes, is_backward, present = state.step_sizes[node], rng.random() < 0.5, np.nan
    crossing = draw_crossing(density, node, rng)
    for step in range(rounds * _N_MOVES):
        move = _N_MOVES - 1 - step % _N_MOVES if is_backward else step % _N_MOVES
        if move == _HELD_SCALES:
            draw_scales(density, state, node, rng)
            continue
        copy(state.trends, work.trends_before, first, end)
        if move == _TRAJECTORY:
            present, proposed, ratio = follow_trajectory(
                density, state, work, node, sizes[kind], crossing, adapts, rng
            )
        elif density.parameters.sd[first + move - 1] > 0 and rng.random() < _RESCALING:
            proposed = present
            # Score the present state if that is unknown, and then the proposal.
            for is_proposed in range(not np.isnan(present), 2):
                if is_proposed:
                    rescale(density, state, node, move - 1, rng)
                present, proposed = proposed, log_likelihood(density, state, work, node, False)
            ratio = 0.0
        else:
            continue
        passes = ratio + proposed - present > -rng.standard_exponential()
        if passes:
            present = proposed
        else:
            copy(work.trends_before, state.trends, first, end)
        if adapts and move == _TRAJECTORY:
            sizes[kind] = min(max(sizes[kind] * exp(_LEARNING_RATE * (passes - _ACCEPTANCE)), 0.02), 1.3)


@in_place
def step_trend(
    density: Density, state: State, work: Work, node: int, adapts: bool, rng: np.random.Generator
) -> None:
    """The statements judge the new trend, with released rows carried along (Christen and Fox 2005)."""
    first, end = density.parameters.first[node], density.parameters.first[node + 1]
    n_released, n_informing = _release_rows(density, state, work, node, rng)
    copy(state.trends, work.trends_accepted, first, end)
    # Where most released rows have no cases, judging costs far more than moving.
    rounds = min(1 + n_released // (2 * n_informing + 8), _MOST_ROUNDS)
    _move_trend(density, state, work, node, int(n_released > 0), rounds, adapts, rng)
    set_means(density, state, work, node)
    for row in work.changed[:n_released]:
        follow(density, state, work, row, state.row_choices[row], rng)
    if not accept(density, state, work, n_released, node, 0.0, rng):
        copy(work.trends_accepted, state.trends, first, end)
        set_means(density, state, work, node)
