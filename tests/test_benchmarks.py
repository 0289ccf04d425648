"""The inputs of the benchmarks."""

from importlib.util import find_spec

import numpy as np
import pytest

from benchmarks import real_tables
from benchmarks.studies import fitted_studies
from bnparam_cli.model.network import Structure
from tests.support import ROOT, node


@pytest.mark.skipif(not find_spec("rdata"), reason="the extra `benchmarks` is not installed")
def test_a_checkout_of_bnrep_gives_its_discrete_networks():
    (pump,) = fitted_studies(ROOT / "tests" / "fixtures" / "bnrep").values()
    found = {pump.structure.cell_label(cell): value for cell, value in enumerate(pump.probabilities)}
    assert found["P(Seal=yes)"] == pytest.approx(0.1)
    assert found["P(Load=high)"] == pytest.approx(0.2)
    assert found["P(Fail=yes | Load=mid, Seal=yes)"] == pytest.approx(0.4)


def test_signs_are_read_from_counts():
    structure = Structure(
        [node("C", 2, "Up", "Bump", "Down"), node("Up", 2), node("Bump", 3), node("Down", 2)]
    )
    up, bump, down = np.indices((2, 3, 2)).reshape(3, -1)
    rates = 0.4 + 0.2 * up + 0.2 * (bump == 1) - 0.2 * down
    truth = structure.normalise(np.append(np.column_stack([1 - rates, rates]), np.ones(7)))
    assert real_tables.clear_signs(structure, 50 * truth).tolist() == [1, 0, -1]
    assert not real_tables.clear_signs(structure, 2 * truth).any()
