"""The laws of `pooled` on how two fits may differ, over random small networks, with the shipped defaults."""

import re

import numpy as np

from bnparam_cli import fit
from tests.posterior.small_networks import World, around, magnitude, range_line, range_lines, seeds, width


def ordinary_problem(seed):
    world = World(seed)
    return world, world.cases(world.rng.choice([5, 40]), blank=0.2 * (seed % 2)), world.true_ranges(3)


def answers(result, rename=str):
    """Each entry and its interval, in an order that the network's form does not change."""
    frame = result.to_frame()
    frame.index = [
        (rename(node), rename(state), *sorted(rename(given).split(", ")))
        for node, state, given in zip(frame.node, frame.state, frame.given, strict=True)
    ]
    return frame[["probability", "lower", "upper"]].sort_index()


def assert_same_answers(*tables):
    """As near as two seeds must be: within an eighth of the interval."""
    assert all(each.index.equals(tables[0].index) for each in tables)
    widths = np.mean([width(each) for each in tables], axis=0)
    moved = np.ptp([each.probability for each in tables], axis=0) / widths
    assert moved.max() < 1 / 8, tables[0].index[moved.argmax()]


# 6. Answers are smooth.


@seeds(4)
def test_neither_seeds_nor_draws_move_an_answer(seed):
    world, cases, ranges = ordinary_problem(600 + seed)
    settings = [{"seed": each} for each in range(4)] + [{"options": {"draws": 6400}}]
    assert_same_answers(*(answers(world.fit(cases, range_lines(ranges), **each)) for each in settings))


@seeds(6)
def test_seeds_do_not_pick_between_experts_who_disagree(seed):
    world = World(620 + seed)
    named, value = world.entry(), magnitude(seed)
    lines = ["expert Ann", range_line(named, *around(value, 1.5))]
    lines += ["expert Bo", range_line(named, *around(around(value, 20)[int(value < 0.5)], 1.5))]
    found = [world.fit(lines=lines, seed=each).query(str(named)) for each in range(4)]
    assert np.ptp([each.probability for each in found]) < np.mean([width(each) for each in found]) / 8, lines


@seeds(2)
def test_a_line_gives_way_to_cases_by_degrees(seed):
    world = World(640 + seed)
    named = world.entry(0)
    truth = world.value(named, world.truth.probabilities)
    line = range_line(named, *around(around(truth, 12)[int(truth < 0.5)], 1.5))
    fits = [world.fit(world.expected_cases(size), [line]) for size in np.geomspace(2, 200, 16)]
    beliefs = np.array([each.estimate.beliefs[0] for each in fits])
    path = np.array([each.query(str(named)).probability for each in fits])
    assert beliefs[0] > 0.5 > beliefs[-1] and np.diff(beliefs).max() < 0.05
    assert abs(np.diff(path)).max() < 0.4 * np.ptp(path)


# 7. Form does not matter.


@seeds(4)
def test_the_order_of_lines_cases_and_nodes_does_not_matter(seed):
    world, cases, ranges = ordinary_problem(700 + seed)
    lines = range_lines(ranges)
    nodes = {name: each | {"parents": each["parents"][::-1]} for name, each in reversed(world.nodes.items())}
    turned = fit(nodes, cases.iloc[::-1, ::-1], lines[::-1], weight="w")
    assert_same_answers(answers(world.fit(cases, lines)), answers(turned))


@seeds(6)
def test_repeating_a_line_or_nearly_does_not_matter(seed):
    world = World(720 + seed)
    named = world.query() if world.children and seed % 4 == 3 else world.entry()
    cases, value = world.cases(10), magnitude(seed)
    lines = [range_line(named, *around(value, factor)) for factor in (2, 2, 2.01, 1.99)]
    assert_same_answers(answers(world.fit(cases, lines[:1])), answers(world.fit(cases, lines)))


@seeds(6)
def test_reversing_lists_of_states_does_not_matter(seed):
    world, cases, ranges = ordinary_problem(740 + seed)
    lines = [*world.orders[: seed % 3], *range_lines(ranges)]
    turned = world.rng.permutation(list(world.nodes))[: world.rng.integers(len(world.nodes)) + 1]
    nodes = world.nodes | {
        name: world.nodes[name] | {"states": world.nodes[name]["states"][::-1]} for name in turned
    }
    assert_same_answers(answers(world.fit(cases, lines)), answers(fit(nodes, cases, lines, weight="w")))


@seeds(3)
def test_the_spelling_of_names_does_not_matter(seed):
    world, cases, ranges = ordinary_problem(760 + seed)
    # Words that suggest an order, and that neither sort nor rise as the old names did.
    words = {"s0": "yes", "s1": "no", "s2": "high", "s3": "low", "N0": "Z", "N1": "B", "N2": "Y", "N3": "A"}

    def spelt(text):
        return re.sub(r"[sN]\d", lambda match: words[match[0]], text)

    nodes = {
        spelt(name): {part: list(map(spelt, names)) for part, names in each.items()}
        for name, each in world.nodes.items()
    }
    lines = range_lines(ranges)
    respelt = fit(nodes, cases.rename(columns=spelt).replace(words), list(map(spelt, lines)), weight="w")
    assert_same_answers(answers(world.fit(cases, lines), spelt), answers(respelt))


# 8. Nothing becomes certain by being saved or borrowed.


@seeds(3)
def test_continuing_with_nothing_new_changes_nothing(seed, tmp_path):
    world, cases, ranges = ordinary_problem(800 + seed)
    first = world.fit(cases, range_lines(ranges))
    first.save(tmp_path / "first.bnparam")
    again = fit(tmp_path / "first.bnparam", seed=5)
    assert answers(again).equals(answers(first))
    assert np.array_equal(again.estimate.beliefs, first.estimate.beliefs)


@seeds(6)
def test_two_batches_are_not_much_surer_than_one_fit_on_both(seed, tmp_path):
    world = World(820 + seed, needs_arc=True)
    cases, lines = world.cases(200, blank=(0, 0.3, 0.6)[seed % 3]), range_lines(world.true_ranges(2))
    world.fit(cases[:170], lines).save(tmp_path / "first.bnparam")
    continued = fit(tmp_path / "first.bnparam", cases[170:], weight="w")
    ratios = width(continued.estimate) / width(world.fit(cases, lines).estimate)
    assert ratios.min() > 0.6 and np.median(ratios) > 0.75


@seeds(4)
def test_the_worth_of_borrowed_cases_is_an_unknown(seed):
    world = World(840 + seed)
    loan = world.expected_cases(1e5)
    # A few cases cannot show that the lender is just like us.
    few = world.cases(5)
    borrowed, added = world.fit(few, borrow=loan), world.fit([few, loan])
    assert np.median(borrowed.draws.std(axis=0) / added.draws.std(axis=0)) > 5
    # Many can show that it is not.
    unlike = loan.assign(w=world.rng.dirichlet(np.ones(len(loan))) * 3000)
    alone, beside = world.fit(unlike).estimate, world.fit(unlike, borrow=loan).estimate
    assert np.all(abs(beside.probabilities - alone.probabilities) < width(alone))
