"""pgmpy models in and out. Everything is matched by name, and every order is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bnparam_cli.formats.networks.definitions import Definition, assemble
from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.errors import InputError
from bnparam_cli.model.network import Network, Node


def from_pgmpy(model: Any, state_names: Mapping[Any, Sequence[Any]] | None = None) -> Network:
    """The network of a pgmpy model. States come from `state_names`, or its tables, or else the cases.

    The arcs give the parents, so a table from before an arc was added or removed counts as absent.
    """
    if not hasattr(model, "predecessors"):
        raise InputError(
            "a network is a path, a bundled name, a dict of nodes, a list of arcs or a pgmpy model, "
            f"not a {type(model).__name__}."
        )
    cpds = {cpd.variable: cpd for cpd in getattr(model, "cpds", ()) if hasattr(cpd, "state_names")}
    states = {name: list(own) for cpd in cpds.values() for name, own in cpd.state_names.items()}
    states |= {name: list(cpd.state_names[name]) for name, cpd in cpds.items()}
    states |= {name: list(own) for name, own in (state_names or {}).items()}
    definitions = []
    for name in model.nodes:
        parents, table = list(model.predecessors(name)), None
        if name in cpds and set(cpds[name].variables[1:]) == set(parents):
            parents, table = cpds[name].variables[1:], _table(cpds[name], states)
        given = tuple(map(str, parents))
        if name in states:
            own = tuple(states[name])
            node = Node(str(name), tuple(map(str, own)), given, typed_name=name, typed_states=own)
        else:
            node = replace(Node.open(str(name), given), typed_name=name)
        definitions.append(Definition(node, table=table))
    return assemble(definitions)


def to_pgmpy(network: Network) -> Any:
    """A DiscreteBayesianNetwork with the same nodes, states and numbers."""
    from pgmpy.models import DiscreteBayesianNetwork

    cpds, model = tabular_cpds(network), DiscreteBayesianNetwork()
    model.add_nodes_from(cpd.variable for cpd in cpds)
    model.add_edges_from([(parent, cpd.variable) for cpd in cpds for parent in cpd.variables[1:]])
    model.add_cpds(*cpds)
    return model


def tabular_cpds(network: Network) -> list[Any]:
    """Names and states that came from Python have their own types again."""
    from pgmpy.factors.discrete import TabularCPD

    structure = network.structure
    names = [node.name if node.typed_name is None else node.typed_name for node in structure.nodes]
    states = [node.typed_states or node.states for node in structure.nodes]
    return [
        TabularCPD(
            names[node],
            len(states[node]),
            structure.table(network.probabilities, node).T.copy(),
            evidence=[names[parent] for parent in parents] or None,
            evidence_card=list(structure.shapes[node][:-1]) or None,
            state_names={names[member]: list(states[member]) for member in (node, *parents)},
        )
        for node, parents in enumerate(structure.parents)
    ]


def _table(cpd: Any, states: Mapping[Any, list[Any]]) -> Floats | None:
    """A table's numbers in the order of `states`, or None where it has other states."""
    values = np.asarray(cpd.values, np.float64)
    for axis, member in enumerate(cpd.variables):
        if list(cpd.state_names[member]) == states[member]:
            continue
        listed = {state: position for position, state in enumerate(cpd.state_names[member])}
        if set(listed) != set(states[member]):
            return None
        values = values.take([listed[state] for state in states[member]], axis)
    return values.reshape(len(values), -1).T.ravel()
