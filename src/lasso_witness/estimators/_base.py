"""What the estimators share: scikit-learn's conventions for data, options and prediction."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import partial
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from .._fits.fit import Fit
from .._inference.least_norm import least_norm_fit
from .._model.arithmetic import standard_arithmetic
from .._model.problem import Problem, read_problem, read_sample_weight
from .._search.solver import Solver
from .._support.arrays import Floats, MatrixLike, Names
from .._support.inputs import (
    NamedMatrix,
    read_matrix,
    read_per_row,
    require_finite,
    require_same_index,
    stack_labelled_rows,
)
from .._support.labels import Labels, column_labels, numbers_as_labels, require_same_columns
from .._support.libraries import is_pandas
from .._support.scalars import read_positive, read_switch

_Read = TypeVar("_Read")


class ProvedEstimator(BaseEstimator):  # type: ignore[misc]
    """What all the estimators share: reading the data, the final fit and prediction."""

    # Estimators stored by version 0.1.0 have neither attribute, and groups cannot be held positive.
    positive: bool | ArrayLike = False
    # The labels of the columns seen in fit: empty if they were only numbered, None if not recorded.
    # scikit-learn's feature_names_in_ holds only labels that are text.
    _column_labels: Labels | None = None

    def _linear_prediction(self, X: MatrixLike) -> Floats:
        check_is_fitted(self)
        X = stack_labelled_rows(X)
        # Wrong names come first: a frame reindexed by them is also full of missing values.
        read = partial(read_matrix, check_finite=False, stream=True)
        matrix, names = in_both_wordings(read, X, "X")
        self._require_fitted_columns(X)
        require_finite(matrix, "X", names)
        # Some BLAS libraries raise floating-point flags in a product that is quite ordinary.
        with np.errstate(all="ignore"):
            prediction: Floats = matrix @ self.coef_.T + self.intercept_
        return prediction

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _read(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[NamedMatrix, Any, dict[str, Any]]:
        """Return the design, the response and the options for ``lasso``."""
        if y is None:
            msg = f"{type(self).__name__} requires y to be passed, but the target y is None."
            raise ValueError(msg)
        design = NamedMatrix(*in_both_wordings(partial(read_matrix, stream=True), X, "X"))
        n = design.matrix.shape[0]
        response = self._read_response(y, n, X)
        if np.asarray(y).ndim == 2 and not self.__sklearn_tags__().target_tags.multi_output:
            column_or_1d(np.zeros((n, 1)), warn=True)  # for scikit-learn's own warning
        options = {
            "intercept": read_switch(self.fit_intercept, "fit_intercept"),
            "standardize": self.standardize,
            "penalty_weight": self.penalty_weight,
            "sample_weight": read_weights(sample_weight, X, y, n),
            "ridge": self.ridge,
            "positive": self.positive,
        }
        return design, response, options

    def _read_response(self, y: ArrayLike, n: int, X: MatrixLike) -> Any:
        return in_both_wordings(lambda v, name: read_per_row(v, name, n, beside=X), y, "y")

    def _fit_at(self, X: MatrixLike, problem: Problem, alpha: float) -> None:
        """Solve a problem, and record the columns of X, which it was read from."""
        fit = least_norm_fit(problem, alpha)
        self._record_columns(X, problem.names)
        self._keep(problem, fit)

    def _record_columns(self, X: MatrixLike, names: Names) -> None:
        validate_data(self, stack_labelled_rows(X), reset=True, skip_check_array=True)
        self._column_labels = tuple(names or ())
        if not is_pandas(X) and (labels := column_labels(X)) is not None:
            # scikit-learn 1.6 overlooks the names in recent polars frames.
            self.feature_names_in_ = np.array(labels, dtype=object)

    def _keep(self, problem: Problem, fit: Fit) -> None:
        # scikit-learn has a row for each task.
        self.coef_: Any = fit.coef.T.copy()
        self.intercept_: Any = copy(fit.intercept)
        self.certificate_: Any = fit.certificate
        self.dual_ = fit.dual.T.copy()
        self.options_ = fit.options

    def _require_fitted_columns(self, X: MatrixLike) -> None:
        labels, named = column_labels(X), hasattr(self, "feature_names_in_")
        fitted = tuple(self.feature_names_in_) if named else self._column_labels
        if labels is None or fitted is None:
            validate_data(self, X, reset=False, skip_check_array=True)
            return
        if named and labels != fitted and is_pandas(X) and X.columns.inferred_type == "string":
            # Code written for scikit-learn expects its own error about text names.
            validate_data(self, X, reset=False, skip_check_array=True)
        require_same_columns(labels, fitted or numbers_as_labels(self.n_features_in_))


@standard_arithmetic
def problem_of(design: NamedMatrix, y: Any, options: dict[str, Any]) -> Problem:
    """Read the problem, rewording advice about what the estimators call ``fit_intercept``."""
    try:
        return read_problem(design, y, **options)
    except ValueError as error:
        error.args = (str(error).replace(" intercept=", " fit_intercept="),)
        raise


@standard_arithmetic
def largest_alpha(problem: Problem) -> float:
    """Return ``lam_max``, or 1 where that is 0 and every penalty gives the same fit."""
    return Solver(problem).lam_max() or 1.0


def read_weights(weights: ArrayLike | None, X: object, y: object, n: int) -> Floats | None:
    """Read ``sample_weight``, which scikit-learn also allows to be one number for every row."""
    if weights is None:
        return None
    if isinstance(weights, Real):
        read_positive(weights, "sample_weight")
        return None
    require_same_index(weights, "sample_weight", y, other="y")
    return read_sample_weight(weights, n, X)


def in_both_wordings(read: Callable[[Any, str], _Read], values: Any, name: str) -> _Read:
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
