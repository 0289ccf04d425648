"""How often the algorithms' 90% intervals hold the truth, and how wide they are."""

import numpy as np

from bnparam_cli.experiment.metrics import INTERVALS
from bnparam_cli.report.page import Page
from bnparam_cli.report.results import Results
from bnparam_cli.report.statistics import mean
from bnparam_cli.report.tables import Table, fixed


def add(page: Page, results: Results) -> None:
    if not set(INTERVALS) <= set(results.records):
        return
    means = np.stack([mean(results[column]) for column in INTERVALS], axis=-1)
    having = np.flatnonzero(~np.isnan(means).all(axis=(0, 1, 3)))
    if not len(having):
        return
    stubs, overall = results.setting_columns, mean(np.moveaxis(means, 0, -1))
    rows = [
        [*results.setting_cells(s), results.labels[a], *(fixed(value, 3) for value in overall[s, a])]
        for s in range(len(results.settings))
        for a in having
    ]
    caption = (
        "Coverage and mean width of the 90% intervals, over all networks. Coverage is the share of the true "
        "probabilities that lie in their interval, among those that are neither 0 nor 1."
    )
    table = Table(caption, [*stubs, "Algorithm", "Coverage", "Width"], [("", rows)], len(stubs) + 1)
    data = results.index(("algorithm", [results.labels[a] for a in having]))
    data[list(INTERVALS)] = means[:, :, having].reshape(-1, len(INTERVALS))
    page.heading("Intervals")
    page.tables("intervals", [table], data)
