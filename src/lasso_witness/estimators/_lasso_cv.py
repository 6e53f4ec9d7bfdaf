"""The lasso at a penalty chosen by cross-validation."""

from __future__ import annotations

from typing import Any, Self

from numpy.typing import ArrayLike

from .._inference.cross_validation import Rule
from .._support.arrays import MatrixLike
from .._support.results import public
from ._cross_validated import DEFAULT_COUNT, DEFAULT_EPS, CrossValidated
from ._regressor import ProvedRegressor


@public("lasso_witness.estimators")
class LassoCV(ProvedRegressor, CrossValidated):
    """The proved lasso at a penalty chosen by cross-validation.

    The proof is about the optimiser, not about the truth: it says that these are the signs
    that the lasso gives at ``alpha_``. Cross-validation aims at prediction, and usually picks a
    penalty small enough to let in irrelevant columns.

    Where a fold has many minimisers, the one of least ℓ2 norm is scored, as :class:`Lasso` would
    return it. The choice therefore does not depend on the order of the columns.

    Parameters
    ----------
    eps : float, default 1e-3
        The ratio of the smallest penalty in the grid to the largest, which is ``lam_max``.
        With this default, a grid whose smallest penalty has the least error is continued at the
        same spacing, by a factor of 1000 at a time, down to 1e-12 of ``lam_max`` at most.
        So is one whose error has levelled off before a column in small units could enter.
    alphas : int or array, default 100
        The number of penalties in that grid, evenly spaced in their logarithm, or the penalties.
    fit_intercept : bool, default True
        Whether to fit an unpenalised intercept.
    cv : int, splitter or iterable of (train, test), optional
        As in scikit-learn; by default five consecutive folds.
    rule : {"min", "1se"}, default "min"
        Take the penalty of least mean error, or the largest one whose mean error is within
        one standard error (over the folds) of that.
    n_jobs : int, optional
        The number of workers that share the folds, as for :func:`~lasso_witness.lasso_cv`.
    standardize, penalty_weight, ridge, positive
        As for :func:`~lasso_witness.lasso`. Each fold is standardised by its own training rows,
        and a column that is constant in those is held at zero there.
    n_alphas : int, optional
        The number of penalties, under the name that scikit-learn 1.6 has for it.
    precompute, copy_X, max_iter, tol, verbose, random_state, selection
        These settings of scikit-learn's solver are accepted and have nothing to do.

    Attributes
    ----------
    alpha_ : float
        The chosen penalty.
    alphas_ : ndarray of shape (m,)
        The penalties tried, in decreasing order.
    mse_path_ : ndarray of shape (m, folds)
        The mean squared test errors. A fold whose test rows have no weight is left out.
    coef_, intercept_, certificate_, dual_, dual_gap_, n_iter_, options_
        As for :class:`Lasso`, fitted to all the rows at ``alpha_``.
    n_features_in_, feature_names_in_
        As for :class:`Lasso`.

    Examples
    --------
    >>> import numpy as np
    >>> from lasso_witness.estimators import LassoCV
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 20))
    >>> y = 3 * X[:, 0] - 2 * X[:, 1] + rng.normal(size=100)
    >>> least, cautious = LassoCV().fit(X, y), LassoCV(rule="1se").fit(X, y)
    >>> cautious.alpha_ > least.alpha_
    True
    >>> np.flatnonzero(cautious.coef_)
    array([0, 1])
    """

    precompute: Any = "auto"
    verbose: bool | int = False

    def __init__(
        self,
        *,
        eps: float = DEFAULT_EPS,
        alphas: int | ArrayLike | None = DEFAULT_COUNT,
        fit_intercept: bool = True,
        cv: Any = None,
        rule: Rule = "min",
        n_jobs: int | None = None,
        standardize: bool = False,
        penalty_weight: ArrayLike | None = None,
        ridge: float = 0.0,
        positive: bool | ArrayLike = False,
        n_alphas: int | None = None,
        precompute: Any = "auto",
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        verbose: bool | int = False,
        random_state: Any = None,
        selection: str = "cyclic",
    ) -> None:
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.rule = rule
        self.n_jobs = n_jobs
        self.standardize = standardize
        self.penalty_weight = penalty_weight
        self.ridge = ridge
        self.positive = positive
        self.n_alphas = n_alphas
        self.precompute = precompute
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.selection = selection

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the penalty, then solve the lasso on all the rows and prove its signs.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, p)
            The design.
        y : array of shape (n,)
            One response.
        sample_weight : array of shape (n,), optional
            Non-negative weights, for the fits and for the error within each fold.
        groups : array of shape (n,), optional
            Labels for a splitter such as ``GroupKFold``. Under metadata routing they are requested
            whenever ``cv`` requests them.

        Returns
        -------
        LassoCV
            This estimator.
        """
        self.mse_path_ = self._choose_and_fit(X, y, sample_weight, groups)
        return self
