"""Tier 1 for a smooth loss, whose curvature depends on the predictions.

Within a window of the computed predictions each row's curvature has a floor, so the restricted
objective is strongly convex there. If the ball that must then hold its minimiser lies inside the
window, the rest of the proof is that of the squared loss. Labels such as (S3) refer to the
documentation page "The proof for other losses".
"""

import math
from dataclasses import dataclass

import numpy as np

from ..._model.operators import ALL_ROWS
from ..._model.rigorous import rigorous_part
from ..._model.rounding import FLOOR, GROW, rounding_bound
from ..._model.scaled import ScaledProblem
from ..._model.units import LARGEST_LAM
from ..._support.arrays import Floats, Indices, Mask, read_only, to_dense
from ..claims import Vetted
from .basis import Basis, gram_rounding, shifted_bound
from .enclosure import SMALLEST_LAM, Enclosure, conclude, stationarity_bound
from .tier import FloatingTier
from .working_set import LEAST_STRIP, Evaluation, WorkingSet

# Claims share a floor unless its eigenvalue bound is this much below the guess.
_WORST_SHARED = 2.0**-16
# Residuals and curvatures are not scaled, so they are held to this. No sum then overflows, which
# a thread that rounds towards zero would hide.
_LARGEST = 2.0**400


class SmoothSet(WorkingSet):
    """A working set that evaluates a smooth loss. It has no Gram matrix.

    ``peaks`` bounds the size of each column's entries in the rows that have weight.
    """

    def __init__(self, scaled: ScaledProblem) -> None:
        self.loss = rigorous_part(scaled.loss)
        self.counted: Mask = read_only(scaled.weigh(np.ones(scaled.n)) > 0)
        self.peaks: Floats = np.empty(0)
        super().__init__(scaled)

    def curved_gram(self, columns: Indices, curvatures: Floats) -> Floats:
        """Return the Hessian on some columns, for the given curvature in each row."""
        scaled, k = self.scaled, len(columns)
        roots, gram = np.sqrt(scaled.weigh(curvatures)), np.zeros((k, k))
        for rows in self._strips(k):
            block = scaled.gather(columns, rows) * roots[rows]
            gram += to_dense(block @ block.T)
        if scaled.ridge is not None:
            gram[np.diag_indices(k)] += scaled.ridge[columns]
        return gram

    def _take_in(self, old: int) -> None:
        scaled, new = self.scaled, self.columns[old:]
        peaks = np.full(len(new), FLOOR)
        for rows in self._strips(len(new)):
            block = scaled.gather(new, rows)
            sizes = abs(block if scaled.row_weight is None else block * self.counted[rows])
            np.maximum(peaks, to_dense(sizes.max(axis=1)).ravel() * GROW, out=peaks)
        self.peaks = read_only(np.concatenate([self.peaks, peaks]))
        if not scaled.X.tall:
            self._keep(block)

    def _residuals(self, coefs: Floats) -> tuple[Floats, Floats]:
        scaled, predictions = self.scaled, np.zeros((len(coefs), self.scaled.n))
        self._subtract_fit(predictions, -coefs)
        if scaled.offset is not None:
            predictions += scaled.offset
        if scaled.row_weight is not None:
            predictions[:, ~self.counted] = 0.0
        return self.loss.slopes(predictions, scaled.y).residuals, predictions

    def _strips(self, width: int) -> list[slice]:
        X = self.scaled.X
        return list(X.strips(width, LEAST_STRIP)) if X.tall else [ALL_ROWS]


@dataclass(frozen=True, eq=False)
class CurvedBasis(Basis):
    """A support on which ``sigma`` holds while no prediction leaves its window.

    Attributes
    ----------
    predictions, window
        The centre of each row's window, and its half-width.
    steepest
        A bound on every row's curvature within its window.
    leverage
        No prediction moves by more than this times ``‖D·(change of coefficients)‖``.
    """

    working_set: SmoothSet
    predictions: Floats
    window: float
    steepest: float
    leverage: float

    def _hessian(self) -> Floats:
        slopes = self.working_set.loss.slopes(self.predictions, self.working_set.scaled.y)
        return self.working_set.curved_gram(self.columns, slopes.curvatures)


@dataclass(frozen=True, eq=False)
class _Local:
    """The loss within one window of some evaluations; each array has a row for each of them."""

    window: float
    floor: Floats
    steepest: Floats
    drift: Floats  # the largest error of a computed prediction
    residual_error: Floats


class SmoothTier(FloatingTier):
    """(S3) and (S4), which take the place of (T1) and (T3)."""

    working_set: SmoothSet

    def __init__(self, scaled: ScaledProblem) -> None:
        self._scaled, self.working_set = scaled, SmoothSet(scaled)
        self.plain_set = WorkingSet(scaled)

    def enclose(self, claims: Vetted) -> tuple[Floats, Enclosure]:
        local = self._local(claims.point, self.working_set.loss.windows[0])
        sigma = self._eigenvalue_bounds(claims, local.floor, claims.support)
        return sigma, self._enclose(claims, local, sigma)

    def is_accurate(self, sigma: Floats) -> Mask:
        return sigma > 0

    def prepare(self, claim: Vetted) -> tuple[Vetted, Basis | None, Enclosure]:
        for window in self.working_set.loss.windows:
            local = self._local(claim.point, window)
            sigma = self._eigenvalue_bounds(claim, local.floor, claim.support)
            if sigma[0] > 0:
                break
        basis = None
        if sigma[0] > 0 and local.steepest[0] < math.inf:
            places, predictions = claim.support[0].nonzero()[0], claim.point.predictions[0]
            bounds = local.window, local.steepest.item(), self._leverage(claim).item()
            basis = CurvedBasis(self.working_set, places, sigma.item(), predictions, *bounds)
        return claim, basis, self._enclose(claim, local, sigma)

    def residual_error(self, point: Evaluation) -> Floats:
        return self._local(point, self.working_set.loss.windows[0]).residual_error

    def is_curved(self, point: Evaluation, columns: Indices) -> bool:
        local = self._local(point, self.working_set.loss.windows[-1])
        inside = local.drift[0] < local.window / 2
        return bool(inside and self._eigenvalue_bound(columns, local.floor[0], 1.0)[0] > 0)

    def _local(self, point: Evaluation, window: float) -> _Local:
        """Bound the curvature, and the errors of the computed predictions and residuals. (S2)."""
        scaled, working_set = self._scaled, self.working_set
        slopes = working_set.loss.slopes(point.predictions, scaled.y)
        floor, ceiling = working_set.loss.curvature_range(
            point.predictions, scaled.y, slopes.curvatures, window
        )
        terms = np.abs(point.coefs) @ working_set.peaks[: len(point.columns)] + FLOOR
        if scaled.offset is not None:
            terms += np.abs(scaled.offset).max()
        drift = rounding_bound((point.coefs != 0).sum(axis=1)) * terms * GROW
        error = scaled.bound_norms((slopes.errors + ceiling * drift[:, None]) * GROW)
        valid = scaled.in_range & (point.lams >= SMALLEST_LAM) & (drift < window)
        valid &= point.residual_norm + error < _LARGEST
        if (cut_off := point.lams >= LARGEST_LAM).any():
            # A penalty that was cut off stands for the true one only if no dual can be near 1.
            valid &= ~cut_off | ((scaled.norm * scaled.inverse_l1_weight).max() < _LARGEST)
        steepest = ceiling.max(axis=1, where=working_set.counted, initial=0.0)
        return _Local(window, floor, steepest, drift, np.where(valid, error, math.inf))

    def _eigenvalue_bounds(self, claims: Vetted, floors: Floats, supports: Mask) -> Floats:
        """Bound the eigenvalue for several claims, by one Hessian of their least curvatures."""
        union = claims.point.columns[np.logical_or.reduce(supports)]
        if len(supports) == 1 or len(union) <= self._scaled.n:
            sigma, guess = self._eigenvalue_bound(union, floors.min(axis=0), claims.conditioning)
            if len(supports) == 1 or sigma > guess * _WORST_SHARED:
                return np.full(len(supports), sigma)
        halves = zip(np.array_split(floors, 2), np.array_split(supports, 2), strict=True)
        return np.concatenate([self._eigenvalue_bounds(claims, *half) for half in halves])

    def _eigenvalue_bound(
        self, columns: Indices, floor: Floats, conditioning: float
    ) -> tuple[float, float]:
        """Bound the smallest eigenvalue of ``D⁻¹HD⁻¹`` from below; also return the guess. (S3)."""
        scaled, k = self._scaled, len(columns)
        if not scaled.in_range or (k > scaled.n and scaled.ridge is None):
            return 0.0, 1.0
        if k == 0:
            return 1.0, 1.0
        gram, squares = self.working_set.curved_gram(columns, floor), scaled.norm[columns] ** 2
        shares = gram.diagonal() / squares
        top, guess = max(float(shares.max()) * GROW, FLOOR), conditioning * float(shares.min())
        if not shares.max() < _LARGEST:
            return 0.0, 1.0
        rounding = gram_rounding(scaled.n, k) * top
        return shifted_bound(gram, np.arange(k), squares, rounding, min(guess, top / 2)), guess

    def _leverage(self, claims: Vetted) -> Floats:
        columns = claims.point.columns
        shares = self.working_set.peaks[: len(columns)] / self._scaled.norm[columns]
        leverage: Floats = np.sqrt(claims.support @ shares**2) * GROW + FLOOR
        return leverage

    def _enclose(self, claims: Vetted, local: _Local, sigma: Floats) -> Enclosure:
        """Enclose the restricted minimisers, where the enclosure stays inside the window. (S4)."""
        scaled = self._scaled
        product_error = scaled.product_error * claims.point.residual_norm + local.residual_error
        rho = stationarity_bound(scaled, claims, product_error)
        coef_radius = rho / sigma * GROW
        dual_radius = (np.sqrt(local.steepest) * (rho / np.sqrt(sigma)) + product_error) * GROW
        inside = (local.drift + self._leverage(claims) * coef_radius) * GROW < local.window
        radii = np.where(inside, [coef_radius, dual_radius], math.inf)
        return conclude(scaled, claims, *radii)
