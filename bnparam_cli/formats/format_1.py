"""A saved fit of format 1 has expected counts alone. This works out how much of them may be carried on."""

import numpy as np

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.history import row_strengths
from bnparam_cli.model.network import Structure

_ROUNDING = 1e-9


def own_carried(structure: Structure, counts: Floats, draws: np.ndarray | None, observed: Floats) -> Floats:
    """`observed`, (nodes,), is the share of the cases that showed each node."""
    blank = np.array([np.sum(1 - observed[[node, *own]]) for node, own in enumerate(structure.parents)])
    return _carried(structure, counts, draws, (1 - blank).clip(0))


def lent_carried(structure: Structure, counts: Floats, draws: np.ndarray | None) -> Floats:
    """Of a loan's blanks there is no record, but they leave fractions."""
    fractions = np.add.reduceat(abs(counts - counts.round()) > _ROUNDING, structure.node_cells[:-1])
    return _carried(structure, counts, draws, 1.0 * (fractions == 0))


def _carried(structure: Structure, counts: Floats, draws: np.ndarray | None, whole: Floats) -> Floats:
    """`whole`, (nodes,), is the least share of the cases that can have shown all of each family."""
    shares = whole[structure.node_of_row]
    if draws is not None:
        borne_out = row_strengths(structure, draws) / structure.row_sums(counts).clip(_ROUNDING)
        shares = np.where(shares > 1 - _ROUNDING, 1, borne_out.clip(0, 1))
    return shares[structure.row_of_cell] * counts
