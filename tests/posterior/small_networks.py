"""Random small networks with cases and true lines, for the laws of `pooled`.

BNPARAM_LAW_SEEDS=10 runs each law on ten times as many.
"""

import os
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from bnparam_cli import fit
from bnparam_cli.model.cases import sample
from tests.support import random_network

MAGNITUDES = 1e-6, 1e-4, 1e-2, 0.3, 0.99, 1 - 1e-5


def seeds(how_many):
    return pytest.mark.parametrize("seed", range(how_many * int(os.environ.get("BNPARAM_LAW_SEEDS", "1"))))


def magnitude(seed):
    return MAGNITUDES[seed % len(MAGNITUDES)]


def around(value, factor):
    """The probabilities whose odds are `factor` times lower and higher."""
    return tuple(value * each / (1 - value + value * each) for each in (1 / factor, factor))


def width(answer):
    return answer.upper - answer.lower


class Probability(NamedTuple):
    node: int
    state: int
    given: tuple = ()  # of (node, state)

    def __str__(self):
        given = ", ".join(f"N{node}=s{state}" for node, state in self.given)
        return f"P(N{self.node}=s{self.state}{' | ' if given else ''}{given})"


class World:
    """A true network of 1 to 4 nodes with 2 to 4 states each."""

    def __init__(self, seed, needs_arc=False):
        self.rng = np.random.default_rng(seed)
        while True:
            self.truth = random_network(self.rng, self.rng.integers(1, 5), concentration=1.5)
            self.structure = self.truth.structure
            self.children = [at for at, each in enumerate(self.structure.nodes) if each.parents]
            if self.children or not needs_arc:
                break
        self.nodes = {
            each.name: {"states": list(each.states), "parents": list(each.parents)}
            for each in self.structure.nodes
        }
        self.orders = [f"order {each.name}: {' < '.join(each.states)}" for each in self.structure.nodes]

    def fit(self, cases=None, lines=(), **settings):
        return fit(self.nodes, cases, list(lines) or None, weight="w", **settings)

    def cases(self, size, blank=0):
        states = sample(self.truth, size, self.rng).states
        frame = pd.DataFrame({name: [f"s{s}" for s in states[at]] for at, name in enumerate(self.nodes)})
        return frame.mask(self.rng.random(frame.shape) < blank).assign(w=1.0)

    def expected_cases(self, size):
        """Each combination of states, weighted by how often it is expected in `size` cases."""
        combinations = pd.MultiIndex.from_product(each["states"] for each in self.nodes.values())
        frame = combinations.to_frame(index=False, name=list(self.nodes))
        return frame.assign(w=size * self.joint(self.truth.probabilities).ravel())

    def _any_states(self, nodes):
        return tuple((int(at), int(self.rng.integers(self.structure.n_states[at]))) for at in nodes)

    def entry(self, node=None):
        node = self.rng.integers(self.structure.n_nodes) if node is None else node
        return Probability(*self._any_states([node])[0], self._any_states(self.structure.parents[node]))

    def query(self):
        """An overall rate, or a parent given its child: no table holds either."""
        child = self.rng.choice(self.children)
        if self.rng.random() < 0.5:
            return Probability(*self._any_states([child])[0])
        event, finding = self._any_states([self.rng.choice(self.structure.parents[child]), child])
        return Probability(*event, (finding,))

    def cell(self, entry):
        row = 0
        for parent, state in entry.given:
            row = row * self.structure.n_states[parent] + state
        return self._table(np.arange(self.structure.n_cells), entry.node).reshape(
            -1, self.structure.n_states[entry.node]
        )[row, entry.state]

    def _family(self, node):
        return [*map(int, self.structure.parents[node]), int(node)]

    def _table(self, tables, node):
        shape = self.structure.n_states[self._family(node)]
        return tables[..., self.structure.cells(node)].reshape(*tables.shape[:-1], *shape)

    def joint(self, tables):
        nodes, operands = range(self.structure.n_nodes), []
        for node in nodes:
            operands += [self._table(tables.astype(float), node), [..., *self._family(node)]]
        return np.einsum(*operands, [..., *nodes])

    def value(self, probability, tables):
        """In one network or in each draw, by enumeration, so that the product's inference is not trusted."""
        if [node for node, _ in probability.given] == self._family(probability.node)[:-1]:
            return tables[..., self.cell(probability)].astype(float)
        joint, n_nodes = self.joint(tables), self.structure.n_nodes

        def chance(*findings):
            index = (dict(findings).get(node, slice(None)) for node in range(n_nodes))
            return joint[(..., *index)].reshape(*tables.shape[:-1], -1).sum(axis=-1)

        return chance(probability[:2], *probability.given) / chance(*probability.given)

    def true_ranges(self, how_many):
        """{probability: (low, high)} on entries, and on one query if there is an arc."""
        named = [self.entry() for _ in range(how_many)]
        if self.children:
            named[0] = self.query()
        return {
            each: around(self.value(each, self.truth.probabilities), self.rng.choice([1.2, 2, 4]))
            for each in named
        }

    def arc(self):
        child = int(self.rng.choice(self.children))
        return child, int(self.rng.choice(self.structure.parents[child]))

    def _tails(self, tables, child):
        return self._table(tables, child)[..., ::-1].cumsum(axis=-1)

    def make_increasing(self, child, parent):
        tails = np.sort(self._tails(self.truth.probabilities, child), axis=self._family(child).index(parent))
        table = np.diff(tails, axis=-1, prepend=0)[..., ::-1]
        tables = self.truth.probabilities.copy()
        tables[self.structure.cells(child)] = table.ravel()
        self.truth = type(self.truth)(self.structure, tables)

    def worst_decrease(self, tables, child, parent):
        family = self._family(child)
        return -np.diff(self._tails(tables, child), axis=family.index(parent) - len(family)).min()


def range_line(probability, low, high):
    return f"{low:.12g} <= {probability} <= {high:.12g}"


def range_lines(ranges):
    return [range_line(each, *ends) for each, ends in ranges.items()]
