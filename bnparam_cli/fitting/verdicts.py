"""What a summary says of the statements: which were set aside, disputed, unused or in conflict."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from bnparam_cli.fitting import findings
from bnparam_cli.fitting.fitted import Fitted
from bnparam_cli.fitting.prose import cite, section, some
from bnparam_cli.fitting.violations import violations
from bnparam_cli.formats.statements import conflicts_among
from bnparam_cli.model.constraints import TOLERANCE
from bnparam_cli.model.errors import listing

_CONFLICTS = 5  # listed in the summary
_CLEAR = 3  # the ratio of two beliefs at which one side is favoured
_UNNAMED = "the unnamed expert"


def set_aside(result: Fitted) -> Iterator[str]:
    if len(aside := findings.set_aside(result)):
        lines = cite(result, aside, "belief {:.0%}", result.estimate.beliefs)
        yield from section("Set aside, as more likely false than true:", lines)
        yield "The estimate need not keep a line that is set aside. To insist, end it in `with confidence 1`."


def verdicts(result: Fitted) -> Iterator[str]:
    statements, method, estimate = result.constraints.statements, result.method, result.estimate
    if not statements:
        return
    if result.history.cases:
        disputed = cite(result, findings.disputed(result))
        yield from section("The data speak against:", disputed) or ["The data speak against no statement."]
    unused = [at for at, each in enumerate(statements) if not (each.on_entries or method.samples_posterior)]
    excess = violations(result.network.structure, result.constraints, estimate.probabilities)
    broken = np.setdiff1d(np.flatnonzero(excess > TOLERANCE), [*findings.set_aside(result), *unused])
    yield from section(f"The estimate of {method.name} breaks:", cite(result, broken, "by {:.2g}", excess))
    title = f"{method.name} could not use these, which need a method such as pooled:"
    yield from section(title, cite(result, unused))
    if method.scope:
        others = estimate.diagnostics.get("unused_statements", 0) - len(unused)
        lead = f"could not use {some(others, 'statement')}" if others > 0 else "has a limited scope"
        yield f"{method.name} {lead}: {method.scope.rstrip('.')}."
    uncertain = [at for at, each in enumerate(statements) if each.uncertain and at not in unused]
    if estimate.beliefs is not None:
        lines = cite(
            result, sorted(uncertain, key=estimate.beliefs.__getitem__), "now {:.0%}", estimate.beliefs
        )
        yield from section("Belief in uncertain statements:", lines)
        yield from conflicts(result)
    elif uncertain:
        yield f"{method.name} weighs no confidence, and took {some(len(uncertain), 'statement')} as certain."
    yield from _error_rates(result)


def conflicts(result: Fitted) -> Iterator[str]:
    assert result.estimate.beliefs is not None
    usable, beliefs = result.tables.substitute(result.constraints), np.nan_to_num(result.estimate.beliefs)
    found = conflicts_among(result.network.structure, usable, beliefs, result.tables.kept)
    for conflict in islice(found, _CONFLICTS):
        weakest: dict[str, float] = {}  # each expert's least believed line
        for position in conflict:
            name = usable.statements[position].expert or _UNNAMED
            weakest[name] = min(weakest.get(name, 1), beliefs[position])
        if len(weakest) == 1:
            title = "These lines contradict each other:" if conflict[1:] else "No table meets this line:"
            yield from section(title, cite(result, conflict))
            continue
        loser, *others = sorted(weakest, key=weakest.__getitem__)
        judge = "The cases favour" if result.history.cases else "With no cases, the prior favours"
        clear = weakest[others[0]] > _CLEAR * weakest[loser] and weakest[others[0]] >= 0.5
        verdict = f"{judge} {_and(others)}" if clear else "Nothing clearly favours one of them"
        title = f"Experts disagree: {_and(list(weakest))}. {verdict}:"
        yield from section(title, cite(result, conflict, "belief {:.0%}", beliefs))


def _error_rates(result: Fitted) -> Iterator[str]:
    diagnostics, lead = result.estimate.diagnostics, "Share of plain lines estimated to be mistaken:"
    experts = dict.fromkeys(each.expert for each in result.constraints.statements if each.is_plain)
    if rates := diagnostics.get("error_rates"):
        shares = [f"{name or _UNNAMED} {rates[name]:.0%}" for name in experts if name in rates]
        if shares:
            yield f"{lead} {listing(shares)}."
    elif experts and "error_rate" in diagnostics:
        yield f"{lead} {diagnostics['error_rate']:.0%}."


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [listing(names[:-1]), names[-1]]))
