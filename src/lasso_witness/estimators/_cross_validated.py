"""What the cross-validated estimators share: the grid, the folds and the final fit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from .._inference.cross_validation import choose_penalty, read_rule
from .._inference.folds import read_folds
from .._model.problem import read_problem
from .._support.arrays import Floats, MatrixLike
from .._support.inputs import read_row_groups, read_vector, require_same_index
from .._support.scalars import read_count, read_lam, read_positive
from ._base import ProvedEstimator, largest_alpha, naming_our_options

DEFAULT_EPS = 1e-3  # scikit-learn's


class CrossValidated(ProvedEstimator):
    """An estimator with the parameters ``eps``, ``alphas``, ``cv``, ``rule`` and ``n_jobs``."""

    # The default grid is not continued once the error is below this share of that at lam_max.
    _negligible_error = 0.0

    def _choose_and_fit(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> Floats:
        """Fit at the best penalty, and return each penalty's mean deviance in each fold."""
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
            alphas = self._grid_below(largest_alpha(design, response, options))
            open_ended = self.eps == DEFAULT_EPS
        splitter = check_cv(self.cv, problem.y, classifier=is_classifier(self))
        folds = read_folds(problem, splitter.split(X, problem.y, groups))
        choice = choose_penalty(
            problem,
            folds,
            alphas,
            rule=rule,
            open_ended=open_ended,
            n_jobs=self.n_jobs,
            negligible=self._negligible_error,
        )
        self._fit_at(X, design, response, choice.lam, options)
        self.alpha_, self.alphas_ = choice.lam, choice.lams
        return choice.errors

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
        return largest * np.geomspace(1, eps, count)
