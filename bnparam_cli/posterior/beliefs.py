"""What a sample says of the statements and their experts."""

import numpy as np

from bnparam_cli.model.arrays import Floats
from bnparam_cli.posterior.sampler.chains import Sample
from bnparam_cli.posterior.statements.factors import BLUNDER, NOBODY
from bnparam_cli.posterior.statements.readings import SLACKS
from bnparam_cli.posterior.statements.terms import Terms


def beliefs_of(terms: Terms, sample: Sample) -> Floats:
    """The probability that each statement is true."""
    beliefs, is_influence = sample.held.copy(), terms.influence_of != NOBODY
    beliefs[is_influence] = sample.true_influences[terms.influence_of[is_influence]]
    return beliefs


def experts_of(terms: Terms, sample: Sample) -> dict[str, float | dict[str, float]]:
    """Each one's share of blunders, and the root mean square of her slack; by name, if any has one."""
    if not terms.experts:
        return {}
    manners = sample.manners(len(terms.experts))
    slacks = np.sqrt(manners[:, :BLUNDER] @ np.square([0, *SLACKS]) / (1 - manners[:, BLUNDER]))
    figures = {"error_rate": manners[:, BLUNDER].tolist(), "slack": slacks.tolist()}
    if terms.experts == [""]:
        return {name: values[0] for name, values in figures.items()}
    return {f"{name}s": dict(zip(terms.experts, values, strict=True)) for name, values in figures.items()}
