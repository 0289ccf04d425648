"""The families in which rows share parameters, against importance sampling from their written-down priors."""

import numpy as np
import pytest
from scipy.special import betaln, expit, logit, logsumexp

from bnparam_cli.model.constraints import Constraints
from bnparam_cli.model.network import Structure
from bnparam_cli.posterior import selection
from bnparam_cli.posterior.families import Table
from bnparam_cli.posterior.prior import Knowns
from bnparam_cli.posterior.rows import log_rising
from bnparam_cli.posterior.rowwise.prior import fitted_weights
from tests.support import node

STRUCTURE = Structure([node("Y", 2, "A", "B"), node("A", 3), node("B", 2)])
COUNTS = np.array([[5, 0], [3, 1], [0, 0], [2, 2], [1, 2], [0, 4]], float)
FLAT, SIZE = np.append(COUNTS, np.zeros(5)), 400_000


def ordinal(rng):
    shape = rng.choice([2.5, 0.6], SIZE)
    effects = abs(rng.standard_normal((2, SIZE))) * 1.9 / np.sqrt(rng.chisquare(2, SIZE) / 2)
    first = np.array([np.zeros(SIZE), expit(rng.normal(0, 0.8 * 2**0.5, SIZE)), np.ones(SIZE)]) - 0.5
    shifts = effects[0] * first[:, None] + effects[1] * np.array([[-0.5], [0.5]])
    return expit(logit(rng.beta(shape, shape)) + shifts).reshape(6, SIZE)


def gate(rng):
    first, second = (np.vstack([np.ones(SIZE), rng.random((causes, SIZE))]) for causes in (2, 1))
    return 1 - (rng.beta(2, 0.4, SIZE) * first[:, None] * second).reshape(6, SIZE)


@pytest.mark.parametrize(("family", "prior"), [("ordinal", ordinal), ("noisy-max", gate)])
def test_draws_and_evidence_match_the_prior(family, prior):
    rng, (no, yes) = np.random.default_rng(0), COUNTS.T[..., None]
    mean = prior(rng).clip(1e-9, 1 - 1e-9)
    strength = rng.lognormal(4, 1.4, SIZE) / (2 * mean * (1 - mean))
    a, b = strength * mean, strength * (1 - mean)
    logs = (betaln(a + yes, b + no) - betaln(a, b)).sum(axis=0)

    table = Table(STRUCTURE, 0, FLAT, np.ones(2, np.int64))
    alpha = table.atoms(table.fit(family), 20_000, rng).reshape(-1, 6, 2)
    exact = np.average((a + yes) / (strength + yes + no), axis=1, weights=np.exp(logs))
    assert (alpha[..., 1] / alpha.sum(axis=2)).mean(axis=0) == pytest.approx(exact, abs=0.01)
    assert table.fit(family).log_evidence == pytest.approx(logsumexp(logs) - np.log(SIZE), abs=1)


def test_swapping_two_features_of_the_selection_is_caught():
    knowns = Knowns(
        STRUCTURE, FLAT, Constraints.none(len(FLAT)), np.zeros(2, np.int64), np.ones(len(FLAT), bool)
    )
    first, second, *rest = selection.candidates(knowns).features
    assert len(fitted_weights(selection.WEIGHTS, (first, second, *rest))["in"]) == len(rest) + 2
    with pytest.raises(RuntimeError, match="other features"):
        fitted_weights(selection.WEIGHTS, (second, first, *rest))


@pytest.mark.parametrize("start", [0.3, 40.0, 1e6, 1e8, 1e18])
@pytest.mark.parametrize("count", [0, 3, 50])
def test_a_rising_factorial_keeps_its_precision_from_a_vast_start(start, count):
    assert log_rising(start, count) == pytest.approx(np.log(start + np.arange(count)).sum(), abs=1e-7)
