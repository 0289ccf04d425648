"""Conditions that follow from others count once.

An equality's 1 / Z is about a billion. Were it counted twice, as for both cells of a row of two, or for two
opposite orders, few cases could not refute the pair.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.network import Structure
from bnparam_cli.posterior.conditions import Conditions, values_in
from bnparam_cli.posterior.lists import incidence

_DRAWS = 16  # enough to tell two conditions apart
_ROUNDING = 1e-6  # of draws in single precision
_BINDING_WEIGHT = 1e4  # a binding equality always holds, so the others share only what it leaves
_LEAST_SINGULAR_VALUE = 1e-8


def penalty_shares(
    structure: Structure, conditions: Conditions, draws: np.ndarray, binds: Mask, experts: Ints
) -> Floats:
    """For each condition, the share of its penalty that counts. `binds` and `experts` are by statement.

    Copies of a condition split it. A linear equality takes its leverage among its expert's, since those sum
    to the number that are independent.
    """
    soft, expert = ~binds[conditions.owner], experts[conditions.owner]
    shares, copy = np.ones(len(soft)), _copies(conditions, draws[:_DRAWS])
    pairs, pair, repeats = np.unique(
        np.c_[copy, expert][soft], return_inverse=True, return_counts=True, axis=0
    )
    shares[soft] = 1 / repeats[pair.ravel()]

    equalities = np.flatnonzero(conditions.is_equality()[: conditions.n_linear])
    if len(equalities) > 1 and soft[equalities].any():
        shares[equalities] = _leverages(structure, conditions, equalities, soft, expert)
    shares[soft] /= np.bincount(pairs[:, 0])[copy[soft]]  # the experts who state it
    return shares


def _copies(conditions: Conditions, draws: np.ndarray) -> Ints:
    """One label for the conditions that every draw misses, or meets, by the same margin."""
    margins = conditions.beyond(values_in(conditions, draws)).clip(-1).T
    order = np.argsort(margins.sum(axis=1))
    differs = abs(np.diff(margins[order], axis=0, prepend=np.inf)).max(axis=1) > _ROUNDING
    return np.cumsum(differs)[np.argsort(order)]


def _leverages(
    structure: Structure, conditions: Conditions, chosen: Ints, soft: Mask, expert: Ints
) -> Floats:
    forms, values = _on_simplices(structure, conditions, chosen)
    soft, expert, leverages = soft[chosen], expert[chosen], np.ones(len(chosen))
    groups = connected_components(abs(forms) @ abs(forms).T)[1]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = groups == group
        for each in np.unique(expert[members & soft]):
            own = np.flatnonzero(members & (~soft | (expert == each)))
            block = forms[own]
            planes = np.c_[block[:, np.unique(block.indices)].toarray(), values[own]]
            left, singular, _ = np.linalg.svd(
                planes * np.where(soft[own], 1, _BINDING_WEIGHT)[:, None], full_matrices=False
            )
            leverages[own] = (left[:, singular > _LEAST_SINGULAR_VALUE] ** 2).sum(axis=1)
    return np.where(soft, leverages, 1)


def _on_simplices(structure: Structure, conditions: Conditions, chosen: Ints) -> tuple[csr_array, Floats]:
    """The forms and their values, less the part that each row's sum of 1 settles."""
    forms, uniform = conditions.matrix()[chosen][:, : structure.n_cells], structure.uniform()
    rows = incidence(np.arange(len(uniform)), structure.row_of_cell, (len(uniform), structure.n_rows))
    means = forms @ rows @ csr_array(rows.T.multiply(uniform))
    return csr_array(forms - means), (conditions.lower + conditions.upper)[chosen] / 2 - forms @ uniform
