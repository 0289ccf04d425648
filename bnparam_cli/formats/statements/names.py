"""From the names in a statement to nodes, states, cells and queries."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from bnparam_cli.formats.spelling import Names
from bnparam_cli.formats.statements.syntax import Probability
from bnparam_cli.model.comparisons import Query
from bnparam_cli.model.errors import InputError, listing, unknown
from bnparam_cli.model.network import Structure

_AND = re.compile(r"(?:^|\s+)and\s+", re.I)


class Cells(NamedTuple):
    """The cells that a probability stands for, where it names just the parents."""

    first: int
    wildcards: dict[int, int]  # a node given as `*` -> the cells that one step in its state skips

    def spread(self, starred: Iterable[int], sizes: Sequence[int]) -> list[int]:
        """One for each joint state of the `starred` nodes."""
        spread = [self.first]
        for node in starred:
            stride = self.wildcards.get(node, 0)
            spread = [cell + state * stride for cell in spread for state in range(sizes[node])]
        return spread


class Queries(NamedTuple):
    """The queries that any other probability stands for."""

    nodes: tuple[int, ...]  # the event's, then the conditions' in the network's order
    states: dict[int, int]  # of those not given as `*`

    @property
    def wildcards(self) -> list[int]:
        return [node for node in self.nodes if node not in self.states]

    def spread(self, starred: Sequence[int], sizes: Sequence[int]) -> list[Query]:
        queries = []
        for joint in product(*(range(sizes[node]) for node in starred)):
            states = dict(zip(starred, joint, strict=True)) | self.states
            event, *given = ((node, states[node]) for node in self.nodes)
            queries.append(Query(event, tuple(given)))
        return queries


Named = Cells | Queries


class Lookup:
    """Names match exactly or, where only one fits, with another letter case or spacing."""

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self._node_names, self._state_names = Names(structure.names), cache(Names)
        self.node, self.state, self.strides = cache(self._node), cache(self._state), cache(self._strides)

    def parent(self, node: int, name: str) -> int:
        """A node that must be a parent of `node`."""
        names, parents = self.structure.names, self.structure.nodes[node].parents
        if not self._node_names.candidates(name):
            raise InputError(f"{names[node]!r} has an {unknown('parent', name, parents)}")
        return self._checked_parent(node, self.node(name))

    def listed(self, names: Iterable[str]) -> list[str]:
        """The names of a list, whose last comma may be an `and`."""
        known = self._node_names.candidates
        parts = ([name] if known(name) else [*filter(None, _AND.split(name))] or [name] for name in names)
        return [name for part in parts for name in part]

    def find(self, probability: Probability) -> Named:
        queries = self.queries(probability)
        node, states = queries.nodes[0], queries.states
        strides = self.strides(node)
        if strides.keys() != set(queries.nodes):
            return queries
        first = int(self.structure.node_cells[node]) + sum(strides[at] * states[at] for at in states)
        typed = (self.node(event.node) for event in (probability.event, *probability.given))
        return Cells(first, {member: strides[member] for member in typed if member not in states})

    def queries(self, probability: Probability) -> Queries:
        events = probability.event, *probability.given
        nodes = [self.node(event.node) for event in events]
        if len(set(nodes)) < len(nodes):
            twice = self.structure.names[max(nodes, key=nodes.count)]
            raise InputError(
                f"{probability} names {twice!r} twice. Give each node one state, on one side of the bar."
            )
        typed = zip(nodes, (event.state for event in events), strict=True)
        states = {node: self.state(node, state) for node, state in typed if state is not None}
        return Queries((nodes[0], *sorted(nodes[1:])), states)

    def _node(self, name: str) -> int:
        return self._match(name, "node", self._node_names, "")

    def _state(self, node: int, name: str) -> int:
        owner = self.structure.nodes[node]
        return self._match(name, "state", self._state_names(owner.states), f"for {owner.name!r}, ")

    def _match(self, name: str, kind: str, names: Names, context: str) -> int:
        found, valid = names.candidates(name), names.names
        if not found:
            raise InputError(context + unknown(kind, name[:80], valid))
        if len(found) > 1:
            meanings = listing(repr(valid[position]) for position in found)
            raise InputError(f"{context}{name!r} is ambiguous between {meanings}. Spell the {kind} exactly.")
        return found[0]

    def _strides(self, node: int) -> dict[int, int]:
        """For each parent, then the node itself."""
        structure = self.structure
        steps = structure.arc_stride[structure.node_arcs[node] : structure.node_arcs[node + 1]].tolist()
        return dict(zip((*structure.parents[node], node), (*steps, 1), strict=True))

    def _checked_parent(self, node: int, other: int) -> int:
        structure = self.structure
        if other not in structure.parents[node]:
            child, name = structure.nodes[node], structure.names[other]
            valid = f"Its parents are {listing(child.parents)}." if child.parents else "It has no parents."
            turned = " The arc runs the other way." if node in structure.parents[other] else ""
            raise InputError(
                f"{name!r} is not a parent of {child.name!r}. {valid}{turned} "
                "To speak of any other node, compare probabilities: `P(A=a | B=high) >= P(A=a | B=low)`."
            )
        return other
