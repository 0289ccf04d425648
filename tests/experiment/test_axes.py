"""Lists of values in a config: the records that they give, and what is refused."""

from math import log

import pandas as pd
import pytest
import yaml

from bnparam_cli.experiment.plan import Plan
from bnparam_cli.experiment.runner import preview
from bnparam_cli.model.errors import InputError
from bnparam_cli.report import write_report
from tests.experiment.runs import computed, config_in, plugin
from tests.support import ROOT

SWEEP = {"name": "mapu", "sweep": {"strength": [0.5, 2]}}
AXES = {"expert": {"false_share": [0, 0.5]}, "blank_share": [0, 0.2], "algorithms": [SWEEP, "cml"]}
SMALL = {"sample_sizes": [20], "repetitions": 2}


def test_a_point_on_the_axes_is_the_run_with_those_values(tmp_path):
    swept = computed(tmp_path / "swept", **SMALL, **AXES)
    single = computed(
        tmp_path / "single",
        **SMALL,
        expert={"false_share": 0.5},
        blank_share=0.2,
        algorithms=[{"name": "mapu", "label": "mapu (strength=2)", "strength": 2}, "cml"],
    )
    point = swept.query("false_share == 0.5 and blank_share == 0.2 and strength != 0.5")
    pd.testing.assert_frame_equal(point[single.columns].reset_index(drop=True), single)
    assert len(swept) == 24 and swept.query("algorithm == 'cml'").kl_row.nunique() == 8
    longer = Plan(config_in(tmp_path / "swept", **SMALL, **AXES | {"blank_share": [0.1, 0.2, 0]}))
    assert "24 reused, 12 to compute" in preview(longer, tmp_path / "swept" / "out", False)


def test_noise_changes_the_statements_alone(tmp_path):
    settings = SMALL | {"algorithms": ["mapu", "cml"]}
    swept = computed(tmp_path / "swept", **settings, expert={"noise": [0, 2]})
    plain = computed(tmp_path / "plain", **settings)
    pd.testing.assert_frame_equal(swept.query("noise == 0")[plain.columns].reset_index(drop=True), plain)
    assert swept.groupby("algorithm").kl_row.nunique().to_dict() == {"mapu": 2, "cml": 4}
    assert swept.query("algorithm == 'cml'").max_violation.max() < 1e-7


def test_the_resolved_config_keeps_its_axes(tmp_path):
    blind = {"name": "cml", "label": "blind", "statements": False}
    plan = Plan(config_in(tmp_path, **AXES | {"algorithms": [SWEEP, blind]}))
    (tmp_path / "resolved.yaml").write_text(yaml.safe_dump(plan.resolved_config()))
    assert Plan(tmp_path / "resolved.yaml").grid == plan.grid


def test_axes_of_words_and_lists_reach_the_report(tmp_path, curves_of_one_metric):
    expert = {
        "kinds": [["range"], ["range", "equality"]],
        "off_centre": [False, True],
        "confidence": [None, 1],
    }
    mine = plugin(sweep={"network": ["a b", "=c"]})
    records = computed(tmp_path, sample_sizes=[20], repetitions=1, expert=expert, algorithms=[mine])
    assert set(records.kinds) == {"range", "range equality"} and set(records.network) == {"asia"}
    assert "option_network" in records
    assert "16 fits, none failed" in write_report(tmp_path / "out", x="kinds")


def test_an_entry_without_the_statements(tmp_path):
    algorithms = ["mle", "cml", {"name": "cml", "label": "blind", "statements": False}]
    means = computed(tmp_path, algorithms=algorithms).groupby("algorithm").kl_row.mean()
    assert means["blind"] == pytest.approx(means["mle"]) and means["cml"] < 0.99 * means["mle"]


def test_coverage_and_width(tmp_path, no_plots):
    (tmp_path / "mine.py").write_text(
        "from bnparam_cli import Estimate\n"
        "def estimate(problem, rng, options):\n"
        "    half = problem.structure.uniform()\n"
        "    return Estimate(half, lower=half - 0.15, upper=half + 0.15)\n"
    )
    records = computed(tmp_path, algorithms=[plugin(), "mapu"]).set_index("algorithm")
    # Of Asia's 28 probabilities strictly between 0 and 1, the rows (0.5, 0.5) and (0.6, 0.4) lie inside.
    assert records.coverage["mine"].tolist() == pytest.approx([4 / 28] * 6)
    assert records.interval_width["mine"].tolist() == pytest.approx([0.3] * 6)
    assert records.coverage["mapu"].isna().all()
    write_report(tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "table-intervals.csv").interval_width.tolist() == [0.3, 0.3]


def test_patterns_and_includes(tmp_path):
    for name in ("b", "a"):
        (tmp_path / f"{name}.bif").write_bytes((ROOT / "networks" / "asia.bif").read_bytes())
    (tmp_path / "rivals.yaml").write_text("[mle, {name: cml, epsilon: 0.25}]")
    grid = Plan(config_in(tmp_path, networks=["*.bif"], algorithms=[{"include": "rivals.yaml"}, "co"])).grid
    assert (grid.networks, grid.labels) == (["a", "b"], ["mle", "cml", "co"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"expert": {"noise": [0, -1]}}, "expert.noise: should be greater than or equal to 0"),
        ({"expert": {"false_share": [0, 2]}}, "expert.false_share: should be less than or equal to 1"),
        ({"expert": {"false_share": [0.1, "0.10"]}}, "false_share: a value is listed twice"),
        ({"expert": 3}, "expert: expected `key: value` pairs"),
        ({"blank_share": []}, "blank_share: the list is empty"),
        ({"blank_share": [0, 0.1], "claims": "minimax"}, "claims: .*blank_share"),
        (
            {"algorithms": [{"name": "mapu", "sweep": {"strength": 2}}]},
            "entry 1: sweep: give each option a list",
        ),
        ({"algorithms": [{"name": "mapu", "sweep": {"strenght": [2]}}]}, "Did you mean 'strength'"),
        ({"algorithms": [{"name": "mapu", "sweep": {"strength": [1, -1]}}]}, "should be greater than 0"),
        ({"algorithms": [SWEEP | {"strength": 1}]}, "also set beside the sweep"),
        ({"algorithms": [{"name": "cml", "statements": "a.txt"}]}, "statements: should be a valid boolean"),
        ({"algorithms": [{"include": "gone.yaml"}]}, "gone.yaml: cannot be read"),
        ({"networks": ["*.net"]}, "no file matches"),
        ({"report": {"x": "sample_sizes"}}, "report: unknown axis .*Did you mean 'sample_size'"),
        ({"report": {"control": "mapv"}}, "Did you mean 'mapu'"),
    ],
)
def test_bad_axes(tmp_path, changes, message):
    with pytest.raises(InputError, match=rf"experiment\.yaml: .*{message}"):
        Plan(config_in(tmp_path, **changes))


def test_real_data_without_a_target_and_a_file_for_each_network(tmp_path):
    for name, train in {"coin": "a\na\nb\n", "bent": "a\na\na\n"}.items():
        (tmp_path / f"{name}.yaml").write_text("nodes: {X: [a, b]}")
        (tmp_path / f"{name}.csv").write_text("X,part\n" + train.replace("\n", ",train\n") + "b,test\n")
    data = {"file": "{network}.csv", "held_out": {"column": "part", "value": "test"}}
    keys = {"networks": ["coin.yaml", "bent.yaml"], "sample_sizes": [3], "constraint_counts": None}
    records = computed(tmp_path, data=data, repetitions=1, **keys)
    assert records.log_loss.tolist() == pytest.approx([-log(1.5 / 4), -log(0.5 / 4)])
    assert "accuracy" not in records and "Log loss" in write_report(tmp_path / "out")
    with pytest.raises(InputError, match="need classes"):
        Plan(config_in(tmp_path, data=data | {"per_class": True}, **keys))
