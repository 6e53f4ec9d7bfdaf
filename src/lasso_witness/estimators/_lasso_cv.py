"""The lasso at a penalty chosen by cross-validation."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from .._fits.lasso import lam_max
from .._inference.cross_validation import Rule, choose_penalty, read_rule
from .._inference.folds import read_folds
from .._model.problem import read_problem
from .._support.arrays import Floats, MatrixLike
from .._support.inputs import read_row_groups, read_vector, require_same_index
from .._support.results import public
from .._support.scalars import read_count, read_lam, read_positive
from ._base import ProvedRegressor, naming_our_options

_DEFAULT_EPS = 1e-3  # scikit-learn's


@public("lasso_witness.estimators")
class LassoCV(ProvedRegressor):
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
        The number of threads that share the folds.
    standardize, penalty_weight, ridge, positive
        As for :func:`~lasso_witness.lasso`. Each fold is standardised by its own training rows,
        and a column that is constant in those is held at zero there.

    Attributes
    ----------
    alpha_ : float
        The chosen penalty.
    alphas_ : ndarray of shape (m,)
        The penalties tried, in decreasing order.
    mse_path_ : ndarray of shape (m, folds)
        The mean squared test errors. A fold whose test rows have no weight is left out.
    coef_, intercept_, certificate_, n_features_in_, feature_names_in_
        As for :class:`Lasso`, fitted to all the rows at ``alpha_``.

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

    def __init__(
        self,
        *,
        eps: float = _DEFAULT_EPS,
        alphas: int | ArrayLike = 100,
        fit_intercept: bool = True,
        cv: Any = None,
        rule: Rule = "min",
        n_jobs: int | None = None,
        standardize: bool = False,
        penalty_weight: ArrayLike | None = None,
        ridge: float = 0.0,
        positive: bool | ArrayLike = False,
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
        rule = read_rule(self.rule)
        design, response, options = self._read(X, y, sample_weight)
        with naming_our_options():
            problem = read_problem(design, response, **options)
        if groups is not None:
            require_same_index(groups, "groups", y, other="y")
            require_same_index(groups, "groups", sample_weight, other="sample_weight")
            groups = read_row_groups(groups, "groups", problem.n, beside=X)
        if np.ndim(self.alphas) > 0:
            alphas, open_ended = self._given_grid(), False
        else:
            alphas = self._grid_below(lam_max(design, response, **options))
            open_ended = self.eps == _DEFAULT_EPS
        folds = read_folds(problem, check_cv(self.cv).split(X, response, groups))
        choice = choose_penalty(
            problem, folds, alphas, rule=rule, open_ended=open_ended, n_jobs=self.n_jobs
        )
        self._fit_at(X, design, response, choice.lam, options)
        self.alpha_, self.alphas_, self.mse_path_ = choice.lam, choice.lams, choice.errors
        return self

    def get_metadata_routing(self) -> Any:
        """Return the metadata that this estimator requests, for scikit-learn's routing.

        Returns
        -------
        MetadataRequest
            Unless ``set_fit_request`` says otherwise, ``fit`` asks for ``groups`` as ``cv`` does.
        """
        request = get_routing_for_object(super().get_metadata_routing())
        if request.fit.requests.get("groups") is None:
            wanted = get_routing_for_object(self.cv).split.requests.get("groups", False)
            request.fit.add_request(param="groups", alias=wanted)
        return request

    def _given_grid(self) -> Floats:
        alphas = np.sort(read_vector(self.alphas, "alphas"))[::-1].copy()
        if not alphas.size:
            msg = "alphas is empty; give at least one penalty, or their number."
            raise ValueError(msg)
        read_lam(alphas[-1], "Every entry of alphas")
        return alphas

    def _grid_below(self, largest: float) -> Floats:
        count, eps = read_count(self.alphas, "alphas"), read_positive(self.eps, "eps")
        if eps > 1:
            msg = f"eps is the ratio of the least penalty to the greatest, so at most 1; got {eps}."
            raise ValueError(msg)
        # If lam_max is 0, every penalty gives the same fit.
        return (largest or 1.0) * np.geomspace(1, eps, count)
