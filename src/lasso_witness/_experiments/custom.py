"""A design whose rows come from the user's own function."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._model.operators import as_operator
from .._support.arrays import Floats, Indices, Matrix, MatrixLike, to_dense
from .._support.inputs import read_matrix
from .._support.labels import locate
from .._support.memory import require_memory
from .._support.results import public
from .base_design import Design
from .covariances import other_columns
from .discrete_trials import DiscreteSampler, fit_support
from .ties import Matrices
from .trials import Draws, Population, Sampler

# A first draw shows the columns' names and rough sizes, which is all that is needed of it.
_FIRST_ROWS = 100
_CALL = "rows(n, rng)"


@public("lasso_witness.designs")
class Custom(Design):
    """Rows that your own function draws.

    Nothing is centred or scaled, and the experiments fit no intercept, so return the columns as
    the lasso will see them. The rows need not be independent: the function may lay out blocks or a
    time series, or standardise what it drew. Every trial calls it once.

    Parameters
    ----------
    rows : callable
        ``rows(n, rng)`` returns an array, data frame or sparse matrix of ``n`` rows, for any
        ``n`` from 1 up. It must take all its randomness from ``rng``, a
        ``numpy.random.Generator``. It is called once here, with 100 rows, to learn the number of
        columns and their names.
    name : str, default "Custom"
        What results call the design.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> def genotypes(n, rng):
    ...     return (rng.binomial(2, 0.2, size=(n, 50)) - 0.4) / 0.32**0.5
    >>> design = lw.designs.Custom(genotypes, name="genotypes")
    >>> result = lw.recovery_probability(design, [1, -1], n=100, noise=0.5, trials=200, rng=0)
    >>> result.probability > 0.95
    True
    """

    def __init__(
        self, rows: Callable[[int, np.random.Generator], MatrixLike], *, name: str = "Custom"
    ) -> None:
        if not callable(rows):
            msg = (
                f"rows must be a function rows(n, rng), got {type(rows).__name__}; for pilot data "
                "use Gaussian.from_pilot(X) or Resampled(X)."
            )
            raise TypeError(msg)
        self._function, self._name = rows, str(name)
        first, self.feature_names = read_matrix(rows(_FIRST_ROWS, np.random.default_rng(0)), _CALL)
        self.p = int(first.shape[1])
        self._require_shape(first, _FIRST_ROWS)
        self._sizes: Floats = as_operator(first).norms() / np.sqrt(_FIRST_ROWS)
        self._stored = max(first.size / _FIRST_ROWS, 1.0)

    def __repr__(self) -> str:
        return f"Custom(p={self.p}, name={self._name!r})"

    def _label(self) -> str:
        return self._name

    def _entries_in_a_row(self) -> float:
        return float(self._stored)

    def _deviations(self) -> Floats:
        return self._sizes

    def _require_shape(self, X: Matrix, n: int) -> None:
        if X.shape != (n, self.p):
            msg = (
                f"{_CALL} returned shape {X.shape} for n = {n}, where ({n}, {self.p}) is needed; "
                "it must return n rows, and the same columns every time."
            )
            raise ValueError(msg)

    def _rows(self, n: int, rng: np.random.Generator) -> Matrix:
        X, names = read_matrix(self._function(n, rng), _CALL)
        self._require_shape(X, n)
        if names == self.feature_names:
            return X
        labels = tuple(map(str, range(self.p))) if names is None else names
        places = locate(labels, _CALL, self.p, self.feature_names, "arrays", "its first draw")
        return X[:, np.argsort(places)]

    def _sampler(self, signal: Floats, support: Indices) -> Sampler:
        return _DrawnSampler(self, signal, support)


@dataclass(frozen=True)
class _Drawn(Matrices):
    matrices: list[Matrix]
    on_support: Floats
    columns: Indices

    def support(self, trial: int) -> tuple[Floats, Indices]:
        rows = self.on_support[trial].T
        return rows, np.ones(len(rows), dtype=np.intp)

    def others(self, trial: int, positions: Indices) -> Matrix:
        return self.matrices[trial][:, self.columns[positions]]


class _DrawnSampler(DiscreteSampler):
    """Draws all of X, about whose law nothing is known; ties may occur."""

    def __init__(self, design: Design, signal: Floats, support: Indices) -> None:
        self.design, self.signal, self.support = design, signal, support
        self.columns = other_columns(design.p, support)
        self.population = Population(variance=design._deviation(support) ** 2, known=False)

    def width(self, n: int, lam: float | None) -> int:
        held = self.design._trial_entries(n) + n * len(self.signal) + 2 * self.design.p
        require_memory(held, f"A trial of {n} rows", "use a smaller n, or fewer true columns")
        return held

    def draw(self, n: int, count: int, rng: np.random.Generator) -> tuple[Draws, Matrices]:
        # A function may fill and return the same array on every call.
        matrices = [self.design._rows(n, rng).copy() for _ in range(count)]
        on_support = np.array([to_dense(X[:, self.support]).T for X in matrices])
        fit = fit_support(on_support, np.sign(self.signal), rng.standard_normal((count, n)), n)
        products = np.array([pair @ X for pair, X in zip(fit.vectors, matrices, strict=True)])
        sizes = np.array([as_operator(X).maxima()[self.columns] for X in matrices])
        draws = fit.draws(products[..., self.columns], sizes)
        return draws, _Drawn(matrices, on_support, self.columns)
