"""The order of each node's states, read so that neither reversing a list nor its spelling matters."""

from typing import NamedTuple

import numpy as np

from bnparam_cli.model.arrays import Ints
from bnparam_cli.model.network import Structure

DECLARED = 0


class Orders(NamedTuple):
    """Nodes with the same `labels` run the same way. Only in DECLARED is the high end known."""

    labels: list[int]  # (nodes,)
    ordered: list[bool]  # (nodes,)
    ranks: Ints  # (all nodes' states,): each one's place in its node's order


def orders_of(structure: Structure) -> Orders:
    """A node with no declared order keeps its listed one or the reverse, as do others with its labels."""
    declared = {_folded(node.order) for node in structure.nodes if node.order}
    numbers: dict[tuple[str, ...], int] = {}
    labels, ranks = [], []
    for position, node in enumerate(structure.nodes):
        listed, rank = _folded(node.states), np.arange(len(node.states))
        if node.order:
            labels.append(DECLARED)
            ranks.append(np.argsort(structure.ascending(position)))
        elif (listed in declared) != (listed[::-1] in declared):
            labels.append(DECLARED)
            ranks.append(rank if listed in declared else rank[::-1])
        else:
            labels.append(numbers.setdefault(min(listed, listed[::-1]), len(numbers) + 1))
            ranks.append(rank if listed <= listed[::-1] else rank[::-1])
    ordered = [
        len(node.states) == 2 or (len(node.states) > 2 and bool(node.order or not node.nominal))
        for node in structure.nodes
    ]
    return Orders(labels, ordered, np.concatenate(ranks))


def _folded(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(label.casefold() for label in labels)
