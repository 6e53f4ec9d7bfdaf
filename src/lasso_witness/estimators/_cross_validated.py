"""What the cross-validated estimators share: the grid, the folds and the final fit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from .._inference.cross_validation import cross_validate, read_rule
from .._inference.folds import read_folds, require_room_for_folds
from .._support.arrays import Floats, MatrixLike
from .._support.inputs import read_row_groups, read_vector, require_same_index
from .._support.libraries import is_linear_operator
from .._support.scalars import read_count, read_lam, read_positive
from ._base import ProvedEstimator, largest_alpha, problem_of

DEFAULT_COUNT, DEFAULT_EPS = 100, 1e-3  # scikit-learn's


class CrossValidated(ProvedEstimator):
    """An estimator with the parameters ``eps``, ``alphas``, ``cv``, ``rule`` and ``n_jobs``."""

    # The name that scikit-learn 1.6 has for the size of the grid.
    n_alphas: int | None = None

    def _choose_and_fit(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> Floats:
        """Fit at the best penalty, and return each penalty's mean deviance in each fold."""
        rule = read_rule(self.rule)
        problem = problem_of(*self._read(X, y, sample_weight))
        if groups is not None:
            require_same_index(groups, "groups", y, other="y")
            require_same_index(groups, "groups", sample_weight, other="sample_weight")
            groups = read_row_groups(groups, "groups", problem.n, beside=X)
        if np.ndim(self.alphas) > 0:
            alphas, open_ended = self._given_grid(), False
        else:
            alphas = self._grid_below(largest_alpha(problem))
            open_ended = self.eps == DEFAULT_EPS
        splitter = check_cv(self.cv, problem.y, classifier=is_classifier(self))
        rows = problem.X.stored if is_linear_operator(X) else X  # a splitter wants an index
        if isinstance(splitter, KFold | StratifiedKFold | LeaveOneOut):  # each fold has every row
            require_room_for_folds(splitter.get_n_splits(rows), problem.n)
        folds = read_folds(problem, splitter.split(rows, problem.y, groups))
        needed = 2 if rule == "1se" else 1
        if len(folds) < needed:
            msg = f"cv gives {len(folds)} folds with test rows; rule={rule!r} needs {needed}."
            raise ValueError(msg)
        curve = cross_validate(problem, folds, alphas, open_ended=open_ended, n_jobs=self.n_jobs)
        self._fit_at(X, problem, curve.chosen(rule))
        self.alpha_, self.alphas_ = curve.chosen(rule), curve.lams
        return curve.fold_errors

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
        count, eps = DEFAULT_COUNT, read_positive(self.eps, "eps")
        if self.n_alphas is not None:
            count = read_count(self.n_alphas, "n_alphas")
        elif self.alphas is not None:
            count = read_count(self.alphas, "alphas")
        if eps > 1:
            msg = f"eps is the ratio of the least penalty to the greatest, so at most 1; got {eps}."
            raise ValueError(msg)
        return largest * np.geomspace(1, eps, count)
