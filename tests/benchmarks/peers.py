"""Other solvers, as calls that return coefficients. ``tol=None`` means the default settings."""

import celer
import numpy as np
import skglm
from scipy import sparse
from sklearn import linear_model

from lasso_witness.losses import Logistic, Poisson

TOLERANCES = [10.0**-power for power in range(1, 15)]
# LARS takes one pass over X for each knot, which on the largest problems is minutes.
LARS_MAX_ENTRIES = 2 * 10**7
# liblinear penalises its intercept; this divides that penalty.
INTERCEPT_SCALING = 1000


def scikit_learn(work, tol):
    tuned = {"tol": tol, "max_iter": 10**6, "precompute": work.n > work.p, "copy_X": False}
    model = linear_model.Lasso(work.lam, fit_intercept=False, **(tuned if tol else {}))
    return model.fit(work.X, work.y).coef_


def celer_fit(work, tol):
    tuned = {"tol": tol, "max_iter": 1000, "max_epochs": 10**6}
    model = celer.Lasso(work.lam, fit_intercept=False, **(tuned if tol else {}))
    return model.fit(work.X, work.y).coef_


def skglm_fit(work, tol):
    tuned = {"tol": tol, "max_iter": 1000, "max_epochs": 10**6}
    model = skglm.Lasso(work.lam, fit_intercept=False, **(tuned if tol else {}))
    return model.fit(work.X, work.y).coef_


def lasso_lars(work, _):
    model = linear_model.LassoLars(work.lam, fit_intercept=False, fit_path=False, max_iter=10**5)
    return model.fit(work.X, work.y).coef_


def lars_knots(work, lam_min, **options):
    gram = "auto" if work.n > work.p else None
    return linear_model.lars_path(
        work.X, work.y, Gram=gram, method="lasso", alpha_min=lam_min, max_iter=10**5, **options
    )


def lars_fit(work, _):
    return lars_knots(work, work.lam, return_path=False)[2]


def lars_on_grid(work, knots):
    """Interpolate LARS's knots. The benchmark leaves this out of its time."""
    alphas, _, coefs = knots
    # A coefficient that has just left the path is left at rounding error, not zero.
    coefs = np.where(np.abs(coefs) < 1e-12 * np.abs(coefs).max(), 0.0, coefs)
    return np.array([np.interp(-work.lams, -alphas, row) for row in coefs]).T


def scikit_learn_path(work, tol):
    tuned = {"tol": tol, "max_iter": 10**6}
    return linear_model.lasso_path(work.X, work.y, alphas=work.lams, **(tuned if tol else {}))[1].T


def celer_path(work, tol):
    tuned = {"tol": tol, "max_iter": 1000}
    return celer.celer_path(work.X, work.y, "lasso", alphas=work.lams, **(tuned if tol else {}))[
        1
    ].T


def skglm_logistic(work, tol):
    tuned = {"tol": tol, "max_iter": 1000}
    model = skglm.SparseLogisticRegression(work.lam, **(tuned if tol else {}))
    return model.fit(work.X, work.y).coef_.ravel()


def liblinear(work, tol):
    tuned = {"tol": tol, "max_iter": 1000}
    model = linear_model.LogisticRegression(
        C=1 / (work.n * work.lam),
        l1_ratio=1,
        solver="liblinear",
        intercept_scaling=INTERCEPT_SCALING,
        random_state=0,
        **(tuned if tol else {}),
    )
    return model.fit(work.X, work.y).coef_.ravel()


def skglm_poisson(work, tol):
    solver = skglm.solvers.ProxNewton(**({"tol": tol, "max_iter": 1000} if tol else {}))
    parts = skglm.datafits.Poisson(), skglm.penalties.L1(work.lam), solver
    return skglm.GeneralizedLinearEstimator(*parts).fit(work.X, work.y).coef_


FOR_LOSS = {
    Logistic: {"skglm": skglm_logistic, "liblinear": liblinear},
    Poisson: {"skglm": skglm_poisson},
}
ITERATIVE = {"scikit-learn": scikit_learn, "celer": celer_fit, "skglm": skglm_fit}
ITERATIVE_PATHS = {"scikit-learn": scikit_learn_path, "celer": celer_path}


def direct(work):
    if sparse.issparse(work.X) or work.n * work.p > LARS_MAX_ENTRIES:
        return {}
    return {"LassoLars": lasso_lars, "lars_path": lars_fit}
