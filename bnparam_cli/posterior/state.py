"""What the compiled steps of the sampler read and write. Rows and cells are numbered as in the network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.posterior.lists import Lists

ROWWISE = -1  # in place of an atom


class Tables(NamedTuple):
    """The distribution of the tables given the families seen whole, before statements and blanks."""

    node_rows: Ints
    row_cells: Ints
    node_of_row: Ints
    alpha: Floats  # (cells, families): with the next two, the row-wise mixture
    boost: Floats
    log_weight: Floats
    rowwise: Floats  # (nodes,): the weight of that mixture. The node's atoms share the rest equally
    n_atoms: Ints  # (nodes,)
    atom_start: Ints  # (nodes,)
    atoms: NDArray[np.float32]  # for each node, (atoms, its cells): Dirichlet parameters
    free: Mask  # (cells,): False where a zero is forced
    named: Mask  # (cells,): whether a condition names it
    stated: Mask  # (rows,): whether a condition names any of its cells
    rest: Ints  # (rows,): the cell that stands for all unnamed ones while the named ones move, or -1


class State(NamedTuple):
    """One chain."""

    table: Floats  # the probabilities of the cells, and then the rest of the program's vector
    atom: Ints  # (nodes,)
    label: Ints  # (rows,): the component of the row-wise mixture, as favoured cell × families + family
    imputed: Floats  # (cells,): the counts that the blanks add
    cumulative: Floats  # (cells × families,): running sums of each row's weights, given `imputed`
    log_scale: Floats  # (cells, families): weight over normalising constant, with unnamed cells merged
    evidence: Floats  # (rows,): the log probability of `imputed` under the mixture
    step_size: Floats  # (1,): of Hamiltonian moves


class Scratch(NamedTuple):
    """Workspace that the chains share."""

    table: Floats  # (cells,), as are the next three
    shapes: Floats
    logs: Floats
    momentum: Floats
    label: Ints  # (rows,)
    odds: Floats  # (cells × families,)
    edges: Floats  # (2 × conditions + 2,), as are the next two
    crossed: Ints
    heights: Floats


class Lines(NamedTuple):
    """Directions to move in. Direction k adds t × `steps` to its cells, and t × `rates` to its conditions."""

    cells: Lists
    steps: Floats
    linear: Lists
    rates: Floats
    touched: Lists  # steps of the program, then conditions


class Plan(NamedTuple):
    """A block is a set of tables that statements or blanks tie together."""

    nodes: Lists  # by block, as are the next three
    moved: Lists  # the nodes whose cells the lines move
    lines: Lists
    groups: Lists
    rows: Lists  # by group: the rows that are redrawn together. Group n holds the stated rows of node n
    touched: Lists  # by group: steps of the program, then conditions. One more list at the end holds all
    blank_block: int  # or -1
    blank_rows: Ints  # the rows that blanks add counts to
