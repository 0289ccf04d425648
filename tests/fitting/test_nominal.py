"""Words that come from the cases have no order, by whichever way they come."""

import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from bnparam_cli import Classifier, Estimate, PgmpyEstimator, evaluate, fit, load
from bnparam_cli.experiment import real_data
from bnparam_cli.experiment.real_data_options import RealData
from bnparam_cli.fitting.inputs import load_model

CASES = pd.DataFrame({"Word": ["red", "green", "blue"] * 4, "Number": [1, 2, 3] * 4})
ARCS = [("Word", "Number")]


def nominal(structure):
    return [node.name for node in structure.nodes if node.nominal]


def test_every_path_marks_words_and_not_numbers(tmp_path):
    seen = []

    def spy(problem, rng, options):
        seen.append(nominal(problem.structure))
        return Estimate(problem.structure.uniform())

    fit(ARCS, CASES, algorithm=spy).save(tmp_path / "fit.bnparam")
    evaluate(ARCS, CASES, algorithm=spy, folds=2, repeats=1, jobs=1)
    Classifier(ARCS, "Number", algorithm=spy).fit(CASES[["Word"]], CASES["Number"])
    DiscreteBayesianNetwork(ARCS).fit(CASES, estimator=PgmpyEstimator(algorithm=spy))
    CASES.to_csv(tmp_path / "cases.csv", index=False)
    dataset = real_data.load(RealData(file="cases.csv"), load_model(ARCS).network.structure, tmp_path)
    seen += map(nominal, [dataset.structure, load(tmp_path / "fit.bnparam").network.structure])
    assert seen == [["Word"]] * 7


def test_states_that_the_user_lists_or_orders_are_not_nominal():
    listed = {"Word": ["red", "green", "blue"], "Number": {}}
    ordered = CASES.astype({"Word": pd.CategoricalDtype(listed["Word"], ordered=True)})
    for network, cases in (listed, CASES), (ARCS, ordered):
        assert nominal(fit(network, cases, algorithm="mle").network.structure) == []
