"""Accuracy on published networks and on generated ones: `python -m benchmarks.corpus CORPUS [PART ...]`.

CORPUS is a folder of BIF files, or a checkout of bnRep. A ratio is a rival's mean KL over ours, as a
geometric mean over networks, so above 1 means that we win.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path

import click
import numpy as np
import pandas as pd
from tabulate import tabulate

from benchmarks.refit.studies import left_out_studies
from benchmarks.synthetic import independent_rows, random_structure
from bnparam_cli.estimators.contract import Estimate, Problem
from bnparam_cli.estimators.options import Pooled
from bnparam_cli.estimators.pooled import summarised
from bnparam_cli.estimators.registry import METHODS
from bnparam_cli.experiment.expert import Expert, simulate_statements
from bnparam_cli.experiment.metrics import Scorer
from bnparam_cli.fitting import learn
from bnparam_cli.formats.networks import read_network
from bnparam_cli.model.cases import sample
from bnparam_cli.model.constraints import Constraints
from bnparam_cli.model.network import Network
from bnparam_cli.model.seeds import named_rng
from bnparam_cli.numerics.inference import parent_probabilities
from bnparam_cli.posterior.mixture import Mixture, Rows
from bnparam_cli.posterior.prior import Knowns, Prior, PriorRule
from bnparam_cli.posterior.selection import learned_prior
from bnparam_cli.posterior.summaries import geometric_mean as sharp
from bnparam_cli.posterior.summaries import mean

METRICS = ["kl_paper", "kl_row", "kl_joint"]
LEADERBOARD = "asia", "alarm", "hailfinder", "andes"
PUBLISHED = ["mle", "mapu", "snml", "mmf", "co", "cml", "cme", "qmap", "fc-qmap", "pf-cme", "cdme", "cmap+"]
RIVALS = [name for name, method in METHODS.items() if not method.samples_posterior]

Networks = Mapping[str, Network]
Fit = Callable[[Problem, int], Estimate]  # from a problem and a seed


@dataclass(frozen=True)
class Condition:
    cases: int = 100
    statements: int = 5
    expert: Expert = field(default_factory=Expert)


@cache
def scorer(network: Network) -> Scorer:
    return Scorer(network, parent_probabilities(network, named_rng(1, "weights"))[0])


def pose(name: str, network: Network, condition: Condition, repetition: int) -> Problem:
    cases = sample(network, condition.cases, named_rng(1, name, repetition, "cases"))
    rng = named_rng(1, name, repetition, "expert")
    return learn.pose(
        network.structure, cases, simulate_statements(network, condition.statements, condition.expert, rng)
    )


def registered(*names: str) -> dict[str, Fit]:
    def fit(name: str) -> Fit:
        return lambda problem, seed: learn.learn(problem, METHODS[name], METHODS[name].options(), seed)

    return {name: fit(name) for name in names}


def summaries(
    prior: PriorRule = learned_prior, label: str = "pooled", change: Callable[[Problem], Problem] = replace
) -> dict[str, Fit]:
    """`pooled` and `pooled-sharp` under some prior, from one posterior, which halves the work."""

    @lru_cache(maxsize=1)
    def both(problem: Problem, seed: int) -> list[Estimate]:
        return summarised(change(problem), prior, Pooled().draws, named_rng(seed, "estimator"), mean, sharp)

    return {label: lambda *given: both(*given)[0], f"{label}-sharp": lambda *given: both(*given)[1]}


def without_statements(problem: Problem) -> Problem:
    return replace(problem, constraints=Constraints.none(problem.structure.n_cells))


def all_binding(problem: Problem) -> Problem:
    statements = (replace(statement, confidence=1) for statement in problem.constraints.statements)
    return replace(problem, constraints=Constraints.of(statements, problem.structure.n_cells))


def score(
    networks: Networks, condition: Condition, fits: Mapping[str, Fit], repetitions: int
) -> pd.DataFrame:
    """Mean scores by algorithm and network."""
    records = []
    for name, network in networks.items():
        for repetition in range(repetitions):
            problem = pose(name, network, condition, repetition)
            for label, fit in fits.items():
                estimate = fit(problem, repetition)
                record = {"algorithm": label, "network": name, **scorer(network)(estimate.probabilities)}
                if estimate.lower is not None:
                    record |= scorer(network).intervals(estimate.lower, estimate.upper)
                records.append(record)
    return pd.DataFrame(records).groupby(["algorithm", "network"], sort=False).mean()


def ratios(scores: pd.DataFrame, rivals: list[str], ours: str = "pooled") -> pd.DataFrame:
    """For each network and metric, the best rival over ours. `kl_paper` is that of any sharp summary."""

    def of(name: str) -> pd.DataFrame:
        summary = f"{name}-sharp" if f"{name}-sharp" in scores.index else name
        return scores.loc[name, METRICS].assign(kl_paper=scores.loc[summary, "kl_paper"])

    return pd.concat(map(of, rivals)).groupby("network").min() / of(ours)


def geometric_mean(frame: pd.DataFrame) -> pd.Series:
    return np.exp(np.log(frame).mean())


def line(scores: pd.DataFrame, rivals: list[str], ours: str = "pooled") -> dict[str, object]:
    each = ratios(scores, rivals, ours)
    return {
        **geometric_mean(each),
        "Least kl_joint": each["kl_joint"].min(),
        "Networks won": f"{' / '.join(str(won) for won in (each > 1).sum())} of {len(each)}",
        "Coverage": scores.loc[ours, "coverage"].mean(),
    }


def studies(networks: Networks, repetitions: int) -> Iterator[dict]:
    """Against the papers' methods and cmap+ at their own settings. The leaderboards have the tuned field."""
    yield line(score(networks, Condition(), registered(*PUBLISHED) | summaries(), repetitions), PUBLISHED)


def influences(networks: Networks, repetitions: int) -> Iterator[dict]:
    """Every true influence is stated, and nothing else. Networks that have none are left out."""
    fits = summaries() | summaries(label="none", change=without_statements)
    for cases in (20, 100):
        condition = Condition(cases, 30, Expert(kinds=("monotone",)))
        some = {
            name: each for name, each in networks.items() if len(pose(name, each, condition, 0).constraints)
        }
        yield {"Cases": cases, **line(score(some, condition, fits, repetitions), ["none"])}


def errors(networks: Networks, repetitions: int) -> Iterator[dict]:
    """Some statements are false, and none has a confidence."""
    bundled = {name: read_network(name) for name in LEADERBOARD}
    for group, chosen in {"Leaderboard": bundled, "Left out": networks}.items():
        fits = summaries() | summaries(label="binding", change=all_binding)
        true = score(
            chosen, Condition(), fits | summaries(label="none", change=without_statements), repetitions
        )
        yield {
            "Networks": group,
            "False": "0%",
            "Against": "all binding",
            **line(true, ["binding"]),
        }
        for share in (0.02, 0.1):
            scores = score(
                chosen,
                Condition(expert=Expert(false_share=share)),
                registered(*RIVALS) | summaries(),
                repetitions,
            )
            scores = pd.concat([scores, true.loc[["none", "none-sharp"]]])  # the cases are the same
            about = {"Networks": group, "False": f"{share:.0%}"}
            yield {**about, "Against": "no statements", **line(scores, ["none"])}
            closest = geometric_mean(scores.loc[RIVALS, "kl_joint"].unstack().T).idxmin()
            yield {**about, "Against": f"{closest}, the best other method", **line(scores, [closest])}


def safety(networks: Networks, repetitions: int) -> Iterator[dict]:
    """With no statements. Add-one is `cmap`, and the best possible estimate for Dirichlet(1) rows."""
    structures = [random_structure(named_rng(1, "safety", k)) for k in range(30)]
    dirichlet = {
        str(k): independent_rows(each, 1, named_rng(1, "rows", k)) for k, each in enumerate(structures)
    }
    for name, chosen, cases, rival in [
        ("Dirichlet(1) rows", dirichlet, 20, "cmap"),
        ("Dirichlet(1) rows", dirichlet, 100, "cmap"),
        ("Left-out studies", networks, 100_000, "mle"),
    ]:
        scores = score(chosen, Condition(cases, 0), registered(rival) | summaries(), repetitions)
        yield {"Networks": name, "Cases": cases, "Against": rival, **line(scores, [rival])}


def ablation(networks: Networks, repetitions: int) -> Iterator[dict]:
    def dirichlet(knowns: Knowns, n_atoms: int, rng: np.random.Generator) -> Prior:
        return Prior.of_rows(
            knowns, Mixture.dirichlet(knowns.structure.uniform(), Rows.of(knowns.structure.row_size))
        )

    priors: dict[str, PriorRule] = {
        "Dirichlet, one case a row": dirichlet,
        "Row-wise, from the cases": lambda knowns, _, rng: learned_prior(
            knowns._replace(constraints=knowns.constraints.select([])), 0, rng
        ),
        "+ other rows' statements": lambda knowns, _, rng: learned_prior(knowns, 0, rng),
        "+ regressions and gates (pooled)": learned_prior,
    }
    fits = registered(*PUBLISHED)
    for name, prior in priors.items():
        fits |= summaries(prior, name)
    scores = score(networks, Condition(), fits, repetitions)
    for name in priors:
        yield {"Prior": name, **line(scores, PUBLISHED, name)}


PARTS = {part.__name__: part for part in (studies, influences, errors, safety, ablation)}


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--repetitions", default=10, type=click.IntRange(1), show_default=True)
def main(corpus: Path, parts: tuple[str, ...], repetitions: int) -> None:
    networks = left_out_studies(corpus)
    for name in parts or PARTS:
        table = tabulate(PARTS[name](networks, repetitions), "keys", "github", floatfmt=".2f")
        click.echo(f"## {name}\n\n{table}\n")


if __name__ == "__main__":
    main()
