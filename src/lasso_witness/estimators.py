"""The proved lasso as scikit-learn estimators. They need the ``sklearn`` extra."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, Literal, Self, TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from ._fits.lasso import lam_max, lasso, lasso_path
from ._support.arrays import Floats, Indices, Matrix, MatrixLike
from ._support.inputs import (
    read_matrix,
    read_per_column,
    read_per_row,
    read_vector,
    require_finite,
    require_same_index,
)
from ._support.scalars import read_count, read_lam, read_positive, read_switch

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.metrics import r2_score
    from sklearn.model_selection import check_cv
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    msg = (
        "lasso_witness.estimators needs scikit-learn 1.6 or later; install it with "
        "pip install 'lasso-witness[sklearn]', or call lasso_witness.lasso, which does not."
    )
    raise ImportError(msg) from error

__all__ = ["Lasso", "LassoCV"]

_Read = TypeVar("_Read")


class _ProvedRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """What both estimators share: reading the data, the final fit and prediction."""

    def predict(self, X: MatrixLike) -> Floats:
        """Return ``X @ coef_ + intercept_``.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (m, p)
            Rows with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m,)
            The predictions.
        """
        check_is_fitted(self)
        # Wrong names come first: a frame reindexed by them is also full of missing values.
        matrix, names = _in_both_wordings(partial(read_matrix, check_finite=False), X, "X")
        validate_data(self, X, reset=False, skip_check_array=True)
        require_finite(matrix, "X", names)
        prediction: Floats = matrix @ self.coef_ + self.intercept_
        return prediction

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the coefficient of determination, R², of the predictions.

        Parameters
        ----------
        X, y, sample_weight
            Test data, in the forms that ``fit`` takes.

        Returns
        -------
        float
            1 for a perfect fit, 0 for one as good as the mean of y.
        """
        prediction = self.predict(X)
        response = read_per_row(y, "y", len(prediction), beside=X)
        weights = _read_weights(sample_weight, X, y, len(response))
        return float(r2_score(response, prediction, sample_weight=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _read(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Matrix, Floats, dict[str, Any]]:
        """Return the design, the response and the options for ``lasso``."""
        if y is None:
            msg = f"{type(self).__name__} requires y to be passed, but the target y is None."
            raise ValueError(msg)
        matrix, names = _in_both_wordings(read_matrix, X, "X")
        n, p = matrix.shape
        response = _in_both_wordings(lambda v, name: read_per_row(v, name, n, beside=X), y, "y")
        if np.asarray(y).ndim == 2:
            column_or_1d(response[:, None], warn=True)
        penalty_weight = self.penalty_weight
        if penalty_weight is not None:
            penalty_weight = read_per_column(penalty_weight, "penalty_weight", p, names)
        options = {
            "intercept": read_switch(self.fit_intercept, "fit_intercept"),
            "standardize": self.standardize,
            "penalty_weight": penalty_weight,
            "sample_weight": _read_weights(sample_weight, X, y, n),
            "ridge": self.ridge,
        }
        return matrix, response, options

    def _fit_at(self, X: MatrixLike, y: Floats, alpha: float, options: dict[str, Any]) -> None:
        # X goes in as given, so that the certificate can name its columns.
        fit = lasso(X, y, alpha, **options)
        validate_data(self, X, reset=True, skip_check_array=True)
        self.coef_ = fit.coef.copy()
        self.intercept_ = fit.intercept
        self.certificate_ = fit.certificate


class Lasso(_ProvedRegressor):
    r"""The lasso, with a proof that ``coef_`` has the signs of an exact minimiser.

    Minimises :math:`\frac{1}{2n}\|y - b - Xw\|_2^2 + \alpha\|w\|_1`, as scikit-learn's
    ``Lasso`` does. There is no ``tol`` or ``max_iter``: the solver stops at the proof.

    Parameters
    ----------
    alpha : float, default 1.0
        The positive penalty, called ``lam`` in the rest of this package.
    fit_intercept : bool, default True
        Whether to fit an unpenalised :math:`b`.
    standardize, penalty_weight, ridge
        As for :func:`~lasso_witness.lasso`.

    Attributes
    ----------
    coef_ : ndarray of shape (p,)
        The coefficients, in the units of the data. Zeros are exact.
    intercept_ : float
        The intercept, or 0.
    certificate_ : Certificate
        The proof of the signs, and whether the solution is unique.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if X had text names.

    Notes
    -----
    scikit-learn's ``SelectFromModel`` discards coefficients below 1e-5 by default, whatever
    their units. With ``threshold=math.ulp(0)`` it keeps exactly the proved support.

    Examples
    --------
    >>> from lasso_witness.estimators import Lasso
    >>> model = Lasso(alpha=0.5).fit([[1, 1], [1, -1], [-1, 1], [-1, -1]], [7, 7, 3, 3])
    >>> model.coef_, model.intercept_
    (array([1.5, 0. ]), 5.0)
    >>> print(model.certificate_.status)
    proved
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_weight: ArrayLike | None = None,
        ridge: float = 0.0,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.penalty_weight = penalty_weight
        self.ridge = ridge

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve the lasso and prove its signs.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, p)
            The design.
        y : array of shape (n,)
            One response.
        sample_weight : array of shape (n,), optional
            Non-negative weights; only their ratios matter.

        Returns
        -------
        Lasso
            This estimator.
        """
        alpha = read_lam(self.alpha, "alpha")
        _, response, options = self._read(X, y, sample_weight)
        self._fit_at(X, response, alpha, options)
        return self


class LassoCV(_ProvedRegressor):
    """The proved lasso at a penalty chosen by cross-validation.

    The proof is about the optimiser, not about the truth: it says that these are the signs
    that the lasso gives at ``alpha_``. Cross-validation aims at prediction, and usually picks a
    penalty small enough to let in irrelevant columns. In 20 problems with a 100 × 50 standard
    Gaussian design, five coefficients of ±1, noise of standard deviation 0.5 and no intercept,
    some penalty in the default grid gave the true signs every time, and ``alpha_`` never did.

    Parameters
    ----------
    eps : float, default 1e-3
        The ratio of the smallest penalty in the grid to the largest, which is ``lam_max``.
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
    standardize, penalty_weight, ridge
        As for :func:`~lasso_witness.lasso`. Each fold is standardised by its own training rows.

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
        eps: float = 1e-3,
        alphas: int | ArrayLike = 100,
        fit_intercept: bool = True,
        cv: Any = None,
        rule: Literal["min", "1se"] = "min",
        n_jobs: int | None = None,
        standardize: bool = False,
        penalty_weight: ArrayLike | None = None,
        ridge: float = 0.0,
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
            Labels for a splitter such as ``GroupKFold``.

        Returns
        -------
        LassoCV
            This estimator.
        """
        if self.rule not in ("min", "1se"):
            msg = f"rule must be 'min' or '1se', got {self.rule!r}."
            raise ValueError(msg)
        matrix, response, options = self._read(X, y, sample_weight)
        alphas = self._grid(lam_max(X, response, **options))
        folds = self._folds(X, response, groups, options["sample_weight"])
        # Errors are compared in a unit of y's size, where their squares stay in range.
        unit = math.ldexp(0.5, math.frexp(np.abs(response).max())[1])
        errors = np.column_stack(
            Parallel(n_jobs=self.n_jobs, prefer="threads")(
                delayed(_test_errors)(matrix, response, alphas, options, fold, unit)
                for fold in folds
            )
        )
        mean = errors.mean(axis=1)
        best = int(mean.argmin())
        if self.rule == "1se":
            standard_error = errors[best].std(ddof=1) / math.sqrt(len(folds))
            best = int(np.argmax(mean <= mean[best] + standard_error))
        self._fit_at(X, response, alphas[best], options)
        with np.errstate(over="ignore"):
            self.mse_path_ = errors * unit * unit
        self.alpha_, self.alphas_ = float(alphas[best]), alphas
        return self

    def _grid(self, largest: float) -> Floats:
        if np.ndim(self.alphas) > 0:
            alphas = np.sort(read_vector(self.alphas, "alphas"))[::-1].copy()
            if not alphas.size:
                msg = "alphas is empty; give at least one penalty, or their number."
                raise ValueError(msg)
            read_lam(alphas[-1], "Every entry of alphas")
            return alphas
        count, eps = read_count(self.alphas, "alphas"), read_positive(self.eps, "eps")
        if eps > 1:
            msg = f"eps is the ratio of the least penalty to the greatest, so at most 1; got {eps}."
            raise ValueError(msg)
        # If lam_max is 0, every penalty gives the same fit.
        return (largest or 1.0) * np.geomspace(1, eps, count)

    def _folds(
        self, X: MatrixLike, y: Floats, groups: ArrayLike | None, weights: Floats | None
    ) -> list[tuple[Indices, Indices]]:
        require_same_index(groups, "groups", X)
        rows = np.arange(len(y))
        counted = np.ones(len(y), dtype=bool) if weights is None else weights > 0
        folds = [
            (rows[train], rows[test])
            for train, test in check_cv(self.cv).split(X, y, groups)
            if counted[test].any()
        ]
        if not all(counted[train].any() for train, _ in folds):
            msg = "cv has a fold with no training rows of positive weight; shuffle the folds."
            raise ValueError(msg)
        needed = 2 if self.rule == "1se" else 1
        if len(folds) < needed:
            msg = f"cv gives {len(folds)} folds with test rows; rule={self.rule!r} needs {needed}."
            raise ValueError(msg)
        return folds


def _test_errors(
    X: Matrix,
    y: Floats,
    alphas: Floats,
    options: dict[str, Any],
    fold: tuple[Indices, Indices],
    unit: float,
) -> Floats:
    """Return one fold's mean squared test error at each penalty, in the given unit of y."""
    train, test = fold
    weights = options["sample_weight"]
    if weights is not None:
        options, weights = options | {"sample_weight": weights[train]}, weights[test]
    path = lasso_path(X[train], y[train], alphas, **options)
    residuals = (X[test] @ path.coefs.T + path.intercepts - y[test, None]) / unit
    errors: Floats = np.average(residuals**2, axis=0, weights=weights)
    return errors


def _read_weights(weights: ArrayLike | None, X: object, y: object, n: int) -> Floats | None:
    if weights is None:
        return None
    if isinstance(weights, Real):
        read_positive(weights, "sample_weight")
        return None
    require_same_index(weights, "sample_weight", y, other="y")
    return read_per_row(weights, "sample_weight", n, beside=X)


def _in_both_wordings(read: Callable[[Any, str], _Read], values: Any, name: str) -> _Read:
    """Read with this package's checks, adding scikit-learn's own error for a plain array.

    Ours names the place and the remedy; code written for scikit-learn expects its type and words.
    """
    try:
        return read(values, name)
    except (TypeError, ValueError) as ours:
        if type(values) is np.ndarray:
            try:
                check_array(values, ensure_2d=name == "X", ensure_all_finite=False)
            except (TypeError, ValueError) as theirs:
                raise type(theirs)(f"{ours} In scikit-learn's words: {theirs}") from None
        raise
