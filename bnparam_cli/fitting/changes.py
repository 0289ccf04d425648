"""The summary's lines on what a fit took from elsewhere: a saved fit, and borrowed cases."""

from collections.abc import Iterator

import numpy as np

from bnparam_cli.fitting.findings import worst_of_each_row
from bnparam_cli.fitting.fitted import Fitted
from bnparam_cli.fitting.prose import figure, some
from bnparam_cli.model.arrays import Ints
from bnparam_cli.model.errors import listing

_MOVED = 5  # probabilities listed as having moved most
_LEAST_MOVE = 0.005
_LEAST_BLANK = 0.1  # of a node's cases


def continued(result: Fitted) -> Iterator[str]:
    if not result.earlier:
        return
    history, old, new = result.history, result.earlier.estimate, result.estimate
    earlier = some(result.earlier.history.cases, "case")
    yield f"Continued from a fit of {earlier}: {history.cases:,.10g} in all."
    if len(result.files.cases) and history.batches[-1] in history.batches[:-1]:
        yield "Warning: an earlier batch had just these counts. If it was this one, it now counts twice."
    if np.any(result.earlier.history.observed_share < 1 - _LEAST_BLANK):
        yield "Its blank cells stay as they were filled in. One fit on all the cases would be more exact."
    cells = _moved_most(result)
    yield "Moved most:" if len(cells) else f"No probability moved by {_LEAST_MOVE}."
    for cell in cells:
        before, after = old.probabilities[cell], new.probabilities[cell]
        beyond = (
            old.lower is not None
            and old.upper is not None
            and not old.lower[cell] <= after <= old.upper[cell]
        )
        note = "  (beyond its earlier interval)" if beyond else ""
        yield f"  {figure(before)} -> {figure(after)}  {result.network.structure.cell_label(cell)}{note}"


def borrowed(result: Fitted) -> Iterator[str]:
    structure = result.network.structure
    learned = ~result.tables.fixed[structure.node_cells[:-1]]
    for loan in result.history.loans:
        yield f"Borrowed {some(loan.cases, 'case')} from {loan.name}. What one of them is worth, by node:"
        bands = {"most of a case": loan.weights >= 0.5, "part of a case": loan.weights >= 0.02}
        left = learned.copy()
        for title, within in (bands | {"next to nothing": learned}).items():
            if len(nodes := np.flatnonzero(within & left)):
                yield f"  {title}: {listing(f'{structure.names[n]} {loan.weights[n]:.2g}' for n in nodes)}"
            left &= ~within
        if result.history.owns(loan):
            yield "Warning: a batch of your own had just these counts. If it was this one, it counts twice."


def _moved_most(result: Fitted) -> Ints:
    """One cell for each row."""
    assert result.earlier
    moves = abs(result.estimate.probabilities - result.earlier.estimate.probabilities)
    cells = worst_of_each_row(result.network.structure, moves)[:_MOVED]
    return cells[moves[cells] >= _LEAST_MOVE]
