"""The summary's fitted values: of what each statement names, of the overall rates, and of each gate."""

from collections.abc import Iterator
from itertools import zip_longest
from math import ceil

import numpy as np

from bnparam_cli.fitting.fitted import Fitted
from bnparam_cli.fitting.prose import cite, figure, section
from bnparam_cli.formats.statements import syntax
from bnparam_cli.formats.statements.names import Lookup
from bnparam_cli.formats.statements.parser import parse_line
from bnparam_cli.formats.statements.qualitative import effect
from bnparam_cli.model.arrays import Floats
from bnparam_cli.model.comparisons import Query
from bnparam_cli.model.constraints import Statement
from bnparam_cli.model.errors import listing
from bnparam_cli.model.network import Structure
from bnparam_cli.numerics.queries import query_values
from bnparam_cli.numerics.rates import family_probabilities, state_rates
from bnparam_cli.posterior.prior.gates import gate_parameters
from bnparam_cli.posterior.summaries import interval

_MOST = 250  # statements, nodes or parameters of a gate that the summary lists
_MANY = 50  # nodes; in a larger network, a two-state node shows one rate
_WIDTH = 120  # characters in a line of the summary


def statement_values(result: Fitted) -> list[str]:
    statements, lookup = result.constraints.statements, Lookup(result.network.structure)
    notes = [fitted_value(each, lookup, result.estimate.probabilities) for each in statements[:_MOST]]
    lines = cite(result, range(len(notes)), "{}", notes)
    return section("Statements, with the fitted values of what they name:", lines, len(statements), _MOST)


def overall_rates(result: Fitted) -> list[str]:
    """Each state's marginal probability, laid out in as many columns as a line holds."""
    structure = result.network.structure
    rates = state_rates(structure, family_probabilities(result.network))
    entries = []
    for node, own in zip(structure.nodes[:_MOST], np.split(rates, structure.n_states.cumsum()), strict=False):
        shown = [f"{state} {figure(rate)}" for state, rate in zip(node.states, own, strict=True)]
        if len(shown) == 2 and structure.n_nodes > _MANY:
            del shown[0]
        entries.append(f"{node.name}: {listing(shown)}")
    width = max(map(len, entries)) + 3
    rows = ceil(len(entries) / max(_WIDTH // width, 1))
    columns = (entries[start : start + rows] for start in range(0, len(entries), rows))
    lines = [
        "".join(each.ljust(width) for each in row).rstrip() for row in zip_longest(*columns, fillvalue="")
    ]
    if structure.n_nodes > _MOST:
        lines.append(f"and {structure.n_nodes - _MOST:,} more, which `bnparam query` gives")
    return section("Overall rates:", lines, most=len(lines))


def gates(result: Fitted) -> Iterator[str]:
    structure, estimate = result.network.structure, result.estimate
    if not result.method.samples_posterior or estimate.draws is None:
        return
    declared = {each.gate for each in result.constraints.statements if each.gate is not None}
    for node in sorted(declared):
        labels, values = _parameters(structure, node, estimate.probabilities)
        lower, upper = interval(_parameters(structure, node, estimate.draws)[1])
        ends = np.minimum(lower, values), np.maximum(upper, values)
        lines = [
            f"{figure(value):<6} {f'{figure(low)} to {figure(high)}':<16} {label}"
            for label, value, low, high in zip(labels, values, *ends, strict=True)
        ]
        kind = "noisy-OR" if structure.n_states[node] == 2 else "noisy-MAX"
        title = f"{structure.names[node]} as a {kind}: the chance that each cause alone brings it about"
        yield from section(f"{title} (with 90% intervals):", lines, most=_MOST)


def _parameters(structure: Structure, node: int, tables: np.ndarray) -> tuple[list[str], Floats]:
    """For each cause that is present and each state above the lowest: (..., cells) -> (..., parameters)."""
    (leak, effects), own = gate_parameters(structure, node, tables), structure.nodes[node]
    causes = [
        (f"{structure.names[parent]}={structure.nodes[parent].states[state]}", chances[..., state, :])
        for parent, chances in zip(structure.parents[node], effects, strict=True)
        for state in structure.ascending(parent)[1:]
    ]
    causes.append(("any other cause (the leak)", leak))
    states = structure.ascending(node)[1:]
    labels = [f"{own.name}={own.states[state]} from {cause}" for cause, _ in causes for state in states]
    return labels, np.concatenate([chances[..., states] for _, chances in causes], axis=-1)


def fitted_value(statement: Statement, lookup: Lookup, table: Floats) -> str:
    """The line is read again, since only its words tell odds from probabilities, and give their order."""
    structure, claim = lookup.structure, parse_line(statement.text)[0]
    assert isinstance(claim, syntax.Claim)

    def effects(name: str, *parents: str) -> Iterator[str]:
        node = lookup.node(name)
        for parent in map(lookup.node, parents):
            yield f"{effect(structure, node, parent) @ table[structure.cells(node)]:+z.2f}"

    match body := claim.body:
        case syntax.Gate():
            return ""
        case syntax.Influence():
            return f"effect {listing(effects(body.node, *body.parents))}"
        case syntax.Stronger():
            return f"effects {listing(effects(body.node, body.more, body.less))}"
        case syntax.Guess():
            return _span(body.probability, lookup, table)
        case syntax.Likelihood():
            low, high = syntax.LIKELIHOODS[body.words]
            return f"{_span(body.probability, lookup, table)}; the words mean {low:.0%} to {high:.0%}"
    sides = body.sides if isinstance(body, syntax.Chain) else (body.left, body.right)
    named = dict.fromkeys(each for side in sides for t in side.terms for each in (*t.factors, t.divisor))
    return listing(_span(each, lookup, table) for each in named if each)


def _span(probability: syntax.Probability, lookup: Lookup, table: Floats) -> str:
    """Its value, or with a `*` its least and its greatest."""
    structure, named = lookup.structure, lookup.find(probability)
    each = named.spread(list(named.wildcards), structure.n_states.tolist())
    queries = [query for query in each if isinstance(query, Query)]
    values = query_values(structure, queries, table) if queries else table[np.array(each)]
    if not len(values := values[~np.isnan(values)]):
        return "no value, as the condition cannot occur"
    with np.errstate(divide="ignore"):
        values = values / (1 - values) if probability.odds else values
    return " to ".join(dict.fromkeys(map(figure, (values.min(), values.max()))))
