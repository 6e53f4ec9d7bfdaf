"""Results say what they assumed, and those that version 0.1.0 pickled still open."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import lasso_witness as lw
from lasso_witness.designs import AR1, Equicorrelated, Gaussian, Rademacher, Resampled

SIGMA = pd.DataFrame([[4, 1, 0], [1, 2, 0.5], [0, 0.5, 1]], columns=list("abc"))
PILOT = np.array([[1.0, 0, 2], [0, 1, 0], [1, 1, 0], [3, 0, -1]])


def facts(result):
    text = repr(result)
    assert text.isascii()
    return dict(re.findall(r"^  (\w+)  +(.*)$", text.split("\n\n")[0], flags=re.MULTILINE))


def test_a_plan_needs_the_noise():
    with pytest.raises(TypeError, match="noise"):
        lw.sample_size(Gaussian(200), [0.5, -0.5] * 5)


def test_a_plan_shows_every_assumption():
    plan = lw.sample_size(Gaussian(200), [0.5, -0.5] * 5, noise=1, rng=0)
    assert 300 < plan.n < 335
    assert facts(plan) == {
        "design": "Gaussian, p = 200, k = 10",
        "signal": "0.5, -0.5, 0.5, -0.5, 0.5, -0.5, 0.5, -0.5 and 2 more, of size 0.5",
        "support": "the first k columns",
        "noise": "1",
        "target": "0.9",
        "n": str(plan.n),
        "lam": f"{plan.lam:.6g}",
        "probability": facts(plan.check)["probability"],
        "trials": "2000 for each size, 8000 for the check",
    }


def test_a_plan_that_needed_no_search_shows_them_too():
    plan = lw.sample_size(Gaussian(3, SIGMA), [2, -3], support=[2, 0], noise=0, max_n=1)
    assert facts(plan) == {
        "design": "Gaussian, given covariance, p = 3, k = 2",
        "signal": "2, -3",
        "support": "c, a",
        "noise": "0",
        "target": "0.9",
        "n": "none",
    }


def test_a_probability_shows_every_assumption():
    result = lw.recovery_probability(Gaussian(9, AR1(0.5)), 2, support=[7, 1], n=30, trials=20)
    assert facts(result).items() >= {
        ("design", "Gaussian, AR1(0.5), p = 9, k = 2"),
        ("signal", "each 2"),
        ("support", "7, 1"),
        ("noise", "0"),
        ("n", "30"),
        ("lam", "any"),
        ("trials", "20"),
    }


def test_a_sweep_shows_each_assumption_once_or_in_every_row():
    result = lw.phase_transition(Rademacher(9), lambda k: 1 / k, k=[2, 4], n=30, trials=20)
    assert facts(result) == {
        "design": "Rademacher",
        "p": "9",
        "support": "the first k columns",
        "noise": "0",
        "n": "30",
        "lam": "any",
        "trials": "20",
    }
    assert re.search(r"k +signal.*\n +2 +each 0.5 .*\n +4 +each 0.25 ", repr(result))
    assert result.signals == ((0.5,) * 2, (0.25,) * 4)
    assert result.supports == ((0, 1), (0, 1, 2, 3))


@pytest.fixture(scope="module")
def released():
    """Objects that version 0.1.0 pickled, under the private names that it gave their classes."""
    return pickle.loads((Path(__file__).parent / "pickles" / "0.1.0.pickle").read_bytes())


def test_released_designs_behave_as_new_ones(released):
    laws = None, AR1(0.5), Equicorrelated(0.3), SIGMA
    designs = [Rademacher(3), *(Gaussian(3, law) for law in laws)]
    designs += [Resampled(PILOT), Resampled(sparse.csc_array(PILOT))]
    for old, new in zip(released["designs"], designs, strict=True):
        assert (repr(old), old.feature_names) == (repr(new), new.feature_names)
        assert repr(old).isascii()
        assert old.draw(5, [1, -1], rng=0).X.shape == (5, 3)
        first, second = (
            lw.recovery_probability(design, [1, -1], n=6, lam=0.3, trials=2000, rng=0)
            for design in (old, new)
        )
        # Another LAPACK may give a covariance's root other signs, and so other draws.
        assert_allclose(first.probability, second.probability, atol=5 * first.stderr)


def test_released_results_claim_only_what_they_recorded(released):
    for name in "probability", "plan", "no plan", "sweep":
        shown = facts(released[name])
        assert shown["signal"] == shown["support"] == "not recorded"
    assert released["plan"]
    assert facts(released["plan"])["noise"] == "0.5"
    assert not released["no plan"]
    assert facts(released["no plan"])["noise"] == "not recorded"
