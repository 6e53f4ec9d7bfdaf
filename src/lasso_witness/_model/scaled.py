"""The problem as floating-point code sees it, with the bounds that the proof starts from.

Up to powers of two and a shift of the intercept, the objective is

    ½‖y − Aw‖² + lam·Σ penalty_j·|w_j| + ½ Σ ridge_j·w_j²,    ‖r‖² = Σ weights_i·r_i²,

where column j of A is ``X[:, j] − shift[j]`` and the intercept's column is all ones. A is never
formed. Labels such as (F2) refer to the documentation page "The floating-point proof".
"""

import math
from collections.abc import Iterator

import numpy as np

from .._support.arrays import Floats, Indices, Mask, Matrix, to_dense
from .._support.inputs import require_finite
from .problem import Problem

# Covers the rounding of a bound's own evaluation, of up to 2**30 operations on terms ≥ 0.
GROW = 1 + 2.0**-20
# No norm is reported below this, so every rounding bound dwarfs what underflow can lose.
FLOOR = 2.0**-200
_SQUARES_RANGE = 2.0**200
_BLOCK_ENTRIES = 2**17
_ALL = slice(None)


def gamma(operations: int | Indices) -> Floats:
    """Bound the relative error of a chain of so many roundings, and sixteen more."""
    return np.multiply(operations + 16, 2.0**-53 * GROW)


class FloatProblem:
    """A rescaled, centred view of a problem. X is copied only if its scale is extreme.

    Attributes
    ----------
    norm
        Upper bounds on ``sqrt(‖a_j‖² + ridge_j)``.
    product_error
        ``correlate`` is off by at most ``product_error · norm[j] · ‖r‖`` in column j.
    with_y
        The columns' products with y.
    tall
        Whether X is so tall that a working set would be a copy of much of it.
    trusted
        False if a number lies outside the range in which the rounding bounds hold.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.n, self.p = problem, problem.n, problem.p
        self.width = self.p + problem.intercept
        self.penalised, self.free = problem.penalised(), problem.free()
        self.dense = isinstance(problem.X, np.ndarray)
        self.tall = self.dense and self.n >= 8 * self.p and self.n * self.p > 2**20
        self.trusted = self.n < 2**29
        self.with_y: Floats
        self._scale_rows()
        squares = self._scale_columns()
        self.shift: Floats | None = None
        self.product_error = float(gamma(self.n))
        self.offset: Indices = np.empty(0, dtype=np.intp)
        if problem.intercept:
            squares = self._centre(squares)
            self.with_y = self._subtract_shift(self.weigh(self.y[None]), self.with_y[None])[0]
        self._scale_penalties()
        if self.ridge is not None:
            squares += self.ridge
        self.norm = np.sqrt(squares, out=squares)  # (F1)
        self.norm *= GROW
        np.maximum(self.norm, FLOOR, out=self.norm)
        self.y_norm = float(self.bound_norms(self.y[None])[0])

    def weigh(self, vectors: Matrix, rows: slice = _ALL) -> Matrix:
        """Multiply vectors, stored one to a row, by the weights of the given samples."""
        if self.weights is None:
            return vectors
        weighted = vectors * self.weights[rows]
        return weighted if isinstance(vectors, np.ndarray) else weighted.tocsr()

    def bound_norms(self, rows: Floats) -> Floats:
        """Bound the weighted norm of each row from above."""
        squares: Floats = np.vecdot(self.weigh(rows), rows)
        return np.maximum(np.sqrt(squares) * GROW, FLOOR)

    def gather(self, columns: Indices, rows: slice = _ALL) -> Matrix:
        """Return columns of A, one to a row, each entry rounded once. Sparse X stays sparse."""
        source = columns if self.shift is None else np.where(columns == self.p, 0, columns)
        if not self.dense:
            return self._gather_sparse(source, columns == self.p)
        X = self.X[rows]
        block = X.T[source] if self.X.flags.f_contiguous else X.take(source, axis=1).T
        if self.shift is not None:
            block -= self.shift[source, None]
            block[columns == self.p] = 1.0
        return block

    def strips(self, width: int, least: int) -> Iterator[slice]:
        """Split the samples into runs that are small enough to gather for so many columns."""
        return _slices(self.n, max(least, _BLOCK_ENTRIES // max(width, 1)))

    def blocks(self, columns: Indices) -> Iterator[Indices]:
        """Split columns into groups that are small enough to gather."""
        length = self.n if self.dense else 1 + self.X.nnz // self.p + self.n // 16
        return (columns[part] for part in _slices(len(columns), _BLOCK_ENTRIES // length))

    def correlate(self, residuals: Floats) -> Floats:
        """Return the weighted products of each residual (a row) with every column of A. (F2)."""
        weighted = self.weigh(residuals)
        products = weighted @ self.X if self.dense else (self._transpose @ weighted.T).T
        return self._subtract_shift(weighted, np.ascontiguousarray(products))

    def combine(self, columns: Indices, coefs: Floats) -> Floats:
        """Return ``A[:, columns]·coef`` for each row of coefficients, without keeping a copy."""
        if self.shift is None:
            padded = np.zeros((len(coefs), self.p))
            padded[:, columns] = coefs
            fitted: Floats = padded @ self.X.T
        else:
            strips = self.strips(len(columns), 256)
            fitted = np.hstack([coefs @ self.gather(columns, rows) for rows in strips])
        return fitted

    def solver_penalty(self, columns: Indices) -> Floats:
        """Return the columns' penalties, infinite for those that must stay at zero."""
        penalty: Floats = self.penalty[columns]
        if self.problem.scale is not None:
            penalty[np.append(self.problem.scale, 1.0)[columns] == 0] = math.inf
        return penalty

    def scale_lams(self, lams: Floats) -> Floats:
        """Convert penalties. Past the cap no penalised column is active, so nothing changes."""
        return np.minimum(np.ldexp(lams, self.lam_exponent), 2.0**1000)

    def unscale(self, columns: Indices, coefs: Floats) -> Floats:
        """Convert coefficients of some columns to the user's units."""
        if self.exponents is None and self.y_exponent == 0:
            return coefs
        return np.ldexp(coefs, self.unit_exponents(columns))

    def unit_exponents(self, columns: Indices) -> Indices:
        """Return the powers of two by which the user's coefficients exceed ours."""
        own = np.zeros_like(columns) if self.exponents is None else self.exponents[columns]
        return self.y_exponent - own

    def _subtract_shift(self, weighted: Floats, products: Floats) -> Floats:
        """Turn products with the columns of X into products with those of A."""
        if self.shift is None:
            return products
        sums = weighted.sum(axis=1, keepdims=True)
        products -= sums * self.shift
        for columns in self.blocks(self.offset):
            products[:, columns] = weighted @ self.gather(columns).T
        return np.hstack([products, sums])

    def _scale_rows(self) -> None:
        weights, self.y = self.problem.sample_weight, self.problem.y
        self.weights, self.total = None, float(self.n)
        if weights is not None:
            exponent = math.frexp(weights.max())[1] - 1
            self.weights = np.ldexp(weights, -exponent)
            self.total = math.fsum(self.weights.tolist())
            self.trusted &= np.array_equal(np.ldexp(self.weights, exponent), weights)
            self.y = np.where(weights > 0, self.y, 0.0)
        self.y_exponent = math.frexp(max(self.y.max(), -self.y.min()))[1]
        if abs(self.y_exponent) < 100:
            self.y_exponent = 0
        else:
            self.y = np.ldexp(self.y, -self.y_exponent)
        self.y_shift = 0.0
        if self.problem.intercept:
            counted = self.y if weights is None else self.y[weights > 0]
            mean = self.weigh(self.y).sum() / self.total
            self.y_shift = float(np.clip(mean, counted.min(), counted.max()))
            self.y = self.y - self.y_shift

    def _scale_columns(self) -> Floats:
        """Bring extreme columns near 1, and return the sums of squares."""
        self.X = self.problem.X
        self.exponents: Indices | None = None
        squares, self.with_y = self._survey(self.X)
        if not squares.max() < _SQUARES_RANGE or self._has_tiny_column(squares):
            require_finite(self.X, "X", self.problem.names)
            self._rescale_copy()
            squares, self.with_y = self._survey(self.X)
        self._transpose = self.X.T
        return squares

    def _rescale_copy(self) -> None:
        """Divide each column by a power of two near its largest entry, or its ridge's root."""
        problem, X = self.problem, self.X.copy()
        if problem.sample_weight is not None:
            if self.dense:
                X[problem.sample_weight == 0] = 0.0
            else:
                X.data[problem.sample_weight[X.indices] == 0] = 0.0
        largest = np.maximum(to_dense(X.max(axis=0)), -to_dense(X.min(axis=0)))
        exponents = np.frexp(largest)[1].astype(np.intp)
        if problem.ridge:
            own = 0 if problem.scale is None else np.frexp(problem.scale)[1]
            exponents = np.maximum(exponents, own + math.frexp(problem.ridge)[1] // 2)
        if self.dense:
            np.ldexp(X, -exponents, out=X)
        else:
            X.data = np.ldexp(X.data, -np.repeat(exponents, np.diff(X.indptr)))
        self.X, self.exponents = X, np.append(exponents, 0)

    def _survey(self, X: Matrix) -> tuple[Floats, Floats]:
        """Return the columns' sums of squares and products with y, reading X from memory once.

        Squaring comes before weighing, so that a huge entry shows even in a row of no weight.
        """
        weighted, (n, p) = self.weigh(self.y), X.shape
        squares, products = np.zeros(p), np.zeros(p)
        if not self.dense:
            from .sparse_sums import survey

            survey(X.data, X.indices, X.indptr, self.weights, weighted, squares, products)
        elif X.flags.f_contiguous:
            for part in _slices(p, _BLOCK_ENTRIES // 2 // n):
                block = X.T[part]
                np.matmul(block, weighted, out=products[part])
                plain = self.weights is None
                squares[part] = np.vecdot(block, block) if plain else block**2 @ self.weights
        else:
            for part in _slices(n, _BLOCK_ENTRIES // 2 // p):
                block = X[part]
                products += weighted[part] @ block
                if self.weights is None:
                    squares += np.einsum("ij,ij->j", block, block)
                else:
                    squares += self.weights[part] @ block**2
        return squares, products

    def _has_tiny_column(self, squares: Floats) -> bool:
        if squares.min() >= 1 / _SQUARES_RANGE:
            return False
        suspect = squares < 1 / _SQUARES_RANGE
        if not self.dense:
            suspect &= self.X.indptr[1:] > self.X.indptr[:-1]
        blocks = (self.X[:, columns] for columns in self.blocks(np.flatnonzero(suspect)))
        return any(abs(self.weigh(block.T)).max() > 0 for block in blocks)

    def _centre(self, squares: Floats) -> Floats:
        """Shift the columns by their means, and bound the shifted sums of squares. (F1)."""
        weights = np.ones(self.n) if self.weights is None else self.weights
        sums = self._transpose @ weights
        self.shift = sums / self.total
        if not self.dense:
            # Shifting fills a column in, so shift only those whose mean exceeds their spread.
            self.shift[2 * sums * self.shift <= squares] = 0.0
        reach = (np.sqrt(squares) + np.abs(self.shift) * math.sqrt(self.total)) ** 2
        centred = squares - 2 * self.shift * sums + self.shift**2 * self.total
        centred += gamma(self.n) * reach
        # Where the mean swamps the spread, subtract it before multiplying instead of after.
        self.offset = np.flatnonzero(reach > 2.0**16 * centred)
        for columns in self.blocks(self.offset):
            centred[columns] = reach[columns] = self._survey(self.gather(columns).T)[0]
        self.product_error *= GROW * math.sqrt(
            (reach / np.maximum(centred, FLOOR**2)).max(initial=1.0)
        )
        return np.append(centred, self.total)

    def _scale_penalties(self) -> None:
        problem = self.problem
        self.ridge: Floats | None = None
        self.lam_exponent = -self.y_exponent
        if any(v is not None for v in (problem.penalty_weight, problem.scale, self.exponents)):
            fraction, exponent = self._product(1, problem.penalty_weight, problem.scale)
            used = exponent[self.penalised]
            middle = int(used.max() + used.min()) // 2 if used.size else 0
            self.lam_exponent += middle
            self.penalty = self._limit(fraction, exponent - middle, -600, 600)
            self.inverse_penalty = self.penalised / np.maximum(self.penalty, 2.0**-700)
        else:
            self.penalty, self.inverse_penalty = map(self._uniform, (self.total, 1 / self.total))
        if problem.ridge:
            factors = (problem.ridge, problem.scale, problem.scale)
            self.ridge = self._limit(*self._product(2, *factors), -(2**15), 160)

    def _uniform(self, value: float) -> Floats:
        """Give every penalised column one value, in no memory where all are penalised."""
        if self.problem.intercept:
            return np.where(self.penalised, value, 0.0)
        return np.broadcast_to(value, self.width)

    def _product(self, power: int, *factors: Floats | float | None) -> tuple[Floats, Indices]:
        """Multiply by the total weight and the columns' units, keeping the exponents apart."""
        fraction, exponent = np.zeros(self.width), np.zeros(self.width, dtype=np.intp)
        fraction[: self.p] = self.total
        for factor in factors:
            if factor is not None:
                part, shift = np.frexp(factor)
                fraction[: self.p] *= part
                exponent[: self.p] += shift
        if self.exponents is not None:
            exponent -= power * self.exponents[: self.width]
        return fraction, exponent

    def _limit(self, fraction: Floats, exponent: Indices, low: int, high: int) -> Floats:
        limited = np.clip(exponent, low, high)
        self.trusted &= not fraction[limited != exponent].any()
        return np.ldexp(fraction, limited)

    def _gather_sparse(self, source: Indices, ones: Mask) -> Matrix:
        from scipy.sparse import csr_array

        rows = self._transpose[source]
        if self.shift is None:
            return rows
        shift = np.where(ones, -1.0, self.shift[source])
        if not shift.any():
            return rows
        rows.data[np.repeat(ones, np.diff(rows.indptr))] = 0.0
        return rows - csr_array(shift[:, None]) @ csr_array(np.ones((1, self.n)))


def _slices(length: int, size: int) -> Iterator[slice]:
    size = max(4, size)
    return (slice(first, first + size) for first in range(0, length, size))
