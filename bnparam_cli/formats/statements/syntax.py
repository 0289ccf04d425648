"""What one line says, before its names are looked up. `str` gives a line that parses to the same thing."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bnparam_cli.formats.spelling import cell_text

Relation = Literal["<=", ">=", "="]

# The IPCC's likelihood scale.
LIKELIHOODS = {
    "virtually certain": (0.99, 1.0),
    "extremely likely": (0.95, 1.0),
    "very likely": (0.9, 1.0),
    "likely": (0.66, 1.0),
    "more likely than not": (0.5, 1.0),
    "about as likely as not": (0.33, 0.66),
    "unlikely": (0.0, 0.33),
    "very unlikely": (0.0, 0.1),
    "extremely unlikely": (0.0, 0.05),
    "exceptionally unlikely": (0.0, 0.01),
}

_PLAIN_WORD = re.compile(r"\w+")


def quoted(name: str) -> str:
    """A name as a statement spells it."""
    return name if _PLAIN_WORD.fullmatch(name) else '"' + name.replace('"', '""') + '"'


def _numeral(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _worth(cases: float) -> str:
    return f"as {cell_text(cases).removesuffix('.0')} cases"


class Event(NamedTuple):
    node: str
    state: str | None  # None is `*`

    def __str__(self) -> str:
        return f"{quoted(self.node)}={'*' if self.state is None else quoted(self.state)}"


class Probability(NamedTuple):
    event: Event
    given: tuple[Event, ...] = ()
    odds: bool = False

    def __str__(self) -> str:
        given = " | " * bool(self.given) + ", ".join(map(str, self.given))
        return f"{'odds' if self.odds else 'P'}({self.event}{given})"


class Term(NamedTuple):
    coefficient: float
    factors: tuple[Probability, ...] = ()  # none in a constant, two in a product
    divisor: Probability | None = None


class Sum(NamedTuple):
    terms: tuple[Term, ...]

    def times(self, scale: float) -> "Sum":
        return Sum(tuple(Term(scale * term.coefficient, term.factors, term.divisor) for term in self.terms))

    def minus(self, other: "Sum") -> "Sum":
        return Sum(self.terms + other.times(-1).terms)

    @property
    def constant(self) -> float:
        return sum(term.coefficient for term in self.terms if not term.factors)

    @property
    def is_constant(self) -> bool:
        return not any(term.factors for term in self.terms)

    def __str__(self) -> str:
        text = ""
        for coefficient, factors, divisor in self.terms:
            size = [] if factors and abs(coefficient) == 1 else [_numeral(abs(coefficient))]
            minus, plus = (" - ", " + ") if text else ("-", "")
            text += (minus if coefficient < 0 else plus) + " * ".join([*size, *map(str, factors)])
            text += f" / {divisor}" if divisor else ""
        return text


@dataclass(frozen=True)
class Chain:
    sides: tuple[Sum, ...]
    relations: tuple[Relation, ...]  # one between each two sides

    def __str__(self) -> str:
        links = zip(self.relations, self.sides[1:], strict=True)
        return str(self.sides[0]) + "".join(f" {relation} {side}" for relation, side in links)


@dataclass(frozen=True)
class Near:
    left: Sum
    right: Sum
    within: float

    def __str__(self) -> str:
        return f"{self.left} ~ {self.right} within {_numeral(self.within)}"


@dataclass(frozen=True)
class Likelihood:
    probability: Probability
    words: str  # a key of LIKELIHOODS

    @property
    def chain(self) -> Chain:
        """The same in numbers, less an end that every probability meets."""
        (low, high), middle = LIKELIHOODS[self.words], Sum((Term(1.0, (self.probability,)),))
        sides = [Sum((Term(low),))] * (low > 0) + [middle] + [Sum((Term(high),))] * (high < 1)
        return Chain(tuple(sides), ("<=", "<=") if len(sides) == 3 else ("<=",))

    def __str__(self) -> str:
        return f"{self.probability} is {self.words}"


@dataclass(frozen=True)
class Guess:
    probability: Probability
    value: float
    cases: float

    def __str__(self) -> str:
        return f"{self.probability} ~ {_numeral(self.value)} {_worth(self.cases)}"


@dataclass(frozen=True)
class Influence:
    node: str
    increases: bool
    parents: tuple[str, ...]

    def __str__(self) -> str:
        verb = "increases" if self.increases else "decreases"
        return f"{quoted(self.node)} {verb} with {', '.join(map(quoted, self.parents))}"


@dataclass(frozen=True)
class Stronger:
    node: str
    more: str
    less: str

    def __str__(self) -> str:
        return f"{quoted(self.node)} depends more on {quoted(self.more)} than on {quoted(self.less)}"


@dataclass(frozen=True)
class Gate:
    node: str

    def __str__(self) -> str:
        return f"{quoted(self.node)} is a noisy-max"


Body = Chain | Near | Likelihood | Guess | Influence | Stronger | Gate


@dataclass(frozen=True)
class Claim:
    """A line that constrains probabilities."""

    body: Body
    confidence: float | None = None

    def __str__(self) -> str:
        hedge = "" if self.confidence is None else f" with confidence {_numeral(self.confidence)}"
        return f"{self.body}{hedge}"


@dataclass(frozen=True)
class Order:
    node: str
    states: tuple[str, ...]  # lowest first

    def __str__(self) -> str:
        return f"order {quoted(self.node)}: {' < '.join(map(quoted, self.states))}"


@dataclass(frozen=True)
class TableUse:
    """What becomes of the tables that the network file gives for some nodes."""

    verb: str  # keep, learn or trust
    nodes: tuple[str, ...]  # none is `*`: every node that no other line settles
    cases: float | None = None  # with trust, unless the network file has the counts

    def __str__(self) -> str:
        worth = "" if self.cases is None else f" {_worth(self.cases)}"
        return f"{self.verb} {', '.join(map(quoted, self.nodes)) or '*'}{worth}"


@dataclass(frozen=True)
class Expert:
    """The claims below are this expert's."""

    name: str

    def __str__(self) -> str:
        return f"expert {quoted(self.name)}"


Line = Claim | Order | TableUse | Expert
