"""Enclose the knots at which one column enters or leaves, from one evaluation each.

Every test is written so that a NaN fails it.
"""

import math
import sys
from dataclasses import dataclass

import numpy as np

from ..._model.rounding import GROW, rounding_bound
from ..._support.arrays import Floats, Indices, Mask
from ..claims import Claims, Vetted, vet
from ..floating.basis import Basis, eigenvalue_bound
from ..floating.enclosure import (
    FEW_ROUNDINGS,
    coef_errors,
    dual_bounds,
    enclose,
    residual_error,
    stationarity,
)
from ..floating.working_set import WorkingSet
from .claims import Signs

# What a quotient can lose to underflow.
_UNDERFLOW = 2.0**-1000
# So many steps of inverse iteration estimate an eigenvalue, and this share of it is tried.
_ITERATIONS, _EIGENVALUE_SHARE = 3, 0.6


@dataclass(frozen=True, eq=False)
class Points:
    """Points of a path, each between two patterns, on the first places of the working set.

    A point that is no knot has the same pattern on both sides. ``lams`` is in the user's units,
    and ``stand_in`` is a positive penalty of the size of those near 0. At a *handover*, one column
    leaves and tied ones take its place. It is listed as a knot at which the column only leaves,
    followed by a point with the pattern that results.
    """

    lams: Floats
    is_knot: Mask
    is_handover: Mask
    above: Signs
    below: Signs
    coefs: Floats
    free: Mask
    stand_in: float

    @property
    def supports(self) -> Mask:
        """Mark the union of the two bases at each point."""
        union: Mask = (self.above != 0) | (self.below != 0) | self.free
        return union

    def take(self, rows: slice, least: int) -> "Points":
        """Keep a run of points, and the places up to the last in use but at least so many."""
        above, below = self.above[rows], self.below[rows]
        used = np.flatnonzero((above | below).any(axis=0) | self.free)
        size = max(int(used.max(initial=-1)) + 1, least)
        patterns = above[:, :size], below[:, :size], self.coefs[rows, :size], self.free[:size]
        lams, is_knot, is_handover = self.lams[rows], self.is_knot[rows], self.is_handover[rows]
        return Points(lams, is_knot, is_handover, *patterns, self.stand_in)


class KnotEnclosure:
    """Bounds for a run of points that hold at the exact knots, and not only at their estimates.

    Attributes
    ----------
    low, high
        Bounds on each exact penalty, in the user's units.
    signs_hold
        The columns in both patterns have their signs there.
    duals_hold
        Every column in neither pattern is strictly inside its bounds there.
    radius
        A bound on the distance from the computed residual to the exact one there.
    """

    def __init__(self, working_set: WorkingSet, points: Points, sigma: Floats) -> None:
        self.points, self._working_set, self._scaled = points, working_set, working_set.scaled
        above, below, columns = points.above, points.below, working_set.columns[: len(points.free)]
        # One enclosure on the union of two patterns serves both of them. (P4)
        self.signs = np.where(above != 0, above, below).astype(np.float64)
        self.kept = (above != 0) & (above == below)
        self.sigma = np.where((above * below < 0).any(axis=1), 0.0, sigma)
        coefs = np.where(self.kept | points.free, points.coefs, 0.0)
        # At 0 the signs do not enter the equations, so any positive penalty can stand in.
        at_zero = points.lams == 0
        lams = np.where(at_zero, points.stand_in, points.lams)
        self.claims = vet(Claims(lams, columns, points.supports, self.signs, coefs), working_set)
        self.claims.signs[at_zero] = 0.0
        self._lams = np.where(at_zero, 0.0, self.claims.point.lams)
        self._estimate = enclose(self._scaled, self.claims, self.sigma)
        self._coef_radius = self._estimate.coef_radius.copy()
        self._dual_radius = self._estimate.dual_radius.copy()
        self._sharpened: set[int] = set()

        # A knot's neighbour is the other end of the piece that lacks the column that changes.
        # A handover has no such piece, so it takes the other end of the piece above.
        rows, changed = np.arange(len(above)), above != below
        self.place = changed.argmax(axis=1)
        other = np.where((above[rows, self.place] == 0) | points.is_handover, rows - 1, rows + 1)
        self.simple = (changed.sum(axis=1) == 1) & (other >= 0) & (other < len(rows))
        self._other = np.where(self.simple, other, rows)
        self._move_to_knots()

    def basis(self, row: int) -> Basis:
        """Return the union of a point's two bases."""
        places = self.claims.support[row].nonzero()[0]
        return Basis(self._working_set, places, float(self.sigma[row]))

    def claim(self, row: int) -> Vetted:
        """Return one point's evaluation."""
        return self.claims.take(np.array([row]))

    def borderline(self, row: int) -> tuple[Indices, Floats]:
        """List the columns left out that are not surely inside their bounds at the exact penalty.

        Return also how far each seems from its boundary, as a share of its error bound. (P7)
        """
        scaled, other, point = self._scaled, self._other[row], self.claim(row).point
        upper = dual_bounds(scaled, point, self.radius[[row]])
        if other != row:
            # The change of each dual along the piece is far less than that of the residual allows.
            here, all_points = point.dual[0], self.claims.point
            there = all_points.dual[other] * all_points.lams[other] / point.lams[0]
            step = np.abs(there - here) + FEW_ROUNDINGS * (np.abs(there) + np.abs(here))
            own = dual_bounds(scaled, point, self._error_radius[[row]])
            own += self._share[row] * step * GROW
            np.fmin(upper, own, out=upper, where=scaled.penalty.penalised)
        clear = np.where(scaled.penalty.penalised, upper < self._level[row], upper == 0)
        clear[point.columns[self.claims.support[row]]] = True
        columns = np.flatnonzero(~clear)
        size = scaled.penalty.dual_size(point.dual[0, columns], columns)
        return columns, np.abs(size - (self._lams[row] > 0)) / (upper[columns] - size)

    def sharpen(self, row: int) -> bool:
        """Tighten the bounds at a point and its neighbour; say whether anything was left to do."""
        rows = {row, int(self._other[row])} - self._sharpened
        rows = {each for each in rows if self.sigma[each] > 0 and self.claims.support[each].any()}
        for each in rows:
            self._sharpen_estimate(each)
        self._sharpened |= rows
        if rows:
            self._move_to_knots()
        return bool(rows)

    def _move_to_knots(self) -> None:
        """Turn the bounds at the estimates into bounds at the exact knots. (P6)."""
        scaled, point, is_knot = self._scaled, self.claims.point, self.points.is_knot
        other, lams, norm = self._other, self._lams, scaled.norm[point.columns]
        self._share = share = np.where(is_knot, self._share_of_piece(), 0.0)
        lam_error = share * np.abs(lams[other] - lams) * GROW
        low = np.where(is_knot, np.nextafter(lams - lam_error, -math.inf), lams)
        high = np.where(is_knot, np.nextafter(lams + lam_error, math.inf), lams)
        self._level = low / point.lams
        self.low = np.where(is_knot, scaled.units.unscale_lams(low), self.points.lams)
        self.high = np.where(is_knot, scaled.units.unscale_lams(high), self.points.lams)
        in_range = ~is_knot | ((self.low > sys.float_info.min) & (self.high < math.inf))

        radius = self._dual_radius
        residual_step = scaled.bound_norms(point.residuals[other] - point.residuals)
        drift = share * (radius + radius[other] + residual_step) * GROW
        self.radius = (radius + drift) * GROW
        self._error_radius = (radius + share * (radius + radius[other])) * GROW
        radius = self._coef_radius
        reach = (radius + share * (radius + radius[other]))[:, None]
        reach = (reach + share[:, None] * np.abs(point.coefs[other] - point.coefs) * norm) * GROW

        clear = self.signs * point.coefs * norm > reach * GROW  # (P7)
        farthest = reach.max(axis=1, initial=0.0)
        self.signs_hold = clear.all(axis=1, where=self.kept) & (farthest < math.inf) & in_range
        leverage = (scaled.norm * scaled.inverse_l1_weight).max()
        lost = (drift * leverage / point.lams + (1 - self._level)) * GROW + FEW_ROUNDINGS
        none_left_out = self.claims.support[:, : len(scaled.penalty.unpenalised)].all(axis=1)
        self.duals_hold = (self._estimate.margin > lost) & none_left_out
        real = (self.kept | self.points.free) & (point.columns < scaled.p)
        errors = coef_errors(scaled, point.columns, farthest)
        self.coef_errors = errors.max(axis=1, where=real, initial=0.0)

    def _share_of_piece(self) -> Floats:
        """Bound each knot's distance from its estimate, as a share of the way to its neighbour.

        The share is infinite unless exactly one column changes. (P5)
        """
        point, place, rows = self.claims.point, self.place, np.arange(len(self.place))
        column, sign = point.columns[place], self.signs[rows, place]

        norm, by_coef = self._scaled.norm[column], self.points.is_handover

        def condition(at: Indices) -> tuple[Floats, Floats]:
            """Return the column's slack, or at a handover its size, and a bound on the error."""
            bound = self._lams[at] * self._scaled.l1_weight[column]
            slack = bound - sign * point.products[at, place]
            slack_error = self._dual_radius[at] * norm + FEW_ROUNDINGS * bound
            value = np.where(by_coef, sign * point.coefs[at, place] * norm, slack)
            return value, np.where(by_coef, self._coef_radius[at], slack_error) * GROW

        (here, here_error), (there, there_error) = condition(rows), condition(self._other)
        near, far = (np.abs(here) + here_error) * GROW, (there / GROW - there_error) / GROW
        apart = self.simple & (far > 2 * near)
        return np.where(apart, near / (far - near) * GROW + _UNDERFLOW, math.inf)

    def _sharpen_estimate(self, row: int) -> None:
        """Bound the distance of (T3) through a Newton step, which loses no condition number."""
        scaled, claim, basis = self._scaled, self.claim(row), self.basis(row)
        places, norm, k = basis.places, basis.norm, len(basis.places)
        excess, pull = (values[0, places] / norm for values in stationarity(scaled, claim))
        step, probe = basis.solve(excess), np.ones(k)
        for _ in range(_ITERATIONS):
            probe = basis.solve(probe / np.linalg.norm(probe))
        guess = _EIGENVALUE_SHARE / float(np.linalg.norm(probe))
        self.sigma[row] = max(basis.sigma, eigenvalue_bound(self._working_set, places, guess))

        spread = np.zeros(len(claim.point.columns))  # (P4)
        spread[places] = step / norm
        image = (self._working_set.gram[: len(spread), : len(spread)] @ spread)[places] / norm
        length = np.abs(step).sum()
        gram_error = (rounding_bound(scaled.n) + rounding_bound(k)) * length
        energy = (abs(step @ image) + 2 * gram_error * length) * GROW
        product_error = scaled.product_error * claim.point.residual_norm[0]
        left = np.abs(excess - image) + FEW_ROUNDINGS * (np.abs(excess) + pull)
        rho = (np.sqrt(left @ left) + math.sqrt(k) * (product_error + gram_error)) * GROW
        root, delta = math.sqrt(self.sigma[row]), residual_error(scaled, claim.point)[0]
        distance = (np.sqrt(energy) + rho / root + delta) * GROW
        self._coef_radius[row] = np.fmin(self._coef_radius[row], distance / root * GROW)
        self._dual_radius[row] = np.fmin(self._dual_radius[row], (distance + product_error) * GROW)
