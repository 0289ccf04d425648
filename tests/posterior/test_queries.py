"""Statements on any probability, and declared gates, against importance sampling from the same prior."""

import numpy as np
import pytest

from bnparam_cli.estimators.pooled import summarised
from bnparam_cli.fitting.learn import pose
from bnparam_cli.model.cases import MISSING, count, sample
from bnparam_cli.model.comparisons import Comparison, Form, Guess, Query
from bnparam_cli.model.constraints import Statement
from bnparam_cli.model.network import Network, Node, Structure
from bnparam_cli.numerics.queries import comparison_excess, query_values, satisfy
from bnparam_cli.numerics.region import Contradiction
from bnparam_cli.posterior.prior.gates import gate_parameters
from bnparam_cli.posterior.summaries import mean
from tests.posterior.priors import dirichlet_rule
from tests.support import between, node, stated

STRUCTURE = Structure([node("A", 2), node("B", 2), node("C", 2, "A", "B"), node("D", 2, "C")])
RATE, DIAGNOSIS = Query((2, 1)), Query((2, 1), ((3, 1),))
GIVEN = [Query((2, 1), ((0, state),)) for state in (0, 1)]
SIZE = 600_000


def joint(tables):
    a, b, c, d = np.split(tables, [2, 4, 12], axis=-1)
    return np.einsum("na,nb,nabc,ncd->nabcd", a, b, c.reshape(-1, 2, 2, 2), d.reshape(-1, 2, 2))


def brute_force(tables, query):
    def total(events):
        return (
            joint(tables)[(slice(None), *(dict(events).get(axis, slice(None)) for axis in range(4)))]
            .reshape(len(tables), -1)
            .sum(axis=1)
        )

    return total([query.event, *query.given]) / total(query.given)


def of(probability, coefficient=1, constant=0):
    return Form(((coefficient, probability),), constant)


def within(lower, query, upper, **details):
    return Statement(comparisons=(Comparison(((of(query),),), lower, upper),), **details)


def fitted(structure, cases, *statements):
    problem = pose(structure, cases, stated(structure, *statements))
    return summarised(problem, dirichlet_rule(1), 20_000, np.random.default_rng(0), mean)[0]


@pytest.fixture(scope="module")
def setting():
    rng = np.random.default_rng(0)
    cases = sample(Network(STRUCTURE, STRUCTURE.normalise(rng.exponential(size=16) + 0.3)), 6, rng)
    before, after = (
        STRUCTURE.normalise(rng.gamma(1 + counts, size=(SIZE, 16))) for counts in (0, count(STRUCTURE, cases))
    )
    return cases, before, after


DOUBLES = Comparison(((of(GIVEN[1]),), (of(GIVEN[0], -2),)), 0, np.inf)
ODDS = Comparison(((of(GIVEN[1]), of(GIVEN[0], -1, 1)), (of(GIVEN[0], -3), of(GIVEN[1], -1, 1))), 0, np.inf)
KINDS = {
    "rate": (within(0.1, RATE, 0.25), lambda p: abs(p(RATE) - 0.175) <= 0.075),
    "diagnosis": (within(0.6, DIAGNOSIS, 0.8), lambda p: abs(p(DIAGNOSIS) - 0.7) <= 0.1),
    "ratio": (Statement(comparisons=(DOUBLES,)), lambda p: p(GIVEN[1]) >= 2 * p(GIVEN[0])),
    "odds": (Statement(comparisons=(ODDS,)), lambda p: 1 / p(GIVEN[0]) - 1 >= 3 * (1 / p(GIVEN[1]) - 1)),
}


@pytest.mark.parametrize("confidence", [1, 0.8])
@pytest.mark.parametrize("kind", KINDS)
def test_a_comparison_matches_rejection_sampling(setting, kind, confidence):
    (cases, before, after), (statement, holds) = setting, KINDS[kind]
    chance, held = (
        holds(lambda query: brute_force(before, query)).mean(),
        holds(lambda query: brute_force(after, query)),
    )
    weight = np.where(held, confidence / chance, (1 - confidence) / (1 - chance))
    found = fitted(STRUCTURE, cases, Statement(comparisons=statement.comparisons, confidence=confidence))
    assert found.beliefs[0] == pytest.approx(np.average(held, weights=weight), abs=0.04)
    assert found.draws.mean(axis=0) == pytest.approx(np.average(after, axis=0, weights=weight), abs=0.015)
    assert comparison_excess(STRUCTURE, [statement], found.probabilities) < 1e-7 or found.beliefs[0] < 0.5


@pytest.mark.parametrize("probability", [DIAGNOSIS, 5])
def test_a_guess_counts_as_its_cases(setting, probability):
    cases, _, after = setting
    value = after[:, 5] if probability == 5 else brute_force(after, probability)
    found = fitted(STRUCTURE, cases, Statement(guesses=(Guess(probability, 0.2, 30),)))
    assert found.probabilities == pytest.approx(
        np.average(after, axis=0, weights=value**6 * (1 - value) ** 24), abs=0.015
    )


def test_queries_match_brute_force_and_an_impossible_condition_has_no_value(setting):
    table, queries = (
        setting[1][0].copy(),
        [RATE, DIAGNOSIS, *GIVEN, Query((0, 0), ((3, 0), (1, 1))), Query((1, 1))],
    )
    assert query_values(STRUCTURE, queries, table) == pytest.approx(
        [brute_force(table[None], each)[0] for each in queries]
    )
    table[:2] = 1, 0
    assert np.isnan(query_values(STRUCTURE, GIVEN, table)).tolist() == [False, True]


def test_a_search_meets_a_rare_rate_and_finds_a_contradiction():
    statements = within(1e-5, RATE, 1e-5), within(0.7, DIAGNOSIS, 0.8)
    table = satisfy(STRUCTURE, stated(STRUCTURE, *statements), STRUCTURE.uniform())
    assert brute_force(table[None], RATE) == pytest.approx(1e-5, rel=1e-4)
    assert 0.7 - 1e-9 <= brute_force(table[None], DIAGNOSIS)[0] <= 0.8
    below = [within(0, query, 0.2) for query in GIVEN]
    with pytest.raises(Contradiction):
        satisfy(STRUCTURE, stated(STRUCTURE, within(0.3, RATE, 1), *below), STRUCTURE.uniform())


@pytest.mark.parametrize("blank", [0, 0.3])
def test_a_gate_under_a_statement_matches_importance_sampling(blank):
    """The gate's lowest state is listed last."""
    nodes, rng = list(STRUCTURE.nodes), np.random.default_rng(1)
    structure = Structure([*nodes[:2], Node("C", ("on", "off"), ("A", "B"), ("off", "on")), nodes[3]])
    tables, (leak, first, second) = (
        structure.normalise(rng.exponential(size=(SIZE, 16))),
        rng.beta([0.4, 1, 1], [2, 1, 1], (SIZE, 3)).T,
    )
    off = (1 - leak) * np.array([1 + 0 * first, 1 - second, 1 - first, (1 - first) * (1 - second)])
    tables[:, 4:12:2], tables[:, 5:12:2] = 1 - off.T, off.T
    cases = sample(Network(structure, tables[0]), 7, rng)
    cases.states[rng.random(cases.states.shape) < blank] = MISSING
    weight, whole = (abs(tables[:, 8] - 0.45) <= 0.25) * 1.0, joint(tables)
    for case in cases.states.T:
        weight *= (
            whole[(slice(None), *(slice(None) if state < 0 else state for state in case))]
            .reshape(SIZE, -1)
            .sum(axis=1)
        )

    found = fitted(structure, cases, Statement(gate=2), between(0.2, {8: 1}, 0.7, confidence=1))
    assert found.draws.mean(axis=0) == pytest.approx(np.average(tables, axis=0, weights=weight), abs=0.015)
    leaks, effects = gate_parameters(structure, 2, found.probabilities)
    ours = [leaks[0], effects[0][1, 0], effects[1][1, 0]]
    assert ours == pytest.approx(np.average([leak, first, second], axis=1, weights=weight), abs=0.015)
    assert found.probabilities[11] == pytest.approx(np.prod(1 - np.array(ours)), abs=1e-8)


def test_experts_may_disagree_and_the_cases_side_with_one():
    cases = sample(Network(STRUCTURE, STRUCTURE.uniform()), 200, np.random.default_rng(0))
    lines = [
        between(low, {cell: 1}, low + 0.3, expert=name)
        for name, low in (("Anna", 0.35), ("Bo", 0.7))
        for cell in (0, 2, 12)
    ]
    found = fitted(STRUCTURE, cases, *lines)
    assert found.beliefs == pytest.approx([1, 1, 1, 0, 0, 0], abs=0.03)
    assert found.diagnostics["error_rates"] == pytest.approx({"Anna": 1 / 23, "Bo": 4 / 23}, abs=0.01)


def test_a_plain_rate_on_a_gate_starts_out_believed():
    found = fitted(
        STRUCTURE,
        sample(Network(STRUCTURE, STRUCTURE.uniform()), 0, np.random.default_rng(0)),
        Statement(gate=2),
        within(0, RATE, 0.15),
    )
    assert found.beliefs[1] == pytest.approx(0.95, abs=0.03)
