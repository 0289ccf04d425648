"""Choose the rivals' settings: `python -m benchmarks.tune [NAME ...]`, after `benchmarks.inputs`.

It runs the sweeps of configs/studies/tune-NAME.yaml, on the part of the data on which the constants of
`pooled`'s prior were chosen, and writes each method's best setting to configs/rivals/NAME.yaml.
"""

import click
import numpy as np
import yaml

from benchmarks.inputs import BUILD, ROOT
from bnparam_cli.experiment.folder import load_run
from bnparam_cli.experiment.plan import Plan
from bnparam_cli.experiment.runner import run
from bnparam_cli.formats.settings import guess_types

NAMES = "networks", "real", "targets"


def best_entries(name: str, jobs: int | None) -> list[dict]:
    """By the geometric mean over networks and sizes. Each other metric adds its own best, if that is new."""
    plan, folder = Plan(ROOT / "configs" / "studies" / f"tune-{name}.yaml"), BUILD / f"tune-{name}"
    if run(plan, folder, jobs):
        raise click.ClickException(f"some fits failed. See {folder}.")
    chief, *others = ["log_loss"] if plan.config.data else ["kl_joint", "kl_row", "kl_paper"]
    means = load_run(folder).records.groupby(["algorithm", "network", "sample_size"])[[chief, *others]].mean()
    scores = np.log(means).groupby("algorithm").mean()
    entries = {entry.label: entry for entry in plan.config.algorithms}
    stems = scores.index.map(lambda label: entries[label].stem)
    best = scores[chief].groupby(stems).idxmin()
    chosen = {best[entry.stem]: entry.stem for entry in entries.values()}
    for metric in others:
        label = scores[metric].idxmin()
        chosen.setdefault(label, f"{entries[label].stem} for {metric}")
    return [
        {"name": entries[label].name}
        | ({} if shown == entries[label].name else {"label": shown})
        | guess_types(entries[label].options)
        for label, shown in chosen.items()
    ]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--jobs", type=click.IntRange(1))
def main(names: tuple[str, ...], jobs: int | None) -> None:
    for name in names or NAMES:
        lines = [
            f"- {yaml.safe_dump(entry, default_flow_style=True, sort_keys=False, width=200)}"
            for entry in best_entries(name, jobs)
        ]
        header = f"# Written by `make tune`, from the sweeps in ../studies/tune-{name}.yaml.\n"
        (ROOT / "configs" / "rivals" / f"{name}.yaml").write_text(header + "".join(lines))


if __name__ == "__main__":
    main()
