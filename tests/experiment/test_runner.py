import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal

from bnparam_cli.commands import main
from bnparam_cli.experiment import journal, plan
from bnparam_cli.experiment.folder import load_run
from bnparam_cli.experiment.plan import Plan
from bnparam_cli.experiment.runner import preview, run
from bnparam_cli.experiment.trial import TrialRunner, blanked
from bnparam_cli.formats.networks import read_network, write_network
from bnparam_cli.model.cases import MISSING, Cases
from bnparam_cli.model.errors import InputError
from bnparam_cli.model.network import Network
from bnparam_cli.report import write_report
from tests.experiment.runs import computed, config_in, plugin, results
from tests.support import ROOT

WIDE = {"networks": ["asia", "alarm"], "constraint_counts": [1, 3], "algorithms": ["mmf", "qmap", plugin()]}
COLUMNS = "network sample_size constraint_count repetition algorithm status seconds max_violation"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    computed(folder, jobs=2, **WIDE)
    return folder


@pytest.fixture
def again(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "again")


def tally(folder, fresh=False, **changes):
    return preview(Plan(config_in(folder, **WIDE | changes)), folder / "out", fresh).splitlines()[-1]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def performed(folder, **changes):
    """Each fit's columns, computed in this process."""
    planned = Plan(config_in(folder, repetitions=1, **changes))
    trials = TrialRunner(planned.job(list(planned.grid)))
    return [json.loads(trials.perform(fit).columns) for fit in planned.grid]


def test_the_folder(finished):
    config, provenance, records = load_run(finished / "out")
    assert (
        " ".join(records)
        == f"{COLUMNS} kl_paper kl_row kl_joint kl_sum coverage interval_width error diagnostics"
    )
    assert len(records) == provenance["planned"] == 72 and set(records.status) == {"ok"}
    assert list(records.algorithm[:4]) == ["mmf", "qmap", "mine", "mmf"]
    assert provenance["networks"]["alarm"].items() >= {"parameters": 509, "exact_weights": True}.items()
    assert config["algorithms"][0] == {
        "name": "mmf",
        "label": "mmf",
        "folds": 10,
        "strengths": [0.1, 0.25, 0.5, 1],
    }
    assert not any(str(finished).encode() in content for content in contents(finished / "out").values())


def test_one_job_gives_the_same_records(finished, tmp_path):
    assert_frame_equal(computed(tmp_path, jobs=1, **WIDE), results(finished / "out"), check_exact=True)


def test_a_result_depends_on_nothing_else_in_the_config(finished, tmp_path):
    algorithms = ["cml", {"name": "qmap", "label": "=NA"}]
    alone = computed(
        tmp_path, networks=["alarm"], sample_sizes=[40], constraint_counts=[3], algorithms=algorithms
    )
    among = results(finished / "out").query(
        "network == 'alarm' and sample_size == 40 and constraint_count == 3"
    )
    assert list(alone.query("algorithm == '=NA'").kl_row) == list(among.query("algorithm == 'qmap'").kl_row)
    assert alone.query("algorithm == 'cml'").max_violation.max() < 1e-7


def test_a_method_that_ignores_statements_is_the_same_at_every_count(finished):
    mmf = results(finished / "out").query("algorithm == 'mmf'")
    few, many = (mmf[mmf.constraint_count == count] for count in (1, 3))
    assert list(few.kl_row) == list(many.kl_row) and few.kl_row.is_unique
    assert many.max_violation.sum() > few.max_violation.sum() > 0


def test_only_what_is_new_is_computed(again, capsys):
    before = load_run(again / "out").records
    computed(again, **WIDE | {"repetitions": 4, "algorithms": [plugin("renamed"), "mle", "qmap", "mmf"]})
    assert "128 fits: 72 reused, 56 to compute." in capsys.readouterr().err
    after = load_run(again / "out").records.query("algorithm == 'qmap' and repetition < 3")
    assert list(after.seconds) == list(before.query("algorithm == 'qmap'").seconds)


@pytest.mark.parametrize(
    ("changes", "reused"),
    [
        ({"title": "Other", "time_limit": 60, "sample_sizes": [40, 20]}, 72),
        ({"algorithms": [{"name": "MMF", "strengths": [0.1, 0.25, 0.5, 1.0]}]}, 24),
        ({"algorithms": [{"name": "mmf", "folds": 5}, plugin(pause=0)]}, 0),
        ({"seed": 2}, 0),
        ({"expert": {"gap": 0.3}}, 0),
        ({"blank_share": 0.1}, 0),
        ({"fresh": True}, 0),
    ],
)
def test_what_a_result_is_keyed_by(again, changes, reused):
    before = contents(again / "out")
    assert f" {reused} reused" in tally(again, **changes)
    assert contents(again / "out") == before


def test_changed_code_or_tables_serve_no_stale_result(again, monkeypatch):
    asia = read_network("asia")
    write_network(Network(asia.structure, asia.structure.uniform()), again / "asia.bif")
    assert " 36 reused" in tally(again, networks=["asia.bif", "alarm"])
    with (again / "mine.py").open("a") as source:
        source.write("EDITED = True\n")
    assert " 48 reused" in tally(again)
    monkeypatch.setattr(plan, "code_digest", lambda: "edited")
    assert " 0 reused" in tally(again)


def test_results_without_a_journal_are_computed_afresh(again):
    (again / "out" / journal.NAME).unlink()
    assert len(load_run(again / "out").records) == 72
    assert " 0 reused" in tally(again)


def test_only_the_guilty_fits_fail_and_they_are_retried(tmp_path, curves_of_one_metric):
    faults = {
        "1 / 0": "ZeroDivisionError: division by zero (mine.py, line",
        "raise SystemExit(4)": "SystemExit: 4",
        "10 ** 10 ** 10": "passed the time limit of 2 s",
        "os.kill(os.getpid(), signal.SIGKILL)": "its worker died (signal 9)",
    }
    algorithms = [*(plugin(fault, fault=fault) for fault in faults), plugin(fault="print('noise')"), "mapu"]
    config = config_in(tmp_path, repetitions=1, time_limit=2, algorithms=algorithms)
    result = CliRunner().invoke(main, ["run", str(config), "--out", str(tmp_path / "out")])
    assert result.exit_code == 1 and "mapu" in result.stdout and "ZeroDivisionError" in result.stderr
    failed = results(tmp_path / "out").query("status == 'failed'")
    assert list(failed.algorithm) == list(faults) and set(failed.sample_size) == {40}
    assert all(map(str.startswith, failed.error, faults.values()))
    assert preview(Plan(config), tmp_path / "out", False).endswith("8 reused, 4 to compute.")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("probabilities[3] = float('nan')", "a row of 'tub' is not finite"),
        ("probabilities[0] += 0.01", "a row of 'asia' does not sum to 1"),
        ("probabilities[:2] = -1, 2", "a probability of 'asia' is negative"),
        ("probabilities.resize(5, refcheck=False)", "the probabilities have shape (5,), not (36,)"),
    ],
)
def test_estimates_are_validated(tmp_path, fault, cause):
    good, bad = performed(tmp_path, algorithms=[plugin(fault=fault)])
    assert "kl_row" in good and bad == {"error": f"invalid estimate: {cause}."}


def test_a_plugin_that_writes_to_its_inputs_spoils_no_other_fit(tmp_path):
    fault = "problem.counts[:] = 0; problem.constraints.bounds[:] = -1; structure.row_of_cell[:] = 0"
    beside = performed(tmp_path, algorithms=[plugin(fault=fault), "cml"])[-1]
    assert beside | {"seconds": 0} == performed(tmp_path, algorithms=["cml"])[-1] | {"seconds": 0}


def test_a_fit_that_imported_something_is_timed_again(tmp_path):
    (tmp_path / "late_helper.py").write_text("")
    log = tmp_path / "log"
    config_in(tmp_path)
    with (tmp_path / "mine.py").open("a") as source:
        source.write("def late():\n    import late_helper\n")
    performed(tmp_path, algorithms=[plugin(fault="late()", log=str(log))])
    assert log.read_text() == "..."


def test_blank_cells_go_through_em(tmp_path):
    (whole,), (holed,) = (performed(tmp_path, sample_sizes=[200], blank_share=share) for share in (0, 0.3))
    assert json.loads(holed["diagnostics"])["em_converged"] and holed["kl_joint"] != whole["kl_joint"]
    cases = Cases.unweighted(np.zeros((10, 2000)))
    few, many = (blanked(cases[:size], 0.3, np.random.default_rng(0)).states for size in (50, 2000))
    assert np.array_equal(few, many[:, :50]) and np.mean(many == MISSING) == pytest.approx(0.3, abs=0.01)


def test_a_file_of_statements_and_scored_nodes(tmp_path):
    (tmp_path / "expert.txt").write_text("P(asia=yes) = 0.01\nP(smoke=yes) >= 0.9\n")
    settings = {"statements": "expert.txt", "constraint_counts": None, "scored_nodes": ["asia"]}
    mle, cml = performed(tmp_path, sample_sizes=[20], algorithms=["mle", "cml"], **settings)
    assert cml["kl_sum"] == pytest.approx(0, abs=1e-9) and mle["max_violation"] > 0.1
    assert Plan(tmp_path / "experiment.yaml").grid.constraint_counts == [2]


@pytest.mark.parametrize(
    "name", ["config.yaml", "records.csv", "provenance.json", "table-ranks.csv", journal.NAME]
)
def test_other_peoples_files_are_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("my own work\n" * 20)
    with pytest.raises(InputError, match=name):
        run(Plan(config_in(tmp_path)), tmp_path)
    assert (tmp_path / name).read_text() == "my own work\n" * 20


def test_a_dry_run_writes_nothing(tmp_path):
    config = config_in(tmp_path, algorithms=[plugin()])
    before = sorted(tmp_path.rglob("*"))
    result = CliRunner().invoke(main, ["run", str(config), "--out", str(tmp_path / "out"), "--dry-run"])
    assert result.exit_code == 0 and "6 fits: 0 reused, 6 to compute." in result.stdout
    assert sorted(tmp_path.rglob("*")) == before


def test_the_journal_has_no_write_ahead_log(again):
    with closing(sqlite3.connect(again / "out" / journal.NAME)) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_a_journal_from_a_later_version_is_refused(again):
    with closing(sqlite3.connect(again / "out" / journal.NAME)) as database:
        database.execute(f"PRAGMA user_version = {journal.FORMAT + 1}")
    with pytest.raises(InputError, match="Upgrade bnparam"):
        computed(again)


def test_a_folder_in_format_1_opens(tmp_path, curves_of_one_metric):
    """The fixture is a run killed after 8 of its 12 fits. It is never to be written anew."""
    out = shutil.copytree(ROOT / "tests/fixtures/run-format-1", tmp_path / "out")
    assert len(load_run(out).records) == 8 and "unfinished" in write_report(out).casefold()
    assert len(computed(tmp_path)) == 6


def test_results_that_a_run_replaces_are_archived(tmp_path):
    first, out = computed(tmp_path), tmp_path / "out"
    computed(tmp_path, repetitions=4)
    assert not list(out.glob("earlier-*"))
    computed(tmp_path, seed=2)
    [archive] = out.glob("earlier-*.zip")
    shutil.unpack_archive(archive, tmp_path / "earlier")
    assert results(tmp_path / "earlier").query("repetition < 3").kl_row.tolist() == first.kl_row.tolist()


def test_a_helper_on_an_extended_path_is_part_of_a_plugins_key(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "mine.py").write_text(
        f"import sys, numpy as np\nsys.path.insert(0, {str(tmp_path / 'lib')!r})\n"
        "from far_helper import ALPHA\n"
        "from bnparam_cli.estimators.contract import Estimate\n"
        "def estimate(problem, rng, options):\n"
        "    return Estimate(problem.structure.normalise(problem.counts + ALPHA), {'n': np.ones(2)})\n"
    )
    scores = []
    for alpha in (1, 1000):
        (tmp_path / "lib" / "far_helper.py").write_text(f"ALPHA = {alpha}\n")
        scores.append(computed(tmp_path, algorithms=[plugin()]).kl_row.mean())
    assert scores[0] < scores[1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"statements": "both.txt", "constraint_counts": None, "algorithms": ["cml"]},
            "lines 1 and 2 contradict",
        ),
        ({"sample_sizes": "1,500"}, "one number or several"),
        ({"algorithms": [plugin(**{"5": None})]}, "decimals with a point"),
    ],
)
def test_these_are_refused_before_any_work(tmp_path, changes, cause):
    (tmp_path / "both.txt").write_text("P(smoke=yes) > 0.6\nP(smoke=no) > 0.6\n")
    with pytest.raises(InputError, match=cause):
        Plan(config_in(tmp_path, **changes))


def test_a_files_orders_reach_the_estimators(tmp_path):
    (tmp_path / "expert.txt").write_text("order asia: no < yes\nP(asia=yes) <= 0.1\n")
    algorithms = [plugin(fault="assert structure.ascending(0) == [1, 0]")]
    records = performed(tmp_path, statements="expert.txt", constraint_counts=None, algorithms=algorithms)
    assert [record.get("error") for record in records] == [None, None]
