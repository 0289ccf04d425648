"""Every algorithm against a reference, on the same cases and statements."""

import numpy as np
import pandas as pd

from bnparam_cli.report.measures import MEASURES
from bnparam_cli.report.page import Page
from bnparam_cli.report.pooled import control_for
from bnparam_cli.report.ranks import Ranking
from bnparam_cli.report.results import Results
from bnparam_cli.report.statistics import (
    Interval,
    difference_interval,
    logarithm,
    mean,
    mean_interval,
    ratio_interval,
)
from bnparam_cli.report.tables import Table, with_bounds

_MOST_COLUMNS = 6  # with more networks, only the CSV file tells them apart


def add(page: Page, results: Results, rankings: dict[str, Ranking]) -> None:
    if len(results.labels) < 2:
        return
    plugins: dict[int, list[int]] = {}
    for at, entry in enumerate(results.algorithms):
        if entry.method is None:
            plugins.setdefault(entry.position, []).append(at)
    candidates = list(plugins.values()) or [list(range(len(results.labels)))]
    if results.control is not None:
        reference_name = "the control"
    elif plugins:
        reference_name = "each plug-in, at its best value if it is swept"
    else:
        reference_name = "the best-ranked algorithm"
    tables, overall, settings = [], [], []
    for metric in results.metrics:
        ranks = np.nan_to_num(rankings[metric].ranks, nan=np.inf) if metric in rankings else None
        control = control_for(results, metric)
        for group in candidates if control is None else [[control]]:
            reference = group[0 if ranks is None else ranks[group].argmin()]
            table, by_network, by_setting = _compare(results, metric, reference)
            tables.append(table)
            overall.append(by_network)
            settings.append(by_setting)
    page.heading("Paired comparisons")
    page.text(
        f"The reference is {reference_name}. "
        "The last column counts the settings in which an algorithm is better than the reference, worse, or "
        "undecided, by the 95% paired bootstrap interval of the difference."
    )
    page.tables("paired", tables, pd.concat(overall), summary=bool(plugins))
    page.data("paired-settings", pd.concat(settings), "the difference and its interval in each setting.")


def _compare(results: Results, metric: str, reference: int) -> tuple[Table, pd.DataFrame, pd.DataFrame]:
    others = [at for at in range(len(results.labels)) if at != reference]
    labels, name = [results.labels[at] for at in others], results.labels[reference]
    theirs, own = results[metric][:, :, others], results[metric][:, :, [reference]]
    differences = difference_interval(theirs, own)
    below, above = (differences.upper < 0).sum(axis=(0, 1)), (differences.lower > 0).sum(axis=(0, 1))
    better, worse = (above, below) if metric == "accuracy" else (below, above)
    undecided = own.shape[0] * own.shape[1] - better - worse

    if results.is_large:
        scopes, intervals = results.scopes[-1:], [_over_studies(results, metric, theirs, own)]
    else:
        scopes = results.scopes
        intervals = [_over_settings(metric, theirs[part], own[part]) for _, part in scopes]
    places = 3 if metric == "log_loss" else 2
    shown = range(len(scopes)) if len(scopes) <= _MOST_COLUMNS else [len(scopes) - 1]
    rows = [
        [
            label,
            *(_cell(intervals[scope], at, places) for scope in shown),
            f"{better[at]} / {worse[at]} / {undecided[at]}",
        ]
        for at, label in enumerate(labels)
    ]
    if metric == "accuracy":
        statistic, caption = "points", f"Accuracy minus that of {name}, in points, as a mean over settings."
    else:
        statistic = "ratio"
        caption = (
            f"{MEASURES[metric].title}, divided by that of {name}, as a geometric mean over settings; "
            "below 1 is better."
        )
    header = ["Algorithm", *(scopes[scope][0] for scope in shown), "Better / worse / undecided"]
    units = results.block_name if results.is_large else "repetitions"
    keys = {"metric": metric, "reference": name}
    by_network = [
        pd.DataFrame(
            {"network": network, "algorithm": labels, **keys, "statistic": statistic, **each._asdict()}
        )
        for (network, _), each in zip(scopes, intervals, strict=True)
    ]
    bounds = dict(zip(("difference", "lower", "upper"), (part.ravel() for part in differences), strict=True))
    return (
        Table(
            f"{caption} In brackets, the 95% paired bootstrap interval over {units}.", header, [("", rows)]
        ),
        pd.concat(by_network),
        results.index(("algorithm", labels)).assign(**keys, **bounds),
    )


def _cell(interval: Interval, at: int, places: int) -> str:
    return with_bounds(interval.value[at], interval.lower[at], interval.upper[at], places)


def _over_studies(results: Results, metric: str, theirs: np.ndarray, own: np.ndarray) -> Interval:
    """(networks, settings, algorithms or 1, repetitions) -> (algorithms,)"""
    if metric == "accuracy":
        return results.over_studies(100 * mean(mean(theirs - own).swapaxes(1, 2)))
    return results.over_studies(mean((logarithm(mean(theirs)) - logarithm(mean(own))).swapaxes(1, 2))).exp()


def _over_settings(metric: str, theirs: np.ndarray, own: np.ndarray) -> Interval:
    """(networks, settings, algorithms or 1, repetitions) -> (algorithms,)"""
    theirs, own = (
        part.reshape(-1, *part.shape[2:]).swapaxes(0, 1) for part in np.broadcast_arrays(theirs, own)
    )
    if metric == "accuracy":
        return mean_interval(100 * mean((theirs - own).swapaxes(1, 2)))
    return ratio_interval(theirs[:, :, None], own)
