"""Short calls run as plain Python. No result may depend on which calls those are."""

from copy import deepcopy

import numpy as np

from bnparam_cli import fit, predict, read_network
from bnparam_cli.formats.samples import sampled_csv
from bnparam_cli.model.compiled import Kernel
from tests.support import ROOT


def as_bytes(value):
    if isinstance(value, tuple):
        return [as_bytes(each) for each in value]
    return None if value is None else (np.asarray(value).dtype, np.asarray(value).tobytes())


def test_plain_python_gives_the_same_bits_as_compiled_code(monkeypatch):
    compared, call = set(), Kernel.__call__

    def both_ways(kernel, *arguments):
        if not kernel.steps:
            return call(kernel, *arguments)
        copies = deepcopy(arguments)
        with np.errstate(all="ignore"):
            plain = kernel.function(*copies)
        result = kernel.dispatcher(*arguments)
        assert as_bytes((plain, copies)) == as_bytes((result, arguments)), kernel.__name__
        compared.add(kernel.__name__)
        return result

    monkeypatch.setattr(Kernel, "__call__", both_ways)
    network, cases, expert = (ROOT / "examples" / name for name in ("pump.bif", "cases.csv", "expert.txt"))
    predict(fit(network, cases, expert).network, cases, "Fail")
    list(sampled_csv(read_network("child"), 20, np.random.default_rng(0)))
    assert compared >= {
        "_count",
        "_sample",
        "_join",
        "_eliminate",
        "_wire",
        "query",
        "expect",
    }
