"""The density of a problem: prior × likelihood of what was observed × one factor for each statement.

Influences have no factor. They give the prior its signs, and `posterior.py` makes the draws monotone.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bnparam_cli.model.arrays import Floats, Ints, Mask
from bnparam_cli.model.constraints import Constraints
from bnparam_cli.model.problem import Problem
from bnparam_cli.numerics.circuit import Circuit, complete
from bnparam_cli.posterior.calibration import calibrate
from bnparam_cli.posterior.chains import Chains
from bnparam_cli.posterior.conditions import Conditions
from bnparam_cli.posterior.experts import Experts
from bnparam_cli.posterior.hidden import Hidden
from bnparam_cli.posterior.kernel import Record
from bnparam_cli.posterior.penalties import penalised
from bnparam_cli.posterior.plan import Layout
from bnparam_cli.posterior.prior import Knowns, Prior, PriorRule
from bnparam_cli.posterior.sampling import CHAINS, Effort, sample
from bnparam_cli.posterior.starts import OVERWHELMING, Starts

_ROUGH_DRAWS = 40


class Sample(NamedTuple):
    record: Record  # of all chains, end to end
    prior: Prior
    diagnostics: dict[str, Any]


class Density:
    """The states of the problem's nodes must be in their canonical order.

    Lines that are taken `singly`, (statements,), are not assumed to hold together with the others.
    """

    def __init__(self, problem: Problem, singly: Mask, rng: np.random.Generator) -> None:
        structure = problem.structure
        statements = tuple(
            replace(statement, confidence=0.5) if single else statement
            for statement, single in zip(problem.constraints.statements, singly, strict=True)
        )
        self.problem, self._rng = problem, rng
        self.is_influence = np.array([each.influence is not None for each in statements], bool)
        self.stated = replace(problem.constraints, statements=statements).select(
            np.flatnonzero(~self.is_influence)
        )
        self.experts = sorted({statement.expert for statement in statements}) or [""]

        kept = np.full(structure.n_cells, np.nan) if problem.kept is None else problem.kept
        self.starts = Starts(structure, self.stated, problem.counts, kept)
        self.counts = problem.counts * self.starts.free
        self._no_blanks = Circuit.empty(structure.n_cells)
        self._circuit = Circuit.of(structure, problem.cases) if problem.cases else self._no_blanks
        self.conditions = Conditions.of(structure, self.stated)
        self.layout = Layout(structure, self.conditions, self._circuit, self.starts, self.counts)
        if len(self.conditions.program.steps):
            self.conditions = self.conditions.with_room(self._rough_draws())

    def sample(self, rule: PriorRule, signs: Ints, experts: Experts, draws: int) -> Sample:
        structure, layout, conditions, rng = self.problem.structure, self.layout, self.conditions, self._rng
        effort = Effort.of(draws, structure.n_cells)
        n_draws = CHAINS * effort.draws
        knowns = Knowns(structure, self.counts, self.stated, signs, self.starts.free)
        if len(self.stated):
            nothing = knowns._replace(counts=0 * self.counts, constraints=Constraints.none(structure.n_cells))
            prior = self._prior(rule, nothing, effort.n_atoms_for_chances)
            no_cases = Chains(structure, prior, layout, self.starts, self._no_blanks)
            conditions = penalised(
                structure, no_cases, layout, self.starts, conditions, self.stated, n_draws, rng
            )
            corrections = calibrate(no_cases, layout, conditions, self.stated, n_draws, rng)
            experts = experts._replace(log_odds=experts.log_odds + corrections)

        prior = self._prior(rule, knowns, effort.n_atoms)
        hidden = Hidden(self.problem, self._circuit, self.counts, self.starts.kept, rng)
        sampler = Chains(structure, prior, layout, self.starts, self._circuit)
        chains = [sampler.start(conditions, own, hidden.start(k)) for k, own in enumerate(rng.spawn(CHAINS))]
        record, diagnostics = sample(structure, sampler, chains, layout, conditions, experts, effort, hidden)
        if hidden.interchangeable:
            diagnostics["interchangeable_nodes"] = hidden.interchangeable
        return Sample(record, prior, diagnostics)

    def overwhelmed_equalities(self) -> Mask:
        """The lines that imply an equality which the counts overwhelm. A chain on it might never leave."""
        implied, blocks = self.conditions.implied, self.layout.block_of_statement
        found = np.zeros_like(implied)
        for block in np.unique(blocks[implied]):
            together = implied & (blocks == block)
            found[together] = self.starts.cost(np.flatnonzero(together).tolist()) > OVERWHELMING
        return found

    def _prior(self, rule: PriorRule, knowns: Knowns, n_atoms: int) -> Prior:
        prior = rule(knowns, n_atoms, self._rng).trusting(knowns, self.problem.trusted)
        return prior.plus(knowns.structure, self.layout.on_equalities)

    def _rough_draws(self) -> Floats:
        """Draws under Jeffreys' prior, with the blanks filled in once: (draws, cells)."""
        structure, kept = self.problem.structure, self.starts.kept
        table = self.starts.pin(structure.normalise(self.counts + 0.5))
        filled = self.counts + complete(self._circuit, table, False, self._rng)[1]
        draws = structure.normalise(self._rng.gamma(filled + 0.5, size=(_ROUGH_DRAWS, structure.n_cells)))
        return np.where(np.isnan(kept), draws, kept)
