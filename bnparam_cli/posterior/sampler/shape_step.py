"""Draw a table's shape and rate of strays with its rows' shapes summed out, and then those shapes."""

import numpy as np

from bnparam_cli.model.compiled import in_place
from bnparam_cli.posterior.prior.dirichlet import draw_index
from bnparam_cli.posterior.sampler.density import Density
from bnparam_cli.posterior.sampler.proposals import NO_TREND, accept, copy
from bnparam_cli.posterior.sampler.rows import (
    draw_caution,
    draw_choices,
    draw_is_held,
    draw_row,
    follow,
    observe,
    remember_exponents,
    shape_likelihoods,
)
from bnparam_cli.posterior.sampler.scopes import span
from bnparam_cli.posterior.sampler.state import RATES, SHAPE, State, Work


@in_place
def step_shapes(density: Density, state: State, work: Work, node: int, rng: np.random.Generator) -> None:
    """A tied row's probabilities betray its shape, so a random share of such rows is drawn afresh too."""
    rows, shapes = density.rows, density.shapes
    sampled = rows.sampled.items[span(rows.sampled, node)]
    caution, chances, n_rates = draw_caution(rng), work.by_shape[1:], len(shapes.stray_rates)
    for rate in range(n_rates):
        for shape in range(len(shapes.kind)):
            chances[rate, shape] = shapes.rate_shares[node, rate] * state.shares[shapes.is_root[node], shape]
    for at, row in enumerate(sampled):
        observe(
            density,
            state,
            work,
            row,
            rows.is_tied[row] and not rows.is_stated[row] and draw_is_held(state, row, caution, rng),
        )
        likelihoods, stray, total = work.likelihoods[at], 0.0, 0.0
        shape_likelihoods(density, state, work, row, likelihoods)
        if not work.informs[row]:
            continue
        for shape in range(len(likelihoods)):
            stray += shapes.base_shares[shapes.is_root[node], shape] * likelihoods[shape]
        for rate in range(n_rates):
            odd, strays = shapes.exception_rates[rate] * shapes.is_named[row], shapes.stray_rates[rate]
            elsewise = (1 - odd) * strays * stray + odd * likelihoods[shapes.exception]
            for shape in range(len(likelihoods)):
                chances[rate, shape] *= (1 - odd) * (1 - strays) * likelihoods[shape] + elsewise
                total += chances[rate, shape]
        for rate in range(n_rates * (total < 1e-30)):
            for shape in range(len(likelihoods)):
                chances[rate, shape] /= total

    table, totals = work.new_choices[-1], work.by_rate
    for rate in range(n_rates):
        totals[rate] = 0.0
        for chance in chances[rate]:
            totals[rate] += chance
    afresh = rng.random() < 0.25
    table[RATES] = draw_index(totals, rng)
    table[SHAPE], n_changed = draw_index(chances[table[RATES]], rng), 0
    for at, row in enumerate(sampled):
        draw_choices(density, state, work, row, table, work.likelihoods[at], work.new_choices[at], rng)
        if rows.is_tied[row] and not rows.is_stated[row] and not work.is_held[row]:
            if afresh:
                draw_row(density, state, work, row, work.new_choices[at], rng)
            else:
                remember_exponents(density, state, work, row)
                follow(density, state, work, row, work.new_choices[at], rng)
            work.changed[n_changed], n_changed = row, n_changed + 1
    if n_changed == 0 or accept(density, state, work, n_changed, NO_TREND, 0.0, rng):
        copy(table, state.table_choices[node], 0, 2)
        for at, row in enumerate(sampled):
            copy(work.new_choices[at], state.row_choices[row], 0, 2)
