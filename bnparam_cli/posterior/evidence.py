"""What the cases say of each statement: the odds that it holds given them, over its odds before them."""

import numpy as np
from scipy.special import logit

from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.problem import Problem
from bnparam_cli.posterior.beliefs import beliefs_of
from bnparam_cli.posterior.confidence import without_cases
from bnparam_cli.posterior.prior.constants import Prior
from bnparam_cli.posterior.prior.gates import expand_gates
from bnparam_cli.posterior.sampler.convergence import draws_a_chain, warm_up
from bnparam_cli.posterior.sampler.setup import set_up
from bnparam_cli.posterior.statements.factors import NOBODY
from bnparam_cli.posterior.statements.readings import HOLDS, NEAR


def log_bayes_factors(problem: Problem, prior: Prior, draws: int, rng: np.random.Generator) -> Floats:
    """(statements,). One with several conditions has the least of theirs, and a gate has NaN."""
    statements = problem.constraints.statements
    factors = np.array([0.0 if each.gate is None else np.nan for each in statements])
    problem = expand_gates(problem)[0]
    before = without_cases(problem)
    if not statements or (problem.cases is None and np.array_equal(problem.counts, before.counts)):
        return factors
    after_odds, before_odds = (_log_odds(each, prior, draws, rng) for each in (problem, before))
    return factors + [
        min(after - earlier, default=0.0) for after, earlier in zip(after_odds, before_odds, strict=True)
    ]


def _log_odds(problem: Problem, prior: Prior, draws: int, rng: np.random.Generator) -> list[Floats]:
    """Of each statement's conditions, under the posterior in which no statement has a factor."""
    chains, terms, _ = set_up(problem, prior, rng, only_observes=True)
    warm_up(chains, draws)
    sample = chains.sample(draws_a_chain(chains, draws), chains.single_visits, widens_all=True)
    # Few draws fall in a narrow range, so there a reading with some slack stands in for the value.
    judged, half_a_draw = chains.density.factors.judged, 0.5 / len(sample.draws)
    chances = judged * sample.readings[:, HOLDS] + (1 - judged) * sample.readings[:, NEAR]
    beliefs = beliefs_of(terms, sample)
    found = (
        chances[own] if terms.influence_of[at] == NOBODY else beliefs[[at]]
        for at, own in enumerate(terms.own)
    )
    return [logit((each + half_a_draw) / (1 + 2 * half_a_draw)) for each in found]
