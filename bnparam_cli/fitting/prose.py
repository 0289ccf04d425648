"""The parts that a summary is written in."""

from collections.abc import Iterable
from typing import Any

from bnparam_cli.fitting.fitted import Fitted

LISTED = 20  # lines in a section of the summary


def section(title: str, lines: list[str], total: int = 0, most: int = LISTED) -> list[str]:
    """The title, then the first `most` lines, indented. `total` is their number if only some are given."""
    lines, more = lines[:most], (total or len(lines)) - most
    if more > 0:
        lines.append(f"and {more:,} more")
    return [title, *(f"  {line}" for line in lines)] if lines else []


def cite(result: Fitted, positions: Iterable[int], note: str = "", values: Any = ()) -> list[str]:
    """These statements' lines, each with its entry of `values` in a `note`."""
    lines = []
    for position in positions:
        statement = result.constraints.statements[position]
        whose = f", {statement.expert}" if statement.expert else ""
        line = f"{statement.place}{whose}: {statement.text}"
        remark = note.format(values[position]) if note else ""
        lines.append(f"{line}  ({remark})" if remark else line)
    return lines


def some(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    """Two decimals, or as many as show two digits of a value near 0 or 1."""
    distance = min(abs(value), abs(1 - value))
    if not distance >= 1e-7:
        return f"{round(value, 2) + 0.0:g}"
    decimals = 2 + sum(round(distance, places + 2) < 10.0**-places for places in range(1, 7))
    return f"{value:.{decimals}f}"
