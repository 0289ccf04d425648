"""Slice sampling along a direction (Neal 2003), which moves where fresh draws never land.

The statements' factors are a step function on the line. They serve as the base measure and are sampled
exactly, so a move enters or leaves even an equality as readily as the odds allow.
"""

import numpy as np

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.compiled import in_place
from bnparam_cli.numerics.circuit import TINY
from bnparam_cli.posterior.conditions import Conditions, Verdicts, accepts, flip, value_of
from bnparam_cli.posterior.state import Lines, Scratch

_SHRINKS = 40
_JOINED = 0.25
# A density with an exponent below this has a spike at zero, where shrinking would go on for long.
_SPIKE, _SHRINKS_AT_SPIKE = -0.7, 3


@in_place
def _log_density(lines: Lines, k: int, table: Floats, exponents: Floats, t: float) -> float:
    total = 0.0
    for entry in range(lines.cells.start[k], lines.cells.start[k + 1]):
        cell = lines.cells.items[entry]
        total += exponents[cell] * np.log(max(table[cell] + t * lines.steps[entry], TINY))
    return total


@in_place
def _find_steps(
    lines: Lines,
    k: int,
    conditions: Conditions,
    verdicts: Verdicts,
    scratch: Scratch,
    table: Floats,
    low: float,
    high: float,
) -> int:
    """Write the step function's edges and log heights, with height 0 at the table. Returns how many steps."""
    edges, crossed, heights = scratch.edges, scratch.crossed, scratch.heights
    edges[0], count, here = low, 1, 0
    for entry in range(lines.linear.start[k], lines.linear.start[k + 1]):
        condition, rate = lines.linear.items[entry], lines.rates[entry]
        value = value_of(conditions, condition, table)
        for bound in (conditions.lower[condition], conditions.upper[condition]):
            edge, place = (bound - value) / rate, count
            if low < edge < high:
                while edges[place - 1] > edge:
                    edges[place], crossed[place], place = edges[place - 1], crossed[place - 1], place - 1
                edges[place], crossed[place], count, here = edge, condition, count + 1, here + (edge < 0)
    edges[count], heights[here] = high, 0.0
    for step in range(here + 1, count):
        heights[step] = heights[step - 1] + flip(conditions, verdicts, crossed[step])
    for step in range(count - 1, here, -1):
        flip(conditions, verdicts, crossed[step])
    for step in range(here, 0, -1):
        heights[step - 1] = heights[step] + flip(conditions, verdicts, crossed[step])
    for step in range(1, here + 1):
        flip(conditions, verdicts, crossed[step])
    return count


@in_place
def slide(
    lines: Lines,
    k: int,
    conditions: Conditions,
    verdicts: Verdicts,
    scratch: Scratch,
    table: Floats,
    exponents: Floats,
    rng: np.random.Generator,
) -> None:
    """Move along direction k, under the density prod(cells ** exponents) times the statements' factors."""
    entries, low, high, shrinks = (
        range(lines.cells.start[k], lines.cells.start[k + 1]),
        -np.inf,
        np.inf,
        _SHRINKS,
    )
    for entry in entries:
        cell, step = lines.cells.items[entry], lines.steps[entry]
        reach, scratch.table[cell] = -table[cell] / step, table[cell]
        low, high = (max(low, reach), high) if step > 0 else (low, min(high, reach))
        shrinks = _SHRINKS_AT_SPIKE if exponents[cell] < _SPIKE else shrinks
    count = _find_steps(lines, k, conditions, verdicts, scratch, table, low, high)
    edges, heights = scratch.edges, scratch.heights
    level = _log_density(lines, k, table, exponents, 0.0) - rng.standard_exponential()
    # Factors on queries cost an inference, so they mostly get a slice of their own, which is tested last.
    # Now and then they join the density, so that a move can gain a statement at the density's expense.
    curved = conditions.n_linear < len(conditions.owner)
    joined, own_level = curved and rng.random() < _JOINED, -rng.standard_exponential() if curved else -1.0
    for _ in range(shrinks):
        t = height = total = 0.0
        for piece in range(count):
            start, width = max(edges[piece], low), min(edges[piece + 1], high) - max(edges[piece], low)
            if width > 0:
                mass = width * np.exp(min(heights[piece], 600)) if heights[piece] else width
                total += mass
                share = rng.random() * total / mass
                if share < 1:
                    t, height = start + share * width, heights[piece]
        surplus = _log_density(lines, k, table, exponents, t) - level
        if surplus >= 0 or joined:
            for entry in entries:
                cell = lines.cells.items[entry]
                table[cell] = max(table[cell] + t * lines.steps[entry], 0.0)
            if accepts(
                conditions, verdicts, lines.touched, k, table, height + (-surplus if joined else own_level)
            ):
                return
            for entry in entries:
                table[lines.cells.items[entry]] = scratch.table[lines.cells.items[entry]]
        low, high = (t, high) if t < 0 else (low, t)
