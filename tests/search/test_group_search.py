"""The search for groups and tasks, judged by the optimality conditions in extended precision."""

import numpy as np
import pytest
import real_data
from scipy import sparse
from sklearn.linear_model import MultiTaskLasso

from lasso_witness._model.problem import read_problem
from lasso_witness._proof.floating.working_set import WorkingSet
from lasso_witness._search.groups import search as search_module
from lasso_witness._search.groups.search import GroupSearch
from lasso_witness._support.arrays import to_dense

PRECISION = 3e-13


class Case:
    """A problem and its search, with the scaled matrix written out for the checks."""

    def __init__(self, X, y, **options):
        self.scaled = scaled = read_problem(X, y, multitask=np.ndim(y) == 2, **options).scaled
        self.groups, self.search = scaled.penalty.groups, GroupSearch(WorkingSet(scaled))
        root = np.ones(scaled.n) if scaled.row_weight is None else np.sqrt(scaled.row_weight)
        self.A = to_dense(scaled.gather(np.arange(scaled.width))).T * root[:, None]
        self.Y = scaled.tasks * root
        self.ridge = np.zeros(scaled.width) if scaled.ridge is None else scaled.ridge
        free = self.A[:, scaled.penalty.unpenalised]
        rest = self.Y - (free @ np.linalg.lstsq(free, self.Y.T)[0]).T
        self.lam_max = self.groups.lengths(rest @ self.A * scaled.inverse_l1_weight).max()

    def solve(self, ratio, allowed=None):
        """Solve at lam_max/ratio, check all that the search promises, and list the groups."""
        scaled, lam = self.scaled, self.lam_max / ratio
        columns, coefs, conditioning = self.search.one(lam, allowed)
        self.W = W = np.zeros((len(self.Y), scaled.width))
        W[:, columns] = coefs
        lengths = self.groups.lengths(W * scaled.l1_weight)
        selected, penalised = lengths > 0, scaled.penalty.penalised
        members = self.groups.columns_of(selected)
        assert sorted(columns[penalised[columns]]) == sorted(members[penalised[members]])
        assert not scaled.penalty.excluded[columns].any()

        residuals = self.Y - W[:, columns].astype(np.longdouble) @ self.A[:, columns].T
        pulls = (residuals @ self.A).astype(float) - self.ridge * W
        size = scaled.y_norm + np.linalg.norm(W * scaled.norm)
        noise = PRECISION * (scaled.norm * size + lam * scaled.l1_weight)
        ideal = np.zeros_like(W)
        ideal[:, members] = W[:, members] / lengths[self.groups.of[members]]
        ideal *= lam * scaled.l1_weight**2
        moving = np.union1d(columns, scaled.penalty.unpenalised)
        assert (np.abs(pulls - ideal) / noise)[:, moving].max(initial=0) < 1
        beyond_noise = np.maximum(np.abs(pulls) - noise, 0) * scaled.inverse_l1_weight
        resting = ~selected if allowed is None else allowed & ~selected
        assert (self.groups.lengths(beyond_noise)[resting] <= lam).all()

        smallest = self.smallest_eigenvalue(columns[~penalised[columns]], selected)
        assert smallest > 1e-13
        assert 0 < conditioning < 100 * smallest
        return np.flatnonzero(selected).tolist()

    def smallest_eigenvalue(self, free, selected):
        q, width = self.W.shape
        patterns = [np.outer(task, np.arange(width) == j) for j in free for task in np.eye(q)]
        of = np.append(self.groups.of, -1)[:width]
        patterns += [self.W * (of == group) for group in np.flatnonzero(selected)]
        if not patterns:
            return 1.0
        fits = np.array([np.append(W @ self.A.T, W * np.sqrt(self.ridge)) for W in patterns])
        fits /= np.linalg.norm(fits, axis=1, keepdims=True)
        return np.linalg.eigvalsh(fits @ fits.T)[0]


def draw(rng, n, p, q=None, rho=0.0):
    X = rng.standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    return X, respond(rng, X, q)


def respond(rng, X, q=None):
    n, p = X.shape
    truth = rng.standard_normal((p, q or 1)) * (rng.random((p, 1)) < 8 / p)
    y = X @ truth + 0.3 * rng.standard_normal((n, q or 1))
    return y if q else y[:, 0]


def awkward(seed):
    """Draw a small problem with a random choice of options and of what makes data hard."""
    rng = np.random.default_rng(seed)
    n, p, q = rng.integers(3, 40), rng.integers(2, 70), rng.choice([None, None, 1, 2, 5])
    X, y = draw(rng, n, p, q, rng.choice([0, 0.9, 0.99]))
    labels = rng.integers(max(1, p // rng.choice([1, 3, 10])), size=p)
    if rng.random() < 0.3:
        X = (X > 0.8).astype(float)
    if rng.random() < 0.3:
        X[:, rng.integers(p, size=2)] = [0.0, 3.0]
    if rng.random() < 0.25:
        X *= 10.0 ** rng.uniform(-3, 3, p)
    if rng.random() < 0.3:
        X, labels = np.hstack([X, -X]), np.concatenate([labels, labels + p])
    options = {"intercept": rng.random() < 0.5}
    options["standardize"] = options["intercept"] and rng.random() < 0.5
    if q is None or rng.random() < 0.4:
        options["groups"] = labels
    if rng.random() < 0.3:
        options["sample_weight"] = np.append(rng.choice([0, 0.5, 1, 7], n - 2), [1, 2])
    if rng.random() < 0.2:
        options["ridge"] = rng.choice([1e-3, 1.0])
    if rng.random() < 0.3:
        weights = rng.choice([0, np.inf, 1, 2.5], X.shape[1], p=[0.05, 0.1, 0.45, 0.4])
        options["penalty_weight"] = weights
        if "groups" in options:
            options["penalty_weight"] = dict(zip(labels.tolist(), weights, strict=True))
    return Case(sparse.csc_array(X) if rng.random() < 0.3 else X, y, **options), rng


# The later seeds reach rare turns: a runaway extrapolation, a dependence that cancellation hides,
# a drifting state, copies of a group whose directions are inexact, a swap that rounding alone
# suggests, and Newton steps along a contour.
@pytest.mark.parametrize("seed", [*range(60), 856, 4842, 8473, 8212, 1551, 6257, 6916, 12882])
def test_awkward_problems_are_solved_from_cold_and_warm_starts(seed):
    case, rng = awkward(seed)
    if case.lam_max < 1e-9:  # the free columns fit every row
        case.lam_max = 1.0
    for ratio in rng.choice([0.5, 1, 1.5, 10, 100, 1e4, 1e6], 3, replace=False):
        case.solve(ratio)


@pytest.mark.parametrize("seed", range(60, 80))
def test_newton_needs_no_help_from_descent(seed, monkeypatch):
    monkeypatch.setattr(search_module, "_sweeps_worth_trying", lambda part: 0)
    test_awkward_problems_are_solved_from_cold_and_warm_starts(seed)


def test_an_orthogonal_design_shrinks_each_group():
    case = Case(np.eye(6), [3.0, 4.0, 0.6, 0.8, -6.0, 8.0], groups=[0, 0, 1, 1, 2, 2])
    assert case.solve(5) == [0, 2]
    coef = case.scaled.user_coefs(np.arange(6), case.W)[0][0]
    np.testing.assert_allclose(coef, [1.8, 2.4, 0, 0, -4.8, 6.4], rtol=1e-14)


def test_a_group_exactly_at_its_knot_is_left_out():
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((6, 6)))[0]
    y = rotation @ [3.0, 4.0, 0.6, 0.8, -6.0, 8.0]
    case = Case(rotation, y, groups=[0, 0, 1, 1, 2, 2])
    assert [case.solve(ratio) for ratio in (1, 2, 10, 11, 10)] == [
        [],
        [2],
        [0, 2],
        [0, 1, 2],
        [0, 2],
    ]


def test_tasks_agree_with_scikit_learn():
    X, y = draw(np.random.default_rng(0), 30, 50, 3, 0.5)
    case = Case(X, y)
    case.solve(10)
    lam = np.linalg.norm(X.T @ y, axis=1).max() / 30 / 10
    peer = MultiTaskLasso(lam, fit_intercept=False, tol=1e-14, max_iter=10**5).fit(X, y)
    coef = case.scaled.user_coefs(np.arange(50), case.W)[0]
    np.testing.assert_allclose(coef, peer.coef_, atol=1e-9)


@pytest.mark.parametrize("q", [None, 2])
def test_a_jump_from_a_tiny_penalty_back_to_lam_max_leaves_nothing(q):
    rng = np.random.default_rng(10)
    for _ in range(20):
        case = Case(*draw(rng, 18, 18, q, 0.99), groups=np.zeros(18, dtype=int), intercept=True)
        assert [case.solve(ratio) for ratio in (1e6, 1)] == [[0], []]


@pytest.mark.parametrize("q", [None, 3])
@pytest.mark.parametrize("rho", [0.0, 0.99])
@pytest.mark.parametrize("ratio", [100, 1e6])
def test_more_columns_than_rows_are_selected(q, rho, ratio):
    case = Case(*draw(np.random.default_rng(1), 40, 400, q, rho), groups=np.arange(400) // 8)
    assert 8 * len(case.solve(ratio)) > 40


@pytest.mark.parametrize("q", [None, 3])
def test_the_first_of_duplicated_groups_is_kept(q):
    X, y = draw(np.random.default_rng(2), 50, 60, q, 0.8)
    alone = Case(X, y, groups=np.arange(60) // 3)
    thrice = Case(np.hstack([X, X, -X]), y, groups=np.arange(180) // 3)
    for ratio in (2, 10, 100, 1e4):
        assert thrice.solve(ratio) == alone.solve(ratio)


def test_a_column_that_is_the_mean_of_two_others_leaves_a_vertex():
    rng = np.random.default_rng(3)
    X = rng.standard_normal((20, 4))
    X = np.column_stack([X[:, :2].mean(axis=1), X, X[:, 1:3].mean(axis=1)])
    case = Case(X, X @ [1, 3, 1, 2, 0, 1.0], groups=np.arange(6))
    assert len(case.solve(100)) == 3


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_factors_may_have_all_their_levels(store):
    rng = np.random.default_rng(4)
    X = np.hstack([np.eye(4)[rng.integers(4, size=60)] for _ in range(30)])
    case = Case(store(X), respond(rng, X), groups=np.arange(120) // 4, intercept=True)
    for ratio in (3, 100, 1e6):
        assert case.solve(ratio)


@pytest.mark.parametrize("q", [None, 2])
def test_columns_may_have_very_different_units(q):
    rng = np.random.default_rng(5)
    X, y = draw(rng, 60, 40, q, 0.5)
    case = Case(X * 10.0 ** rng.integers(-6, 7, 40), y, groups=np.arange(40) // 4, intercept=True)
    for ratio in (10, 1e6, 1e12):
        assert case.solve(ratio)


@pytest.mark.parametrize("q", [None, 2])
def test_tall_data(q):
    X, y = draw(np.random.default_rng(6), 18_000, 60, q, 0.9)
    case = Case(X, y, groups=np.arange(60) % 20, intercept=True)
    assert case.scaled.X.tall
    assert len(case.solve(2)) < len(case.solve(1e4))


def test_a_few_huge_groups():
    case = Case(*draw(np.random.default_rng(7), 30, 3000), groups=np.arange(3000) % 3)
    assert case.solve(50)


def test_only_allowed_groups_are_selected():
    case = Case(*draw(np.random.default_rng(8), 40, 60), groups=np.arange(60) // 3)
    everything = case.solve(20)
    allowed = np.arange(20) % 2 == 0
    assert not allowed[everything].all()
    assert allowed[case.solve(20, allowed)].all()
    assert case.solve(20, np.zeros(20, dtype=bool)) == []
    assert case.solve(20) == everything


@pytest.mark.parametrize("lam", [0.0, 1e-300, 1e-30, 1e300, np.inf])
@pytest.mark.parametrize("spread", [0, 150])
def test_the_search_ends_with_finite_numbers_at_any_scale(lam, spread):
    rng = np.random.default_rng(9)
    X, y = draw(rng, 10, 30)
    X *= 10.0 ** rng.integers(-spread, spread + 1, 30)
    scaled = read_problem(X, y, groups=np.arange(30) // 3, intercept=True).scaled
    columns, coefs, _ = GroupSearch(WorkingSet(scaled)).one(lam)
    assert columns[0] == 30
    assert np.isfinite(coefs).all()


@pytest.mark.parametrize("tasks", [False, True])
def test_mutations_by_position_and_drugs_as_tasks(tasks):
    table = real_data.read("hiv_nrti.csv.gz").dropna()
    X, y = table.iloc[:, 6:], np.log(table.iloc[:, :6])
    if tasks:
        case = Case(X.to_numpy(float), y.to_numpy(), intercept=True)
    else:
        positions = [name[1:-1] for name in X.columns]
        case = Case(X.to_numpy(float), y.to_numpy()[:, 0], groups=positions, intercept=True)
    assert len(case.solve(10)) < len(case.solve(300))
