"""The validated problem: the numbers that a certificate is about."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Indices, Mask, Matrix, MatrixLike, Names, to_dense
from .._support.inputs import (
    read_data,
    read_per_column,
    read_per_row,
    require_finite,
    require_same_index,
)
from .._support.results import describe
from .._support.scalars import read_non_negative, read_switch


@dataclass(frozen=True, eq=False)
class Problem:
    """``Σ sᵢ(yᵢ − b − xᵢᵀw)² / (2Σsᵢ) + lam·Σ vⱼdⱼ|wⱼ| + (ridge/2)·Σ dⱼ²wⱼ²``.

    ``s``, ``v`` and ``d`` are ``sample_weight``, ``penalty_weight`` and ``scale``; None means
    all ones. Behind the public functions the intercept is one more column, of ones, at index p.
    """

    X: Matrix
    y: Floats
    names: Names
    intercept: bool
    sample_weight: Floats | None
    penalty_weight: Floats | None
    scale: Floats | None
    ridge: float

    @property
    def n(self) -> int:
        return int(self.X.shape[0])

    @property
    def p(self) -> int:
        return int(self.X.shape[1])

    def penalised(self) -> Mask:
        """Mark the columns whose coefficients pay the ℓ1 penalty."""
        mask = np.ones(self.p + self.intercept, dtype=bool)
        mask[self.p :] = False
        for factor in (self.penalty_weight, self.scale):
            if factor is not None:
                mask[: self.p] &= factor > 0
        return mask

    def fixed(self) -> Indices:
        """List the constant columns that ``standardize`` holds at zero."""
        return np.flatnonzero([] if self.scale is None else self.scale == 0)

    def free(self) -> Indices:
        """List the unpenalised columns that may move, the intercept first."""
        mask = ~self.penalised()
        mask[self.fixed()] = False
        columns = mask.nonzero()[0]
        return np.roll(columns, 1) if self.intercept else columns


def read_problem(
    X: MatrixLike,
    y: ArrayLike,
    intercept: bool,
    standardize: bool,
    penalty_weight: ArrayLike | None,
    sample_weight: ArrayLike | None,
    ridge: float,
) -> Problem:
    """Validate the data and the options.

    X is not yet searched for NaN: ``FloatProblem`` learns that from the column norms for free.
    """
    intercept, ridge = read_switch(intercept, "intercept"), read_non_negative(ridge, "ridge")
    matrix, response, names = read_data(X, y, check_finite=False)
    n, p = matrix.shape
    row_weight = column_weight = scale = None
    if sample_weight is not None:
        row_weight = read_per_row(sample_weight, "sample_weight", n, beside=X)
        require_same_index(sample_weight, "sample_weight", y, other="y")
        if row_weight.min() < 0:
            msg = f"sample_weight is negative in row {row_weight.argmin()}; use 0 to drop a row."
            raise ValueError(msg)
        if not row_weight.any():
            msg = "sample_weight is zero in every row; give at least one row a positive weight."
            raise ValueError(msg)
    if penalty_weight is not None:
        column_weight = read_per_column(penalty_weight, "penalty_weight", p, names)
        if column_weight.min() < 0:
            where = describe(names, int(column_weight.argmin()))
            msg = f"penalty_weight is negative for {where}; use 0 to leave a column unpenalised."
            raise ValueError(msg)
    if read_switch(standardize, "standardize"):
        scale = _read_scale(matrix, names, row_weight, intercept)
    return Problem(matrix, response, names, intercept, row_weight, column_weight, scale, ridge)


def _read_scale(X: Matrix, names: Names, weights: Floats | None, intercept: bool) -> Floats:
    from .deviations import deviations

    require_finite(X, "X", names)
    scale = deviations(X, weights)
    if np.isnan(scale).any():
        msg = (
            f"The standard deviation of X, {describe(names, int(np.isnan(scale).argmax()))}, is "
            "too small to compute; rescale the column, or narrow the range of sample_weight."
        )
        raise ValueError(msg)
    if not intercept and not scale.all():
        row = 0 if weights is None else int(weights.argmax())
        constant = np.flatnonzero((scale == 0) & (to_dense(X[[row]])[0] != 0))
        if constant.size:
            msg = (
                f"X, {describe(names, int(constant[0]))}, is constant, so it cannot be "
                "standardised; drop it and pass intercept=True."
            )
            raise ValueError(msg)
    scale.flags.writeable = False
    return scale
