"""Each statement with its verdict, in words for the expert who made it."""

from math import nan
from typing import NamedTuple

from bnparam_cli.fitting import findings
from bnparam_cli.fitting.fitted import Fitted
from bnparam_cli.fitting.fitted_values import fitted_value
from bnparam_cli.fitting.violations import violations
from bnparam_cli.formats.statements.names import Lookup
from bnparam_cli.model.constraints import TOLERANCE, Statement

_MOST_STATEMENTS = 1000


class Verdict(NamedTuple):
    statement: Statement
    words: str
    needs_review: bool
    belief: float  # NaN where the statement binds, or the method weighs none
    fitted: str


def verdicts_of(result: Fitted) -> list[Verdict]:
    """Those that need review come first."""
    structure, statements, estimate = result.network.structure, result.constraints.statements, result.estimate
    if not statements:
        return []
    aside, disputed = set(findings.set_aside(result)), set(findings.disputed(result))
    excess, lookup = violations(structure, result.constraints, estimate.probabilities), Lookup(structure)

    def doubt(at: int) -> str:
        if not (statements[at].on_entries or result.method.samples_posterior):
            return "Not used by this method"
        if at in aside:
            return "Set aside as probably false"
        if excess[at] > TOLERANCE:
            return "Not met, and the cases speak against it" if at in disputed else "Not met"
        return "Kept, but the cases speak against it" if at in disputed else ""

    found = []
    for at in sorted(range(len(statements)), key=lambda at: not doubt(at))[:_MOST_STATEMENTS]:
        each, words = statements[at], doubt(at)
        belief = nan if estimate.beliefs is None or each.binds else float(estimate.beliefs[at])
        fitted = fitted_value(each, lookup, estimate.probabilities)
        found.append(Verdict(each, words or "Kept", bool(words), belief, fitted))
    return found
