"""Trials on a boundary get the verdict that a proved fit of the same data gives."""

import itertools
import math
import tracemalloc
from collections import Counter
from fractions import Fraction

import joblib
import numpy as np
import pytest
from scipy import sparse

import lasso_witness as lw
from lasso_witness._experiments import discrete_trials, ties
from lasso_witness._experiments.pursuit_trials import pursuit_outcome
from lasso_witness._experiments.trials import Outcome
from lasso_witness.designs import Gaussian, Rademacher, Resampled

COUNTS = np.random.default_rng(3).choice([0.0, 0, 1, 1, -1, 2], size=(12, 9))
DUMMIES = np.random.default_rng(4).choice([0.0, 1], size=(60, 10))


def proved_recovery(X, y, lam, truth):
    fit = lw.lasso(X, y, lam)
    assert fit.certificate.status == "proved"
    return bool(fit.certificate.unique) and np.array_equal(fit.signs, np.sign(truth))


def trials_of(design, signal, support, n, lam, count):
    """Yield the matrix behind each noiseless trial, with the support first, and its outcome."""
    sampler = design._sampler(np.array(signal, dtype=float), np.array(support))
    outcomes = sampler.windows(n, 0.0, lam, count, np.random.default_rng(0)).outcomes(lam)
    _, matrices = sampler.draw(n, count, np.random.default_rng(0))
    for trial, outcome in enumerate(outcomes):
        rows, counts = matrices.support(trial)
        others = sparse.csr_array(matrices.others(trial, np.arange(design.p - len(signal))))
        yield np.repeat(np.hstack([rows, others.toarray()]), counts, axis=0), outcome


CASES = {
    "two signs": (Rademacher(8), [1, 1], [0, 1], 6),
    "three signs": (Rademacher(7), [1, -2, 1], [0, 1, 2], 6),
    "many tied columns": (Rademacher(60), [1, -1], [0, 1], 10),
    "counted rows": (Resampled(COUNTS), [1, -1], [4, 2], 5),
    "listed rows": (Resampled(DUMMIES), [2], [3], 6),
    "sparse pilot": (Resampled(sparse.csc_array(DUMMIES[:20])), [1, 1], [3, 0], 6),
}


# Coefficients often vanish at 1/3, 3/5 and 1. The first two floats are a little smaller.
@pytest.mark.parametrize("lam", [None, 0.125, 1 / 3, 0.6, 1.0])
@pytest.mark.parametrize("case", CASES)
def test_each_noiseless_trial_gets_the_verdict_of_a_proved_fit(case, lam):
    design, signal, support, n = CASES[case]
    truth, seen = np.append(signal, np.zeros(design.p - len(signal))), set()
    for X, outcome in trials_of(design, signal, support, n, lam, 50):
        # Without noise, if any penalty recovers the signs then every small one does.
        assert proved_recovery(X, X @ truth, lam or 2.0**-20, truth) == (
            outcome == Outcome.RECOVERED
        )
        seen.add(outcome)
    assert lam or {Outcome.RECOVERED, Outcome.TIE} <= seen


def test_unpacking_in_pieces_and_in_stages_keeps_every_verdict(monkeypatch):
    monkeypatch.setattr(discrete_trials, "_BYTES_AT_ONCE", 1)
    monkeypatch.setattr(ties, "_FIRST_COLUMNS", 1)
    truth = np.append([1.0, -1.0], np.zeros(58))
    for X, outcome in trials_of(Rademacher(60), [1, -1], [0, 1], 11, 0.125, 60):
        assert proved_recovery(X, X @ truth, 0.125, truth) == (outcome == Outcome.RECOVERED)


def test_two_signs_among_eight_columns():
    # Proved fits give 0.56. The strict witness alone passes in 0.23 of the trials.
    options = {"n": 6, "lam": 0.125, "trials": 4000, "rng": 0}
    result = lw.recovery_probability(Rademacher(8), [1, 1], **options)
    assert result.probability == pytest.approx(0.56, abs=0.025)


def test_tied_trials_give_the_same_numbers_on_any_workers(monkeypatch):
    monkeypatch.setattr("lasso_witness._experiments.runner._NUMBERS_IN_A_BATCH", 500)
    options = {"n": 10, "lam": 0.6, "trials": 600, "rng": 0}
    with joblib.parallel_config(backend="threading"):
        one, three = (
            lw.recovery_probability(Rademacher(8), [1, 1], n_jobs=workers, **options)
            for workers in (1, 3)
        )
    assert one.failures == three.failures
    assert one.ties > 0


def enumerated(rows, n, succeeds):
    """Return the exact probability of an event, over all samples of n of the rows."""
    total = 0
    for sample in itertools.combinations_with_replacement(range(len(rows)), n):
        orders = math.factorial(n) // math.prod(map(math.factorial, Counter(sample).values()))
        total += orders * succeeds(np.array(rows, dtype=float)[list(sample)])
    return Fraction(total, len(rows) ** n)


def close(estimate, exact, trials):
    return abs(estimate - exact) <= 4 * math.sqrt(exact * (1 - exact) / trials)


@pytest.mark.parametrize("lam", [0.125, 0.5])
def test_the_probability_matches_full_enumeration(lam):
    # A row and its negative are the same equation, so the first entry can be 1.
    rows, truth = [(1, *rest) for rest in itertools.product([1, -1], repeat=3)], [1, 1, 0, 0]
    exact = enumerated(rows, 4, lambda X: proved_recovery(X, X @ truth, lam, truth))
    assert 0.1 < exact < 0.9
    for design in Rademacher(4), Resampled(rows):
        [row] = lw.phase_transition(design, [1, 1], n=4, lam=lambda n: lam, trials=3000, rng=0)
        assert close(row["probability"], exact, 3000)


def test_basis_pursuit_matches_full_enumeration():
    rows, truth = [(1, *rest) for rest in itertools.product([1, -1], repeat=3)], [1, 1, 0, 0]

    def recovers(X):
        # With two true signs no dual exceeds 1, so basis pursuit agrees with a small penalty.
        expected = proved_recovery(X, X @ truth, 2.0**-20, truth)
        assert (pursuit_outcome(X, np.arange(2), np.ones(2)) == Outcome.RECOVERED) == expected
        return expected

    exact = enumerated(rows, 4, recovers)
    options = {"n": 4, "method": "basis_pursuit", "trials": 600, "rng": 0}
    assert close(lw.phase_transition(Rademacher(4), [1, 1], **options).probability[0], exact, 600)


@pytest.mark.parametrize(
    ("length", "outcome"),
    [(1 - 1e-8, Outcome.RECOVERED), (1, Outcome.TIE), (1 + 1e-8, Outcome.FALSE_INCLUSION)],
)
def test_basis_pursuit_tells_a_near_copy_from_a_copy(length, outcome):
    X = np.random.default_rng(0).standard_normal((12, 8))
    X[:, 7] = length * X[:, 0]
    assert pursuit_outcome(X, np.arange(2), np.ones(2)) == outcome


@pytest.mark.parametrize(("lam", "expected"), [(np.nextafter(1, 0), 1), (1, 0)])
def test_the_last_float_before_a_coefficient_vanishes(lam, expected):
    result = lw.recovery_probability(Rademacher(1), [1], n=7, lam=lam, trials=50, rng=0)
    assert result.probability == expected


def test_noise_too_small_for_floats_still_decides_a_vanishing_coefficient():
    result = lw.recovery_probability(Rademacher(1), [1], n=7, noise=1e-30, lam=1, trials=400, rng=0)
    assert close(result.probability, 0.5, 400)


def test_a_huge_gaussian_sample_keeps_the_sign_half_the_time_at_the_edge():
    result = lw.recovery_probability(Gaussian(1), [1], n=10**18, lam=1, trials=2000, rng=0)
    assert close(result.probability, 0.5, 2000)


@pytest.mark.parametrize("kind", ["pilot", "covariance"])
def test_a_window_of_one_point_is_a_failure(kind):
    # The true column is the mean of the others, so their duals average 1 at every penalty.
    X = np.random.default_rng(0).integers(-9, 10, size=(30, 3)).astype(float)
    X[:, 2] = 2 * X[:, 0] - X[:, 1]
    design = Resampled(X) if kind == "pilot" else Gaussian(3, X.T @ X / 30)
    result = lw.recovery_probability(design, [1], n=20, noise=1, trials=2000, rng=0)
    assert result.probability == 0
    assert result.failures.tie > 0.4


def test_a_plan_counts_ties_that_do_no_harm():
    # Column 1 is 1 wherever column 0 is, so its dual is always 1. The solution is unique as soon
    # as the first two rows have both been drawn.
    design = Resampled([[1, 1], [0, 1], [0, 0], [0, 0]])
    plan = lw.sample_size(design, [1], noise=0, rng=0)

    def exact(n):
        return 1 - 2 * 0.75**n + 0.5**n

    assert exact(plan.n - 2) < 0.9 <= exact(plan.n)
    assert close(plan.check.probability, exact(plan.n), plan.check.trials)
    assert "at most 1/2" not in plan.reason


def test_thousands_of_tied_columns_are_not_all_unpacked():
    def peak(noise):
        tracemalloc.start()
        lw.recovery_probability(Rademacher(200_000), [1, 1], n=22, noise=noise, trials=6, rng=0)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(0)  # loading the kernel is not the trials' memory
    assert peak(0) < 1.2 * peak(1)


def test_a_tie_too_large_to_hold_is_refused(monkeypatch):
    monkeypatch.setattr(ties, "MAX_TRIAL_ENTRIES", 5)
    with pytest.raises(ValueError, match=r"tied columns.*smaller n or p"):
        lw.recovery_probability(Resampled(DUMMIES), [1], n=8, rng=0)
