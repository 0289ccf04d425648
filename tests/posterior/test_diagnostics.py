import numpy as np
import pytest
from scipy.signal import lfilter

from bnparam_cli.posterior.sampler.rhat import convergence


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("n_draws", [8, 100, 1000])
def test_rhat_and_effective_size_are_those_of_arviz(n_draws):
    import arviz

    noise = np.random.default_rng(n_draws).normal(size=(8, 4, n_draws))
    draws = np.array(
        [lfilter([1], [1, -rho], each) for rho, each in zip([0, 0.5, 0.95, -0.5] * 2, noise, strict=True)]
    )
    draws[4] = draws[4].round()  # ties
    draws[5, 0] += 2  # a chain elsewhere
    draws[6, 1] *= 5  # a wider chain
    draws[7] = np.exp(3 * draws[7])  # heavy tails
    rhat, ess = convergence(draws)
    assert rhat == pytest.approx([arviz.rhat(each) for each in draws], rel=1e-9)
    assert ess == pytest.approx([arviz.ess(each) for each in draws], rel=1e-9)
