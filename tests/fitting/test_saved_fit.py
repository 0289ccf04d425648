import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

from bnparam_cli import InputError, fit, load, read_network
from bnparam_cli.formats import saved_fit
from tests.support import CASES, EXPERT, PUMP, ROOT, invoke

FIXTURE = ROOT / "tests/fixtures/format-1.bnparam"
PAIR = {"A": ["yes", "no"], "B": {"states": ["yes", "no"], "parents": ["A"]}}
FIRST = pd.DataFrame({"A": ["yes"] * 9 + ["no"], "B": ["yes"] * 9 + ["no"]})
SECOND = pd.DataFrame({"A": ["no"], "B": ["yes"]})


def reloaded(result, folder):
    result.save(folder / "fit.bnparam")
    return load(folder / "fit.bnparam")


def rewritten(path, change):
    with ZipFile(FIXTURE) as old, ZipFile(path, "w", ZIP_DEFLATED) as new:
        for name, data in change({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, data)
    return path


def npy(values):
    np.save(stream := BytesIO(), values)
    return stream.getvalue()


def with_header(**changes):
    return lambda parts: parts | {"fit.json": json.dumps(json.loads(parts["fit.json"]) | changes)}


def test_a_fit_comes_back_whole_and_holds_no_case(pump, tmp_path):
    back = reloaded(pump, tmp_path)
    pd.testing.assert_frame_equal(back.to_frame(), pump.to_frame())
    np.testing.assert_array_equal(back.draws, pump.draws)
    assert back.constraints.statements == pump.constraints.statements
    assert back.summary().split("Rows with")[1] == pump.summary().split("Rows with")[1]
    with ZipFile(tmp_path / "fit.bnparam") as archive:
        assert not any(b"P-101" in archive.read(name) for name in archive.namelist())
    back.save(tmp_path / "again.bnparam")
    assert (tmp_path / "again.bnparam").read_bytes() == (tmp_path / "fit.bnparam").read_bytes()


def test_format_1_opens_answers_and_continues():
    old = load(FIXTURE)
    assert old.draws.shape == (32, len(old.to_frame()))
    assert (old.history.cases, len(old.constraints), len(old.history.loans)) == (40, 12, 1)
    cell = old.to_frame().query("node == 'Load' and state == 'high'").index[0]
    assert old.query("P(Load=high)").probability == pytest.approx(old.draws[:, cell].mean())
    assert fit(FIXTURE, CASES, algorithm="cml").history.cases == 80


def test_format_1_with_blanks_and_a_loan_opens_whole_and_carries_less_than_it_counted(tmp_path):
    """The fixtures were written by the last version with format 1. They are never to be written anew."""
    old = load(path := FIXTURE.with_name("format-1-blanks.bnparam"))
    structure, estimate, [loan] = old.network.structure, old.estimate, old.history.loans
    held = {
        "draws": estimate.draws,
        "beliefs": estimate.beliefs,
        "lower": estimate.lower,
        "counts": old.counts,
    }
    with ZipFile(path) as archive:
        for name, values in (
            held | {"borrowed": [loan.counts], "experience": old.network.experience}
        ).items():
            np.testing.assert_array_equal(np.load(BytesIO(archive.read(f"{name}.npy"))), values)
    assert "line 25, Ben" in old.summary().split("\n\n")[0] and "Borrowed 200 cases" in old.summary()

    whole, blank = (structure.cells(structure.find(name)) for name in ("Load", "Wear"))
    for carried, counts in (old.carried(), old.counts), (loan.carried, loan.counts):
        assert np.all(carried <= counts) and np.array_equal(carried[whole], counts[whole])
    assert 0 < loan.carried[blank].sum() < loan.counts[blank].sum()

    back = reloaded(old, tmp_path)
    assert back.summary() == old.summary() and np.array_equal(back.carried(), old.carried())
    assert np.array_equal(fit(path).draws, old.draws) and fit(path, CASES).history.cases == 80


def test_it_serves_as_a_network(tmp_path):
    assert invoke("convert", FIXTURE, tmp_path / "pump.net").exit_code == 0
    np.testing.assert_allclose(
        read_network(tmp_path / "pump.net").probabilities, read_network(FIXTURE).probabilities
    )
    assert len(invoke("sample", FIXTURE, "--rows", 3).stdout.splitlines()) == 4


def test_decisions_utilities_and_the_files_layout_survive(tmp_path):
    (network := tmp_path / "act.net").write_text(
        """% A comment.
        decision Act { states = ("go" "stay"); }
        node Win { states = ("yes" "no"); }
        utility Pay { }
        potential (Act) { }
        potential (Win | Act) { data = ((0.5 0.5) (0.5 0.5)); }
        potential (Pay | Win) { data = (10 -1); }"""
    )
    result = fit(network, pd.DataFrame({"Act": ["go"], "Win": ["yes"]}), algorithm="mapu")
    for suffix in ".net", ".xdsl":
        result.save(direct := tmp_path / f"direct{suffix}")
        reloaded(result, tmp_path).save(later := tmp_path / f"later{suffix}")
        assert later.read_bytes() == direct.read_bytes()
        assert b"Pay" in later.read_bytes()


def test_two_batches_are_one(tmp_path):
    both = fit(reloaded(fit(PAIR, FIRST, algorithm="mle"), tmp_path), SECOND)
    assert both.query("P(B=yes | A=no)").probability == pytest.approx(0.5)
    assert (
        "Continued from a fit of 10 cases: 11 in all.\nMoved most:\n  0.000010 -> 0.50  P(B=yes | A=no)"
        in str(both)
    )
    assert "counts twice" in str(fit(both, SECOND))


def test_two_batches_give_the_posterior_of_both(tmp_path):
    cases, options = pd.read_csv(CASES).dropna(), {"draws": 200}
    first = reloaded(fit(PUMP, cases[:10], EXPERT, options=options), tmp_path)
    np.testing.assert_array_equal(
        fit(first, cases[10:]).draws, fit(PUMP, cases, EXPERT, options=options).draws
    )


def test_earlier_counts_stay_under_em():
    blank = pd.DataFrame({"A": ["no", None, "yes"], "B": ["yes", "yes", None]})
    batched, whole = (
        fit(fit(PAIR, FIRST, algorithm="mapu"), blank),
        fit(PAIR, [FIRST, blank], algorithm="mapu"),
    )
    pd.testing.assert_frame_equal(batched.to_frame(), whole.to_frame(), atol=1e-5)


def test_kept_and_trusted_tables_count_once(tmp_path):
    cases, lines = pd.read_csv(CASES).dropna(), ["keep Load", "trust Wear as 20 cases"]
    first = reloaded(fit(PUMP, cases[:10], lines, "mle"), tmp_path)
    whole = fit(PUMP, cases, lines, "mle").to_frame()
    for again in None, lines:
        pd.testing.assert_frame_equal(fit(first, cases[10:], again).to_frame(), whole)
    for new in "trust Temp as 5 cases", "trust Wear as 500 cases", "trust * as 20 cases":
        with pytest.raises(InputError, match="count them twice"):
            fit(first, cases[10:], new)


def test_new_statements_join_the_saved_ones_or_replace_them():
    first = fit(PAIR, FIRST, ["P(A=yes) <= 0.6", "P(B=yes | A=no) >= 0.3"], "cml")
    new = ["P(A=yes)<=0.6", "P(B=yes | A=yes) <= 0.8"]
    joined, replaced = fit(first, None, new), fit(first, None, new, replace_statements=True)
    assert (len(joined.constraints), len(replaced.constraints)) == (3, 2)
    np.testing.assert_allclose(joined.network.probabilities[::2], [0.6, 0.8, 0.3], atol=1e-4)
    np.testing.assert_allclose(replaced.network.probabilities[::2], [0.6, 0.8, 0], atol=1e-4)


def test_a_file_never_names_code_to_run(tmp_path):
    path = rewritten(tmp_path / "own.bnparam", with_header(algorithm="plugin.py:estimate"))
    with pytest.raises(InputError, match="Name it again"):
        fit(path, CASES)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_header(format=3), "Upgrade bnparam"),
        (with_header(nodes=[{"name": "A"}]), "damaged"),
        (with_header(nodes=[{"name": "A", "states": ["a"], "order": ["b"]}]), "damaged"),
        (with_header(statements=[]), "damaged"),
        (with_header(diagnostics={"unconverged_nodes": [99]}), "damaged"),
        (lambda parts: parts | {"fit.json": "[" * 100_000}, "damaged"),
        (lambda parts: parts | {"draws.npy": parts["draws.npy"][:-8]}, "damaged"),
        (lambda parts: parts | {"counts.npy": npy(np.array([{}] * 40))}, "damaged"),
        (lambda parts: parts | {"counts.npy": npy(np.full(40, np.nan))}, "out of range"),
        (lambda parts: parts | {"probabilities.npy": npy(np.ones(40))}, "no distributions"),
        (lambda parts: {"fit.json": parts["fit.json"]}, "damaged"),
    ],
)
def test_a_damaged_fit_is_refused(change, message, tmp_path):
    with pytest.raises(InputError, match=rf"bad\.bnparam: .*{message}"):
        load(rewritten(tmp_path / "bad.bnparam", change))


def test_any_flipped_byte_is_noticed_or_harmless(tmp_path):
    data, path, expected = FIXTURE.read_bytes(), tmp_path / "bad.bnparam", load(FIXTURE)
    for position in [*range(0, len(data), 53), *range(len(data) - 700, len(data))]:
        path.write_bytes(data[:position] + bytes([data[position] ^ 0x41]) + data[position + 1 :])
        try:
            found = saved_fit.read_fit(path)
        except InputError as error:
            assert "Check the path" not in str(error)
            continue
        np.testing.assert_array_equal(found.estimate.draws, expected.draws)
        np.testing.assert_array_equal(found.estimate.lower, expected.estimate.lower)


def test_an_oversized_fit_is_neither_read_nor_written(pump, tmp_path, monkeypatch):
    monkeypatch.setattr(saved_fit, "MAX_UNPACKED", 1000)
    for attempt in (lambda: load(FIXTURE)), lambda: pump.save(tmp_path / "big.bnparam"):
        with pytest.raises(InputError, match="too large"):
            attempt()
    assert not list(tmp_path.iterdir())
