"""Move a table's trend, given its rows' shapes: by Hamiltonian Monte Carlo (Neal 2011), and by its scales.

A scale moves once with its parameters held and once with them following, which between them suit both many
cases and few (Yu and Meng 2011).
"""

from math import exp, sqrt

import numpy as np

from bnparam_cli.model.compiled import in_place
from bnparam_cli.posterior.prior.parameters import BASES, BELL, COMBINATION, N_SCALES, TILT, scales_of
from bnparam_cli.posterior.prior.shapes import TIGHT, trend_term
from bnparam_cli.posterior.prior.trend import add_row_gradient, finish_gradient, prepare, row_mean
from bnparam_cli.posterior.sampler.density import Density
from bnparam_cli.posterior.sampler.proposals import accept, copy
from bnparam_cli.posterior.sampler.rows import draw_caution, follow, holds, observe, remember_exponents
from bnparam_cli.posterior.sampler.scopes import span
from bnparam_cli.posterior.sampler.state import PEAK, SHAPE, State, Work

_BEFORE, _GRADIENT, _MOMENTUM, _INVERSE_MASS, _CENTRE, _PRECISION = range(6)
_ACCEPTANCE, _LEARNING_RATE = 0.75, 0.15
_LENGTH, _MOST_STEPS = 6.0, 20  # of a trajectory
_CROSSING = 0.3  # the share of trajectories in which an effect under an influence may change its sign


@in_place
def set_means(density: Density, state: State, work: Work, node: int) -> None:
    prepare(density.tables, density.parameters, state.trends, node, work.trend)
    for row in density.rows.sampled.items[span(density.rows.sampled, node)]:
        row_mean(density.tables, density.parameters, state.trends, row, work.trend, state.means)


@in_place
def _log_likelihood(density: Density, state: State, work: Work, node: int, with_gradient: bool) -> float:
    tables, parameters, trends, gradient = (
        density.tables,
        density.parameters,
        state.trends,
        work.by_parameter[_GRADIENT],
    )
    total, slopes = 0.0, work.by_state[1]
    for at in range(parameters.first[node], parameters.first[node + 1] * with_gradient):
        gradient[at] = 0.0
    prepare(tables, parameters, trends, node, work.trend)
    for row in density.rows.sampled.items[span(density.rows.sampled, node)]:
        if work.informs[row]:
            row_mean(tables, parameters, trends, row, work.trend, state.means)
            seen = work.seen[tables.row_cells[row] : tables.row_cells[row + 1]]
            shape, peak, held = state.row_choices[row, SHAPE], state.row_choices[row, PEAK], work.is_held[row]
            total += trend_term(
                tables, density.shapes, row, shape, peak, state.means, seen, held, work.by_state[0], slopes
            )
            if with_gradient:
                add_row_gradient(tables, parameters, node, slopes, work.trend, gradient)
    if with_gradient:
        finish_gradient(tables, parameters, trends, node, work.trend, gradient)
    return total


@in_place
def _set_masses(density: Density, state: State, work: Work, node: int) -> None:
    """From the prior's precision and a rough Fisher information. Neither may depend on what is to move."""
    tables, parameters, mass = density.tables, density.parameters, work.by_parameter[_INVERSE_MASS]
    first, end, states = parameters.first[node], parameters.first[node + 1], tables.n_states[node]
    for at in range(first, end):
        mass[at] = 0.0
    on_pull, shares, heights = 0.0, work.by_state[0], tables.heights[tables.node_states[node] :]
    for row in density.rows.sampled.items[span(density.rows.sampled, node)]:
        if not work.informs[row]:
            continue
        cell, precision = tables.row_cells[row], density.shapes.precision[node, state.row_choices[row, SHAPE]]
        cases = spread = centre = square = 0.0
        for k in range(states):
            shares[k] = (
                state.values[cell + k] + 1e-6 if work.is_held[row] else work.seen[cell + k] + 1 / states
            )
            cases += shares[k]
        for k in range(states):
            shares[k] /= cases
            spread += shares[k] * (1 - shares[k])
            centre, square = centre + shares[k] * heights[k], square + shares[k] * heights[k] ** 2
        strength = (precision + 0.7) / spread
        worth = strength if work.is_held[row] or precision == 0 else 1 / (1 / cases + 1 / strength)
        on_pull += worth * (square - centre**2) * (states - 1)
        rest = row - tables.node_rows[node]
        for k in range(states):
            shares[k] *= worth * (1 - shares[k])
            mass[first + BASES + k] += shares[k]
        for arc in range(tables.node_arcs[node + 1] - 1, tables.node_arcs[node] - 1, -1):
            parent = tables.arc_parent[arc]
            rest, level = divmod(rest, tables.n_states[parent])
            rank = tables.ranks[tables.node_states[parent] + level]
            for k in range(states):
                mass[parameters.steps[arc] + tables.n_states[parent] - 1 + rank * states + k] += shares[k]

    scales, n_parents = (
        scales_of(parameters, state.trends, node),
        tables.node_arcs[node + 1] - tables.node_arcs[node],
    )
    on_shape = on_pull * (scales[1] * n_parents + 1) ** 2 / 100
    usual_combination = parameters.sd[first + COMBINATION] * state.shared[parameters.follows[first + COMBINATION]]
    mass[first + TILT], mass[first + BELL] = on_pull, on_shape
    mass[first + COMBINATION] = on_shape / (2 + usual_combination**2 / 4)
    for arc in range(tables.node_arcs[node], tables.node_arcs[node + 1]):
        mass[parameters.effect[arc]] = on_pull / 4
        for step in range(tables.n_states[tables.arc_parent[arc]] - 1):
            mass[parameters.steps[arc] + step] = on_pull * scales[1] ** 2 / 30
    for at in range(first, end):
        sd = parameters.sd[at] * scales[parameters.scale[at]] * (at >= first + N_SCALES)
        work.by_parameter[_CENTRE, at] = parameters.mean[at] + sd * state.shared[parameters.follows[at]]
        work.by_parameter[_PRECISION, at] = 1 / sd**2 if sd > 0 else 0.0
        mass[at] = 1 / (work.by_parameter[_PRECISION, at] + mass[at]) if sd > 0 else 0.0


@in_place
def _follow_trajectory(
    density: Density, state: State, work: Work, node: int, size: float, rng: np.random.Generator
) -> tuple[float, float, float]:
    """Returns the log-likelihood before and after, and the rest of the logarithm of the Metropolis ratio.

    Effects under influences mostly bounce off zero.
    """
    first, end, trends = density.parameters.first[node], density.parameters.first[node + 1], state.trends
    own, signs, expressions = work.by_parameter, density.scopes.of_trend, density.expressions
    n_steps, n_signs = (
        int(min(_LENGTH / size, _MOST_STEPS) * rng.random()) + 1,
        signs.start[node + 1] - signs.start[node],
    )
    size, crossing = size * (0.1 + 1.2 * rng.random()), int(rng.random() * n_signs / _CROSSING)
    _set_masses(density, state, work, node)
    before = after = ratio = 0.0
    for at in range(first, end):
        z = rng.standard_normal() if own[_INVERSE_MASS, at] > 0 else 0.0
        own[_MOMENTUM, at] = z / sqrt(own[_INVERSE_MASS, at] + 1e-300)
        ratio += (z * z + own[_PRECISION, at] * (trends[at] - own[_CENTRE, at]) ** 2) / 2
    for step in range(n_steps + 1):
        after = _log_likelihood(density, state, work, node, True)
        before = before if step else after
        if not after > -1e100:
            return before, -np.inf, 0.0
        kick, drift = size * (1.0 if 0 < step < n_steps else 0.5), size * (step < n_steps)
        for at in range(first, end):
            own[_MOMENTUM, at] += kick * (
                own[_GRADIENT, at] - own[_PRECISION, at] * (trends[at] - own[_CENTRE, at])
            )
            trends[at] += drift * own[_INVERSE_MASS, at] * own[_MOMENTUM, at]
        for sign in range(n_signs):
            condition = signs.items[signs.start[node] + sign]
            at = expressions.places[expressions.terms[expressions.forms[expressions.products[condition]]]]
            if sign != crossing and trends[at] * own[_BEFORE, at] < 0:
                trends[at], own[_MOMENTUM, at] = -trends[at], -own[_MOMENTUM, at]
    for at in range(first, end):
        ratio -= own[_INVERSE_MASS, at] * own[_MOMENTUM, at] ** 2 / 2
        ratio -= own[_PRECISION, at] * (trends[at] - own[_CENTRE, at]) ** 2 / 2
    return before, after, ratio


@in_place
def _rescale(density: Density, state: State, node: int, scale: int, rng: np.random.Generator) -> None:
    """Propose a scale, with its parameters following, by a step that keeps its prior (Neal 1998)."""
    parameters, first = density.parameters, density.parameters.first[node]
    own, step = first + scale, rng.random()
    centre = parameters.mean[own] + parameters.sd[own] * state.shared[parameters.follows[own]]
    shift = (sqrt(1 - step**2) - 1) * (state.trends[own] - centre) + step * parameters.sd[
        own
    ] * rng.standard_normal()
    state.trends[own], stretch = state.trends[own] + shift, exp(shift)
    for at in range(first, parameters.first[node + 1]):
        if parameters.scale[at] == scale:
            state.trends[at] *= stretch


@in_place
def _draw_scales(density: Density, state: State, node: int, rng: np.random.Generator) -> None:
    """Each scale with its parameters held, by a few Metropolis steps."""
    parameters, first = density.parameters, density.parameters.first[node]
    for scale in range(N_SCALES):
        own, count, squares, cross = first + scale, 0, 0.0, 0.0
        if parameters.sd[own] == 0:
            continue
        for at in range(first, parameters.first[node + 1]):
            if parameters.scale[at] == scale and parameters.sd[at] > 0:
                z = state.trends[at] / parameters.sd[at]
                count, squares, cross = (
                    count + 1,
                    squares + z * z,
                    cross + z * state.shared[parameters.follows[at]],
                )
        centre = parameters.mean[own] + parameters.sd[own] * state.shared[parameters.follows[own]]
        precision, present = parameters.sd[own] ** -2, -np.inf
        for attempt in range(4):
            x = state.trends[own] + (
                2.2 * rng.standard_normal() / sqrt(2 * count + precision) if attempt else 0.0
            )
            inverse = exp(-x)
            proposed = (
                inverse * (cross - squares * inverse / 2) - count * x - precision * (x - centre) ** 2 / 2
            )
            if proposed - present > -rng.standard_exponential():
                state.trends[own], present = x, proposed


@in_place
def step_trend(
    density: Density, state: State, work: Work, node: int, adapts: bool, rng: np.random.Generator
) -> None:
    """Tied rows stay as they are. But tight ones would pin the trend, so they may be drawn afresh with it."""
    rows, shapes, before = density.rows, density.shapes, work.by_parameter[_BEFORE]
    first, end = density.parameters.first[node], density.parameters.first[node + 1]
    caution, releases_tight, n_changed = draw_caution(rng), rng.random() < 0.5, 0
    for row in density.rows.sampled.items[span(density.rows.sampled, node)]:
        shape, is_tied = state.row_choices[row, SHAPE], rows.is_tied[row] and not rows.is_stated[row]
        pins = shapes.precision[node, shape] > 0
        is_released = (
            is_tied and pins and ((releases_tight and shape == TIGHT) or not holds(state, row, caution, rng))
        )
        observe(density, state, work, row, is_tied and not is_released)
        work.informs[row] &= shapes.precision[node, shape] + shapes.peak[node, shape] > 0
        if is_released:
            remember_exponents(density, state, work, row)
            work.changed[n_changed], n_changed = row, n_changed + 1

    sizes, kind, present = state.step_sizes[node], int(n_changed > 0), 0.0
    for scale in range(-1, N_SCALES):
        is_trajectory, ratio = scale < 0, 0.0
        copy(state.trends, before, first, end)
        if is_trajectory:
            present, proposed, ratio = _follow_trajectory(density, state, work, node, sizes[kind], rng)
        elif density.parameters.sd[first + scale] > 0 and rng.random() < 0.6:
            _rescale(density, state, node, scale, rng)
            proposed = _log_likelihood(density, state, work, node, False)
        else:
            continue
        # The statements are asked only about a move that the rest accepts (Christen and Fox 2005).
        taken = ratio + proposed - present > -rng.standard_exponential()
        if taken:
            for row in work.changed[:n_changed]:
                row_mean(density.tables, density.parameters, state.trends, row, work.trend, state.means)
                follow(density, state, work, row, state.row_choices[row], rng)
        by_trend, taken = taken, taken and accept(density, state, work, n_changed, node, 0.0, rng)
        if taken:
            present = proposed
            for row in work.changed[:n_changed]:
                copy(
                    work.exponents[1],
                    work.exponents[0],
                    density.tables.row_cells[row],
                    density.tables.row_cells[row + 1],
                )
        else:
            copy(before, state.trends, first, end)
        if adapts and is_trajectory:
            sizes[kind] = min(max(sizes[kind] * exp(_LEARNING_RATE * (by_trend - _ACCEPTANCE)), 0.02), 1.3)
    _draw_scales(density, state, node, rng)
