"""Influences: their beliefs, and draws that are monotone without being steep."""

import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from bnparam_cli.formats.statements import parse_statements
from bnparam_cli.model.network import Structure
from bnparam_cli.model.problem import Problem
from tests.support import fitted, node

LADDER = Structure([node("B", 2, "A"), node("A", 4)])
GRID = Structure([node("C", 3, "A", "B"), node("A", 3), node("B", 2)])


def pooled(structure, table, *lines):
    orders = [f"order {each.name}: {' < '.join(each.states)}" for each in structure.nodes]
    knowledge = parse_statements("\n".join([*orders, *lines]), structure)
    counts = np.pad(np.ravel(table).astype(float), (0, structure.n_cells - np.size(table)))
    problem = Problem(structure.with_orders(knowledge.orders), counts, knowledge.constraints)
    return fitted("pooled", problem), knowledge.constraints


def rows(*shares, cases=100):
    return [[cases * (1 - share), cases * share] for share in shares]


@pytest.mark.parametrize(
    "line",
    [
        "B increases with A",
        "P(B=s1 | A=s0) <= P(B=s1 | A=s1)",
        "P(B=s1 | A=s0) = 0.4",
        "P(B=s1 | A=*) >= 0.3",
    ],
)
def test_belief_starts_at_the_confidence_and_follows_the_cases(line):
    def belief(table):
        return pooled(LADDER, table, f"{line} with confidence 0.7")[0].beliefs[0]

    assert belief([]) == pytest.approx(0.7, abs=0.12)
    assert belief(rows(0.4, 0.6, 0.75, 0.9)) > 0.8
    assert belief(rows(0.8, 0.4, 0.3, 0.1)) < 0.02


def test_one_reversed_pair_of_well_known_rows_refutes_a_rising_trend():
    assert pooled(LADDER, rows(0.1, 0.6, 0.4, 0.9, cases=1000), "B increases with A")[0].beliefs[0] < 0.05


def test_many_cases_against_a_binding_influence_give_their_isotonic_regression():
    shares = 0.1, 0.6, 0.4, 0.9
    estimate, _ = pooled(LADDER, rows(*shares, cases=1e5), "B increases with A with confidence 1")
    assert estimate.probabilities[1:8:2] == pytest.approx(isotonic_regression(shares).x, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_every_draw_keeps_binding_influences_ranges_and_zeros_together(seed):
    lines = (
        "C increases with A",
        "C decreases with B",
        "0.3 <= P(C=s2 | A=s1, B=s0) <= 0.4",
        "P(C=s2 | A=s0, B=s0) = 0",
    )
    table = np.random.default_rng(seed).poisson(1, 18)
    estimate, constraints = pooled(GRID, table, *(f"{line} with confidence 1" for line in lines))
    assert constraints.max_violation(estimate.probabilities) < 1e-7
    assert (estimate.draws @ constraints.matrix.T - constraints.bounds).max() < 1e-6
    assert GRID.row_sums(estimate.draws) == pytest.approx(1, abs=1e-6)


def test_plain_lines_that_are_unlikely_only_together_stay_believed_without_cases():
    chain = [f"P(A=s{state}) >= P(A=s{state + 1})" for state in range(7)]
    narrow = "P(B=s0) >= 0.3", "P(B=s0) <= 0.301"
    estimate, _ = pooled(Structure([node("A", 8), node("B", 2)]), [], *chain, *narrow)
    assert estimate.beliefs.min() > 0.8


def test_uncertain_statements_may_contradict_each_other_and_binding_ones():
    ranges = [
        f"{low} <= P(A=s0) <= {high} with confidence 0.9" for low, high in ((0.1, 0.3), (0.5, 0.7), (0.9, 1))
    ]
    estimate, _ = pooled(Structure([node("A", 2)]), [12, 8], *ranges, "P(A=s0) <= 0.8 with confidence 1")
    assert estimate.beliefs[0] < 0.1 and estimate.beliefs[1] > 0.8
    assert list(estimate.beliefs[2:]) == [0, 1]


@pytest.mark.parametrize("step", [1, -1])
def test_the_cases_decide_between_experts_with_opposite_influences_in_either_order(step):
    lines = ["expert Ann\nB increases with A", "expert Bo\nB decreases with A"][::step]
    rises, falls = pooled(LADDER, rows(0.1, 0.3, 0.6, 0.9, cases=30), *lines)[0].beliefs[::step]
    assert rises > 0.95 and falls < 0.05
