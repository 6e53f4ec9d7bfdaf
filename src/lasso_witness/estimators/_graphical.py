"""The graphical lasso at one penalty."""

from __future__ import annotations

import math
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import check_is_fitted

from .._fits.graph import graphical_lasso
from .._model.operators import as_operator
from .._model.rounding import EPS
from .._support.arrays import Floats, Matrix, MatrixLike, to_dense
from .._support.inputs import NamedMatrix, read_matrix, require_finite, stack_labelled_rows
from .._support.results import public
from .._support.scalars import read_positive, read_switch
from ._base import ProvedEstimator, in_both_wordings

# Rows are centred a strip at a time, so sparse ones are never all dense. Fewer would be slow.
_LEAST_STRIP = 512


@public("lasso_witness.estimators")
class GraphicalLasso(ProvedEstimator, EmpiricalCovariance):  # type: ignore[misc]
    r"""The graphical lasso, with a proof that ``precision_`` has the minimiser's edges and signs.

    Minimises :math:`\operatorname{tr}(C\Theta) - \log\det\Theta + \alpha\sum_{i \ne j}
    |\Theta_{ij}|`, as scikit-learn's ``GraphicalLasso`` does.

    Parameters
    ----------
    alpha : float, default 0.01
        The positive penalty, called ``lam`` in the rest of this package.
    covariance : {None, "precomputed"}, default None
        With "precomputed", ``fit`` takes the covariance matrix C in place of data.
    standardize : bool, default False
        Select the edges from the correlation matrix, so that the units of the columns do not
        matter. The fitted matrices are still in the units of the data.
    assume_centered : bool, default False
        Take the mean of the data to be zero, so that C is ``X.T @ X / n``.
    mode, tol, enet_tol, max_iter, verbose, eps
        These settings of scikit-learn's solver are accepted and have nothing to do, because this
        solver stops at the proof.

    Attributes
    ----------
    precision_, covariance_ : ndarray of shape (p, p)
        The precision matrix, whose zeros are exact, and its inverse.
    location_ : ndarray of shape (p,)
        The mean of each column, or zeros if it is assumed or the covariance is precomputed.
    graph_ : Graph
        The edges, with their names and partial correlations.
    certificate_ : Certificate
        The proof of the edges and their signs.
    n_iter_ : int
        Always 1, since the solver runs once.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        The column names, if X had text names.

    Examples
    --------
    >>> import numpy as np
    >>> from lasso_witness.estimators import GraphicalLasso
    >>> walks = np.random.default_rng(0).normal(size=(500, 4)).cumsum(axis=1)
    >>> model = GraphicalLasso(alpha=0.7, standardize=True).fit(walks)
    >>> print(model.certificate_.status, model.precision_.shape)
    proved (4, 4)
    """

    store_precision = True  # scikit-learn's get_precision reads this

    def __init__(
        self,
        alpha: float = 0.01,
        *,
        covariance: str | None = None,
        standardize: bool = False,
        assume_centered: bool = False,
        mode: str = "cd",
        tol: float = 1e-4,
        enet_tol: float = 1e-4,
        max_iter: int = 100,
        verbose: bool = False,
        eps: float = EPS,
    ) -> None:
        self.alpha = alpha
        self.covariance = covariance
        self.standardize = standardize
        self.assume_centered = assume_centered
        self.mode = mode
        self.tol = tol
        self.enet_tol = enet_tol
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Estimate the precision matrix, and prove its edges.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n, p)
            The data, or the p × p covariance matrix if that is precomputed.
        y : None
            Not used.

        Returns
        -------
        GraphicalLasso
            This estimator.
        """
        alpha = read_positive(self.alpha, "alpha")
        given = isinstance(self.covariance, str) and self.covariance == "precomputed"
        if not given and self.covariance is not None:
            msg = f'covariance must be None or "precomputed", got {self.covariance!r}.'
            raise ValueError(msg)
        matrix, names = in_both_wordings(read_matrix, X, "X")
        centred = read_switch(self.assume_centered, "assume_centered") or given
        # A covariance is passed on as it came, since its rows have labels too.
        source = X if given else NamedMatrix(_mirrored(matrix) if centred else matrix, names)
        graph = graphical_lasso(source, alpha, covariance=given, standardize=self.standardize)
        self._record_columns(X, names)
        self.graph_, self.certificate_ = graph, graph.certificate
        self.precision_, self.covariance_ = np.array(graph.precision), np.array(graph.covariance)
        self.location_ = np.zeros(graph.p) if centred else matrix.mean(axis=0)
        self.n_iter_ = 1
        return self

    def mahalanobis(self, X: MatrixLike) -> Floats:
        """Return the squared Mahalanobis distance of each row from ``location_``.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (m, p)
            Rows with the columns seen in ``fit``. A frame must have their labels, in order.

        Returns
        -------
        ndarray of shape (m,)
            The squared distances.
        """
        check_is_fitted(self)
        X = stack_labelled_rows(X)
        matrix, names = in_both_wordings(partial(read_matrix, check_finite=False), X, "X")
        self._require_fitted_columns(X)
        require_finite(matrix, "X", names)
        by_rows = matrix.tocsr() if sparse.issparse(matrix) else matrix
        distances = np.empty(matrix.shape[0])
        for rows in as_operator(matrix).strips(matrix.shape[1], _LEAST_STRIP):
            centred = to_dense(by_rows[rows]) - self.location_
            with np.errstate(all="ignore"):  # some BLAS libraries raise flags in ordinary products
                distances[rows] = (centred @ self.precision_ * centred).sum(axis=1)
        return distances

    def score(self, X_test: MatrixLike, y: object = None) -> float:
        """Return the mean log-likelihood of some rows under the fitted Gaussian.

        Parameters
        ----------
        X_test : array, sparse matrix or data frame of shape (m, p)
            Rows with the columns seen in ``fit``.
        y : None
            Not used.

        Returns
        -------
        float
            The higher, the better the fit.
        """
        distance = self.mahalanobis(X_test).mean()
        log_determinant = np.linalg.slogdet(self.precision_)[1]
        return float(log_determinant - distance - self.n_features_in_ * math.log(2 * math.pi)) / 2


def _mirrored(X: Matrix) -> Matrix:
    """Append each row's negative, which makes the exact covariance ``X.T @ X / n``."""
    return sparse.vstack([X, -X], "csc") if sparse.issparse(X) else np.vstack([X, -X])
