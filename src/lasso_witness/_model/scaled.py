"""The problem as floating-point code sees it, with the bounds that the proof starts from.

Up to powers of two and a shift of the intercept, the objective for the squared loss is

    ½‖y − Aw‖² + lam·Σ l1_weight_j·|w_j| + ½ Σ ridge_j·w_j²,    ‖r‖² = Σ row_weight_i·r_i²,

where column j of A is ``X[:, j] − shift[j]`` and the intercept's column is all ones. A is never
formed. For another loss the first term is ``Σ row_weight_i·loss(offset_i + a_iᵀw, y_i)``.
With groups, the penalty adds up the lengths of the groups' parts of ``l1_weight·w``.
Labels such as (F2) refer to the documentation page "The proof".
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._support.arrays import Floats, Indices, Matrix, Names, freeze_arrays, read_only
from .._support.inputs import require_finite
from .operators import ALL_ROWS, Operator, as_operator
from .options import Options
from .penalty import L1
from .response import scale_response
from .rounding import FLOOR, GROW, rounding_bound
from .units import SAFE_EXPONENT, Units, exponent_of, times_power

_SQUARES_RANGE = 2.0 ** (2 * SAFE_EXPONENT)
# The ranges within which the rounding bounds hold.
_MOST_ROWS = 2**29
_L1_EXPONENTS = (-600, 600)
_RIDGE_EXPONENTS = (-(2**15), 160)
# A column is far out if centring shrinks its sum of squares by more than this factor.
_FAR_OUT = 2.0**16


class _Survey(NamedTuple):
    """X in scaled units, with its columns' sums of squares and their products with y."""

    X: Operator
    exponents: Indices | None
    squares: Floats
    with_y: Floats


class ScaledProblem:
    """A rescaled, centred view of a problem. X is copied only if its scale is extreme.

    Attributes
    ----------
    width
        The number of columns of A.
    total
        The sum of the rows' weights.
    norm
        Upper bounds on ``sqrt(‖a_j‖² + ridge_j)``.
    product_error
        ``correlate`` is off by at most ``product_error · norm[j] · ‖r‖`` in column j.
    y, tasks
        The response, with a row for each task if there are several. ``tasks`` always has rows.
    with_y
        The columns' products with the first task.
    in_range
        False if a number lies outside the range in which the rounding bounds hold.
    """

    def __init__(self, X: Operator, y: Floats, options: Options, penalty: L1, names: Names) -> None:
        self.n, self.p, self.width, self.penalty = X.n, X.p, X.p + options.intercept, penalty
        self.in_range = self.n < _MOST_ROWS
        self.row_weight, self.total, weight_exponent = self._scale_weights(options.sample_weight)
        response = scale_response(y, options, self.row_weight)
        self.loss, self.y, self.offset = response.loss, response.y, response.offset
        self.tasks, self.y_shift = self.y.reshape(-1, self.n), response.shift
        self.in_range &= response.faithful
        y_exponent, residual_exponent = response.prediction_exponent, response.residual_exponent
        self.X, exponents, squares, self.with_y = self._scale_columns(X, options, names)

        self.shift: Floats | None = None
        self.product_error = float(rounding_bound(self.n))
        if options.intercept:
            squares = self._centre(squares)
            self.with_y = self._subtract_shift(self.weigh(self.tasks[:1]), self.with_y[None])[0]

        self.l1_weight, self.inverse_l1_weight, l1_exponent = self._scale_l1(exponents)
        self.units = Units(
            weight_exponent,
            y_exponent,
            residual_exponent,
            exponents,
            residual_exponent - l1_exponent,
        )
        self.ridge: Floats | None = None
        if options.ridge:
            factors = (options.ridge, penalty.scale, penalty.scale)
            fraction, exponent = self._product(2, exponents, *factors)
            exponent += y_exponent - residual_exponent
            self.ridge = self._limit(fraction, exponent, _RIDGE_EXPONENTS)
            squares += self.ridge
        self.norm = np.sqrt(squares, out=squares)  # (F1)
        self.norm *= GROW
        np.maximum(self.norm, FLOOR, out=self.norm)
        self.y_norm = float(self.bound_norms(self.tasks).sum())
        if response.uncentred is not None:
            self.y_norm += float(self.bound_norms(response.uncentred).sum())
        freeze_arrays(self)

    def weigh(self, vectors: Matrix, rows: slice = ALL_ROWS) -> Matrix:
        """Multiply vectors or a block, stored one to a row, by the weights of the given rows."""
        return vectors if self.row_weight is None else vectors * self.row_weight[rows]

    def bound_norms(self, vectors: Floats) -> Floats:
        """Bound the weighted norm of each vector (a row) from above."""
        squares: Floats = np.vecdot(self.weigh(vectors), vectors)
        return np.maximum(np.sqrt(squares) * GROW, FLOOR)

    def gather(self, columns: Indices, rows: slice = ALL_ROWS) -> Matrix:
        """Return a block of columns of A, each entry rounded once."""
        return self.X.gather(columns, self.shift, rows)

    def correlate(self, residuals: Floats) -> Floats:
        """Return the weighted products of each residual (a row) with every column of A. (F2)."""
        weighted = self.weigh(residuals)
        return self._subtract_shift(weighted, self.X.correlate(weighted))

    def guess(self, residuals: Floats) -> Floats:
        """Do as `correlate` for a search, in the quickest way and with no bound on the error."""
        weighted = self.weigh(residuals)
        return self._subtract_shift(weighted, self.X.guess(weighted))

    def combine(self, columns: Indices, coefs: Floats) -> Floats:
        """Return ``A[:, columns]·coef`` for each row of coefficients, without keeping a copy."""
        if self.shift is None:
            padded = np.zeros((len(coefs), self.p))
            padded[:, columns] = coefs
            return self.X.combine(padded)
        return self.X.combine_shifted(columns, self.shift, coefs)

    def user_coefs(self, columns: Indices, coefs: Floats) -> tuple[Floats, Floats]:
        """Convert rows of coefficients on some columns; return them and the intercepts.

        A coefficient that underflows in the user's units keeps its sign.
        """
        converted = self.units.unscale_coefs(columns, coefs)
        if converted is not coefs:
            converted = np.where(converted == 0, np.sign(coefs) * math.ulp(0), converted)
        if self.shift is None:
            return converted + 0.0, np.zeros(len(coefs))
        real = columns < self.p
        shifted = coefs[:, ~real].sum(axis=1) - coefs[:, real] @ self.shift[columns[real]]
        return converted + 0.0, np.ldexp(self.y_shift + shifted, self.units.y)

    def user_objectives(self, values: Floats) -> Floats:
        """Convert values of the objective, with the loss averaged over the rows."""
        if self.units.y != self.units.residual:
            # Poisson's loss has the term −y·prediction, and the predictions were shifted.
            values = values - self.y_shift * self.weigh(self.y).sum() / self.total
        exponent = self.units.y + self.units.residual
        return times_power(values, exponent) if exponent else values

    def _subtract_shift(self, weighted: Floats, products: Floats) -> Floats:
        """Turn products with the columns of X into products with those of A."""
        if self.shift is None:
            return products
        sums = weighted.sum(axis=1, keepdims=True)
        products -= sums * self.shift
        for columns in self.X.blocks(self._far_out):
            products[:, columns] = weighted @ self.gather(columns).T
        return np.hstack([products, sums])

    def _scale_weights(self, weights: Floats | None) -> tuple[Floats | None, float, int]:
        """Bring the largest weight into [1, 2); return the weights, their sum and the exponent."""
        if weights is None:
            return None, float(self.n), 0
        exponent = exponent_of(weights) - 1
        scaled = np.ldexp(weights, -exponent)
        self.in_range &= np.array_equal(np.ldexp(scaled, exponent), weights)
        return scaled, math.fsum(scaled.tolist()), exponent

    def _scale_columns(self, X: Operator, options: Options, names: Names) -> _Survey:
        """Divide extreme columns by a power of two near their largest entry or ridge's root."""
        weighted = self.weigh(self.tasks[0])
        squares, with_y = X.survey(self.row_weight, weighted)
        if squares.max() < _SQUARES_RANGE and not self._has_tiny_column(X, squares):
            return _Survey(X, None, squares, with_y)
        require_finite(X.stored, "X", names)
        if options.sample_weight is not None:
            X = X.rescaled(rows=np.sign(options.sample_weight))
        exponents = np.frexp(X.maxima())[1].astype(np.intp)
        if options.ridge:
            own = 0 if self.penalty.scale is None else np.frexp(self.penalty.scale)[1]
            exponents = np.maximum(exponents, own + math.frexp(options.ridge)[1] // 2)
        X = X.rescaled(-exponents)
        return _Survey(X, read_only(np.append(exponents, 0)), *X.survey(self.row_weight, weighted))

    def _has_tiny_column(self, X: Operator, squares: Floats) -> bool:
        if squares.min() >= 1 / _SQUARES_RANGE:
            return False
        suspects = np.flatnonzero((squares < 1 / _SQUARES_RANGE) & X.may_be_non_zero())
        return any(abs(self.weigh(X.gather(part, None))).max() > 0 for part in X.blocks(suspects))

    def _centre(self, squares: Floats) -> Floats:
        """Shift the columns by their means, and bound the shifted sums of squares. (F1)."""
        sums = self.X.correlate(self.weigh(np.ones((1, self.n))))[0]
        means = sums / self.total
        self.shift = np.where(self.X.worth_shifting(2 * sums * means > squares), means, 0.0)
        uncentred = (np.sqrt(squares) + np.abs(self.shift) * math.sqrt(self.total)) ** 2
        centred = squares - 2 * self.shift * sums + self.shift**2 * self.total
        centred += rounding_bound(self.n) * uncentred
        # Where the mean swamps the spread, subtract it before multiplying instead of after.
        self._far_out = np.flatnonzero(uncentred > _FAR_OUT * centred)
        for columns in self.X.blocks(self._far_out):
            block = as_operator(self.gather(columns).T)
            centred[columns] = uncentred[columns] = block.survey(self.row_weight, self.tasks[0])[0]
        loss_of_digits = (uncentred / np.maximum(centred, FLOOR**2)).max(initial=1.0)
        self.product_error *= GROW * math.sqrt(loss_of_digits)
        return np.append(centred, self.total)

    def _scale_l1(self, exponents: Indices | None) -> tuple[Floats, Floats, int]:
        """Return the penalty's weights, their inverses, and the exponent that moves into lam."""
        penalty = self.penalty
        if penalty.weight is None and penalty.scale is None and exponents is None:
            return self._uniform(self.total), self._uniform(1 / self.total), 0
        fraction, exponent = self._product(1, exponents, penalty.weight, penalty.scale)
        used = exponent[penalty.penalised]
        middle = int(used.max() + used.min()) // 2 if used.size else 0
        weight = self._limit(fraction, exponent - middle, _L1_EXPONENTS)
        return weight, np.where(penalty.penalised, 1 / weight, 0.0), middle

    def _uniform(self, value: float) -> Floats:
        """Give every penalised column one value, in no memory where all are penalised."""
        if self.width > self.p:
            return np.where(self.penalty.penalised, value, 0.0)
        return np.ndarray(self.width, buffer=np.float64(value).data, strides=(0,))

    def _product(
        self, power: int, exponents: Indices | None, *factors: Floats | float | None
    ) -> tuple[Floats, Indices]:
        """Multiply by the total weight and the columns' units, keeping the exponents apart."""
        fraction = np.zeros(self.width)
        exponent: Any = np.zeros(self.width, np.intc)  # ldexp is slow with longer integers
        fraction[: self.p] = self.total
        for factor in factors:
            if factor is not None:
                part, shift = np.frexp(factor)
                fraction[: self.p] *= part
                exponent[: self.p] += shift
        if exponents is not None:
            exponent -= power * exponents[: self.width]
        return fraction, exponent

    def _limit(self, fraction: Floats, exponent: Indices, limits: tuple[int, int]) -> Floats:
        limited = np.clip(exponent, *limits)
        self.in_range &= not fraction[limited != exponent].any()
        return np.ldexp(fraction, limited)
