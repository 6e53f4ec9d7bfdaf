"""Proximal Newton steps for a logistic, Poisson or Huber loss, on a few columns at a time.

A step minimises the penalty plus a quadratic model of the loss, and then searches along the line to
that minimum. A rough step uses coordinate descent in single precision, as in Friedman, Hastie and
Tibshirani's glmnet. An exact one uses the active-set solver, and so ends on independent columns.
Its Hessian is kept for as long as it serves as a preconditioner, from one penalty to the next.
"""

import math

import numpy as np

from .._model.jit import aligned
from .._model.losses import Huber, Logistic, Poisson
from .._model.scaled import ScaledProblem
from .._model.units import LARGEST_LAM
from .._support.arrays import Floats, Indices, Mask
from . import smooth_kernels as kernels
from .active_set import ActiveSet
from .shelf import empty_shelf
from .smooth_kernels import COEF, CURVATURE, GRADIENT, PREDICTION, RESIDUAL, STEP, THRESHOLD
from .sweeps import sweeps
from .triangular import work_vector

_KINDS = {Logistic: kernels.LOGISTIC, Poisson: kernels.POISSON, Huber: kernels.HUBER}
_MAX_STEPS = 300
_MAX_STALLS = 6  # steps in a row that go nowhere
# Curvature is added to the rows, so that the model has a minimum. The amount falls by this factor
# after a full step, and rises after a short one.
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING, _RELIEF = 1e-2, 1e-10, 1e10, 10
_SHORT = 0.5
# With a wider range of curvatures, the active-set solver takes Huber's columns for dependent.
_WIDEST_RANGE = 1e-10
_CAUTION = 0.35  # the eigenvalue is estimated from above, and from an older Hessian
_FARTHEST_AHEAD = 2.0  # the longest extrapolation, as a multiple of the step before
# Newton's method takes about this many steps however good the Hessian is.
_LEAST_PATIENCE = 8
# Measured in entries that a conjugate gradient step reads: the fixed cost of a new Hessian, and how
# many of the multiplications that form and factor it take as long as one entry.
_HESSIAN_OVERHEAD, _PRODUCTS_AN_ENTRY = 2**17, 12
_STATE = slice(COEF, GRADIENT + 1)
_NO_FACTOR, _NO_PLACES = np.empty((0, 0)), np.empty(0, np.intp)


class Descent:
    """Coefficients on some columns, the unpenalised ones first, and the means to improve them."""

    def __init__(self, scaled: ScaledProblem) -> None:
        self._scaled, self._kind = scaled, _KINDS[type(scaled.loss)]
        self._delta = scaled.loss.delta if isinstance(scaled.loss, Huber) else 0.0
        self._by_row = np.zeros((kernels.ROW_FIELDS, scaled.n))
        self._by_row[kernels.Y] = scaled.y
        self._by_row[kernels.WEIGHT] = 1.0 if scaled.row_weight is None else scaled.row_weight
        self._damping = 1.0 if self._delta else _FIRST_DAMPING
        self._shelf, self._singles = empty_shelf(scaled), np.empty(0, np.float32)
        self.coef: Floats = np.empty(0)
        self._latest = ActiveSet()  # the solver that gave the last answer
        self.replace(np.empty(0, dtype=bool), scaled.penalty.unpenalised)
        if scaled.shift is not None:
            self.coef[0] = self._guess_intercept()
        self._measure()

    @property
    def columns(self) -> Indices:
        """The columns that ``coef`` is about."""
        return self._shelf.columns

    @property
    def residuals(self) -> Floats:
        """Minus the loss's slope in each row."""
        residuals: Floats = self._by_row[RESIDUAL]
        return residuals

    def replace(self, kept: Mask, new: Indices) -> None:
        """Keep some columns, the whole support among them, and append others at zero."""
        scaled, places = self._scaled, self._shelf.replace(kept, new)
        columns = self.columns
        self._by_column = table = np.zeros((kernels.COLUMN_FIELDS, len(columns)))
        table[COEF, : len(places)] = self.coef[places]
        table[kernels.LOWEST] = scaled.penalty.lowest(columns)
        table[kernels.NORM] = scaled.norm[columns]
        if scaled.ridge is not None:
            table[kernels.RIDGE] = scaled.ridge[columns]
        self.coef, self._l1_weight = table[COEF], scaled.l1_weight[columns]
        self._solver: ActiveSet | None = None
        self._solved: list[tuple[float, Floats]] = []

    def rough_step(self, lam: float) -> float:
        """Take one cheap step, and return its size beside that of the penalty."""
        table, (values, rows, starts) = self._by_column, self._shelf.packed
        self._set_penalty(lam)
        if len(self._singles) < len(values):
            self._singles = aligned(2 * len(values), np.float32)
        singles, root = self._singles, np.sqrt(self._curvature())
        residual, model = aligned(len(root), np.float32), np.empty((5, len(self.coef)))
        kernels.single_precision_model(
            values, rows, starts, root, self._by_row, table, singles, residual, model
        )
        unit, threshold, ridge, conversion, unused = model
        target, lowest = self.coef * conversion, table[kernels.LOWEST]
        sweeps(singles, rows, starts, unit, threshold, ridge, lowest, target, residual, unused)
        table[STEP] = target / conversion - self.coef
        length = self._advance(_NO_FACTOR, _NO_PLACES, 0.0, -1)[1]
        self._adapt_damping(length)
        step, paid = table[STEP] * conversion, threshold[target != 0]
        return float(length * np.sqrt((step @ step) / (paid @ paid)))

    def solve(self, lam: float, accuracy: float) -> Mask:
        """Minimise on these columns, from ``coef``, to a relative accuracy; return the support."""
        table, stalls, settled = self._by_column, 0, None
        self._set_penalty(lam)
        patience, ahead = self._patience(), self._extrapolate(lam)
        for _ in range(_MAX_STEPS):
            solver = self._solver = self._solver or self._new_solver()
            coef, gradient = table[_STATE] if ahead is None else table[_STATE] + ahead
            np.add(gradient, solver.gram[: len(coef), : len(coef)] @ coef, out=solver.linear)
            solver.solve(lam)
            # If the model lets no newcomer in, its violation is rounding noise, as in a tie.
            if settled is not None and np.array_equal(settled, solver.factored):
                break
            np.subtract(solver.coef, self.coef, out=table[STEP])
            support = solver.order[: solver.k]
            outcome, length, count = self._advance(solver.factor, support, accuracy, patience)
            stalls = 0 if length else stalls + 1
            if outcome == kernels.SOLVED or stalls == _MAX_STALLS:
                break
            settled = solver.factored.copy() if outcome == kernels.SOLVED_INSIDE else None
            patience, ahead = patience - count - 1, None
            if outcome == kernels.STALE or length < _SHORT or patience < 0:
                self._solver, patience = None, self._patience()
                self._adapt_damping(length)
        self._solved = [*self._solved[-1:], (lam, table[_STATE].copy())]
        self._latest = solver
        return solver.factored

    def conditioning(self) -> float:
        """Guess the last Hessian's smallest eigenvalue, relative to its least diagonal entry.

        Both are for columns of norm 1. A close guess makes the proof's bounds tight.
        """
        solver = self._latest
        support = solver.order[: solver.k]
        if not len(support):
            return 1.0
        norm = self._by_column[kernels.NORM, support]
        estimate = kernels.smallest_eigenvalue(solver.factor, norm, work_vector(len(norm)))
        return float(_CAUTION * estimate / (solver.gram.diagonal()[support] / norm**2).min())

    def _extrapolate(self, lam: float) -> Floats | None:
        """Predict the change in the coefficients and the gradient from the last two solutions.

        Adding both to the model corrects an old Hessian in the one direction that the path takes.
        """
        if len(self._solved) < 2:
            return None
        (before, older), (latest, newer) = self._solved
        if not 0 < lam < latest < before:
            return None
        ahead = math.log(latest / lam) / math.log(before / latest)
        return ahead * (newer - older) if ahead < _FARTHEST_AHEAD else None

    def _advance(
        self, factor: Floats, support: Indices, accuracy: float, patience: int
    ) -> tuple[int, float, int]:
        loss, tables = (self._kind, self._delta), (self._by_row, self._by_column)
        packed, work = self._shelf.packed, work_vector(len(support))
        return kernels.advance(*packed, *loss, *tables, factor, support, work, accuracy, patience)

    def _measure(self) -> None:
        """Compute the predictions afresh, which sheds their rounding errors, and what follows."""
        offset = self._scaled.offset
        self._by_row[PREDICTION] = self.coef @ self._shelf.block
        if offset is not None:
            self._by_row[PREDICTION] += offset
        self._by_column[STEP] = 0.0
        self._advance(_NO_FACTOR, _NO_PLACES, 0.0, 0)

    def _set_penalty(self, lam: float) -> None:
        threshold = max(lam, math.ulp(0)) * self._l1_weight
        np.minimum(threshold, LARGEST_LAM, out=self._by_column[THRESHOLD])

    def _adapt_damping(self, length: float) -> None:
        change = 1 / _RELIEF if length >= _SHORT else 1 / max(length, _RELIEF**-2)
        most = 1.0 if length else _MOST_DAMPING
        self._damping = min(max(self._damping * change, _LEAST_DAMPING), most)

    def _curvature(self) -> Floats:
        """Return each row's weighted curvature in the model."""
        table = self._by_row
        if self._delta:
            # At a damping of 1 this is the least parabola that lies above Huber's loss.
            gaps = np.maximum(np.abs(table[kernels.Y] - table[PREDICTION]), self._delta)
            parabola = self._delta / gaps
            least = _WIDEST_RANGE * max(self._damping, 1.0) * parabola.max()
            added = np.clip(self._damping * parabola, least, 1.0)
        else:
            added = self._damping * np.abs(table[RESIDUAL])
        curvature: Floats = self._scaled.weigh(np.maximum(table[CURVATURE], added))
        return curvature

    def _new_solver(self) -> ActiveSet:
        """Form the Hessian, and start the active-set solver from the coefficients as they are."""
        self._measure()
        scaled, table, size = self._scaled, self._by_column, len(self.columns)
        curvature = self._curvature()
        gram = self._shelf.gram(curvature)
        gram.ravel()[:: gram.shape[1] + 1][:size] += table[kernels.RIDGE]
        # The size of the response for which the model is a sum of squares.
        fitted = math.sqrt(self.coef**2 @ gram.diagonal()[:size])
        rest = np.abs(scaled.weigh(self.residuals)).sum() / np.sqrt(curvature.sum())
        solver = ActiveSet()
        solver.extend(gram, np.zeros(size), self._l1_weight, table[kernels.LOWEST], fitted + rest)
        solver.restart(self.coef)
        return solver

    def _patience(self) -> int:
        """Return how many conjugate gradient steps to take before paying for a new Hessian."""
        n, size, entries = self._scaled.n, len(self.coef), len(self._shelf.packed.values)
        price = _HESSIAN_OVERHEAD + (entries**2 / n + size**3 / 3) / _PRODUCTS_AN_ENTRY
        return _LEAST_PATIENCE + int(price / (2 * entries + size**2 + n))

    def _guess_intercept(self) -> float:
        """Return about the best intercept with no other column."""
        scaled, weight = self._scaled, self._by_row[kernels.WEIGHT]
        offset = np.zeros(scaled.n) if scaled.offset is None else scaled.offset
        if self._kind == kernels.HUBER:
            return float(np.median((scaled.y - offset)[weight > 0]))
        if self._kind == kernels.POISSON:
            top = offset[weight > 0].max()
            exposure = weight @ np.exp(np.minimum(offset - top, 0.0))
            guess = np.log(weight @ scaled.y / exposure) - top
        else:
            odds = (weight @ scaled.y) / (weight @ (1 - scaled.y))
            guess = np.log(odds) - weight @ offset / scaled.total
        return float(guess) if np.isfinite(guess) else 0.0
