"""Small inputs on which an estimator easily gives a confident wrong answer, each with its right one."""

import re
import time
import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bnparam_cli import fit
from bnparam_cli.fitting.inputs import load_model
from bnparam_cli.formats.networks import read_network
from bnparam_cli.model.errors import InputError

ONE = {"A": "no < yes"}
PAIR = {"X": "no < yes", "Y": {"states": "no < yes", "parents": ["X"]}}
TWO_CAUSES = {"A": "no < yes", "C": "no < yes", "Y": {"states": "no < yes", "parents": ["A", "C"]}}
every_seed = pytest.mark.parametrize("seed", range(1, 5))


def pair_cases(*weights):
    return pd.DataFrame({"X": ["no", "no", "yes", "yes"], "Y": ["no", "yes"] * 2, "w": weights})


@pytest.mark.parametrize(
    ("line", "low", "high"),
    [
        ("P(A=yes) <= 1e-4", 0, 1e-4),
        ("P(A=yes) ~ 0.01 within 0.005", 0.005, 0.015),
        ("P(A=yes) ~ 0.001 as 30 cases", 0.0009, 0.0011),
    ],
)
@every_seed
def test_a_rare_range_comes_back(line, low, high, seed):
    result = fit(ONE, None, [line], seed=seed)
    assert low <= result.query("P(A=yes)").probability <= high
    assert low <= result.network.probabilities[1] <= high


@pytest.mark.parametrize("confidence", ["", " with confidence 1"])
def test_a_rare_cause_given_its_effect_comes_back(confidence):
    """In some draws the effect itself is too rare for single precision."""
    result = fit(PAIR, None, [f"P(X=yes | Y=yes) <= 1e-3{confidence}"])
    assert result.query("P(X=yes | Y=yes)").probability <= 1e-3


@every_seed
def test_two_experts_who_disagree_are_both_allowed_for_and_named(seed):
    lines = ["expert Anna", "P(A=yes) ~ 0.2 within 0.05", "expert Ben", "P(A=yes) ~ 0.8 within 0.05"]
    result = fit(ONE, None, lines, seed=seed)
    answer = result.query("P(A=yes)")
    assert answer.probability == pytest.approx(0.5, abs=0.04) and answer.lower < 0.2 and answer.upper > 0.8
    assert "disagree" in result.summary()


@every_seed
def test_a_bound_written_three_times_counts_once(seed):
    cases = pd.DataFrame({"A": ["no", "yes"], "w": [12, 8]})
    lines = [f"P(A=yes) <= {bound}" for bound in (0.1, 0.101, 0.102)]
    once = fit(ONE, cases, lines[:1], weight="w", seed=0).query("P(A=yes)")
    thrice = fit(ONE, cases, lines, weight="w", seed=seed).query("P(A=yes)")
    assert thrice == pytest.approx(tuple(once), abs=(once.upper - once.lower) / 8)


def odd_machine(line):
    """49 machines fail at 1%, and the line is about the one with no cases."""
    machines = [f"m{at}" for at in range(50)]
    failures = np.random.default_rng(0).binomial(200, 0.01, 50)
    cases = pd.DataFrame(
        {
            "Machine": machines * 2,
            "Fail": np.repeat(["yes", "no"], 50),
            "w": [*failures, *(200 - failures)],
        }
    )
    network = {"Machine": machines, "Fail": {"states": "no < yes", "parents": ["Machine"]}}
    result = fit(network, cases[cases.Machine != "m25"], [line], weight="w")
    return result.query("P(Fail=yes | Machine=m25)")


def test_a_bound_on_an_odd_row_is_followed():
    assert odd_machine("P(Fail=yes | Machine=m25) >= 0.3").probability > 0.28


def test_a_guess_on_an_odd_row_is_as_sure_as_its_cases():
    answer = odd_machine("P(Fail=yes | Machine=m25) ~ 0.5 as 10 cases")
    assert answer == pytest.approx((0.5, *stats.beta(5, 5).ppf([0.05, 0.95])), abs=0.03)


@every_seed
def test_parts_that_never_failed_together_do_as_the_expert_says(seed):
    cases = pd.DataFrame(
        {"A": ["no", "yes", "no"], "C": ["no", "no", "yes"], "Y": "no", "w": [1e5, 300, 300]}
    )
    result = fit(TWO_CAUSES, cases, ["P(Y=yes | A=yes, C=yes) >= 0.9"], weight="w", seed=seed)
    assert result.query("P(Y=yes | A=yes, C=yes)").probability >= 0.9
    assert "cannot tell" in result.summary() and "contradicted" not in result.summary()


def test_a_stated_overall_rate_is_that_of_the_exported_tables(tmp_path):
    result = fit(TWO_CAUSES, None, ["P(Y=yes) ~ 0.001 as 10000 cases"])
    result.save(tmp_path / "out.bif")
    a, c, y = np.split(read_network(tmp_path / "out.bif").probabilities, [2, 4])
    assert result.query("P(Y=yes)").probability == pytest.approx(0.001, rel=0.1)
    assert np.outer(a, c).ravel() @ y[1::2] == pytest.approx(0.001, rel=0.1)


def test_a_table_of_guesses_comes_back_quickly():
    alarm = load_model("alarm").network
    at = alarm.structure.find("PRESS")
    press, table = alarm.structure.nodes[at], alarm.structure.table(alarm.probabilities, at)
    parents = {name: list(alarm.structure.nodes[alarm.structure.find(name)].states) for name in press.parents}
    conditions = product(*([f"{name}={state}" for state in states] for name, states in parents.items()))
    lines = [
        f"P(PRESS={state} | {', '.join(given)}) ~ {p:.2f} as 50 cases"
        for given, row in zip(conditions, table, strict=True)
        for state, p in zip(press.states[:-1], row, strict=False)
    ]
    network = parents | {"PRESS": {"states": list(press.states), "parents": list(parents)}}
    fit(network, None, lines[:3])  # so that compiling is not timed
    start = time.process_time()
    result = fit(network, None, lines)
    assert time.process_time() - start < 4  # of all cores together, with room for a slow machine
    assert result.network.probabilities[-table.size :] == pytest.approx(table.ravel(), abs=0.005)
    assert result.estimate.diagnostics["converged"]


def test_a_binding_rate_holds_in_every_draw_beside_an_influence():
    lines = ["P(X=yes | Y=yes) <= 0.3 with confidence 1", "Y increases with X with confidence 1"]
    result = fit(PAIR, pair_cases(5, 5, 9, 1), lines, weight="w")
    no, yes, _, given_no, _, given_yes = np.vstack([result.draws, result.network.probabilities]).T
    assert (yes * given_yes / (yes * given_yes + no * given_no)).max() <= 0.3 + 1e-6
    assert (given_no - given_yes).max() <= 1e-6
    assert result.query("P(X=yes | Y=yes)").upper <= 0.3 + 1e-6


def test_a_node_that_was_hidden_learns_from_later_cases(tmp_path):
    unseen = pd.DataFrame({"Y": ["no", "yes"], "w": [690, 310]})
    fit(PAIR, unseen, weight="w", hidden="X").save(tmp_path / "first.bnparam")
    continued = fit(tmp_path / "first.bnparam", pair_cases(63, 7, 6, 24), weight="w")
    assert continued.query("P(Y=yes | X=yes)") == pytest.approx((0.79, 0.68, 0.89), abs=0.04)


@every_seed
def test_a_large_loan_leaves_room_for_our_own_cases_and_is_owned_up_to(seed):
    loan = pair_cases(63_000, 7000, 6000, 24_000)
    result = fit(PAIR, pair_cases(18, 2, 5, 5), weight="w", borrow=loan, seed=seed)
    answer = result.query("P(Y=yes | X=yes)")
    assert answer.lower < 0.55 < answer.upper
    assert result.history.loans[0].weights[1] > 0.1 and "next to nothing" not in result.summary()


def test_22_parents_are_refused_quickly_with_the_limit():
    parents = {f"X{at}": ["s0", "s1"] for at in range(22)}
    network = parents | {"Y": {"states": ["s0", "s1"], "parents": list(parents)}}
    cases = pd.DataFrame(np.random.default_rng(0).choice(["s0", "s1"], (200, 23)), columns=list(network))
    start = time.process_time()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=re.escape("1,048,576")):
            fit(network, cases)
        assert tracemalloc.get_traced_memory()[1] < 2e9
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < 10
