"""Tier 1: enclose the exact restricted solution, using a priori bounds on rounding.

The page "The proof" derives each line; labels such as (T2) refer to it. Every test is written so
that a NaN fails it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._model.rounding import GROW, rounding_bound
from ..._model.scaled import ScaledProblem
from ..._support.arrays import Floats, Indices, Mask
from ..claims import Objection, Vetted
from . import loops
from .working_set import Evaluation

# Covers a handful of roundings, such as those in forming a dual and comparing it with 1.
FEW_ROUNDINGS = float(rounding_bound(0))
SMALLEST_LAM = 2.0**-900
# What a bound and its coefficient can lose to underflow on their way to the user's units.
_UNDERFLOW = 2.0**-1021


@dataclass(frozen=True, eq=False)
class Enclosure:
    """Bounds on the exact solution w* restricted to each claim's support and signs.

    ``|w*_j − coef_j| ≤ coef_radius / norm[j]``, and the product of column j with the residual of
    w* is within ``dual_radius · norm[j]`` of the computed one.
    """

    coef_radius: Floats
    dual_radius: Floats
    signs_hold: Mask  # w* has the claimed signs
    margin: Floats  # a lower bound on 1 − dual size over the penalised columns left out
    unpenalised_rest: Mask  # every unpenalised column left out is shown to want to stay out

    @cached_property
    def proved(self) -> Mask:
        """Mark the claims whose w* is the one minimiser of the whole problem. (T6)."""
        return self.signs_hold & (self.margin > 0) & self.unpenalised_rest


def stationarity(scaled: ScaledProblem, claims: Vetted) -> tuple[Floats, Floats]:
    """Return the computed stationarity residual on each support, and the size of its penalties."""
    return _measure_stationarity(scaled, claims, np.zeros(len(claims.lams)))[:2]


def residual_error(scaled: ScaledProblem, point: Evaluation) -> Floats:
    """Bound the distance from the computed residual to ``y − A·coef``. (F4)."""
    counts, sizes = np.empty((2, len(point.lams)))
    loops.measure_fits(point.coefs, point.columns, scaled.norm, counts, sizes)
    error = rounding_bound(counts) * (scaled.y_norm + sizes) * GROW
    return np.where(scaled.in_range & (point.lams >= SMALLEST_LAM), error, math.inf)


def stationarity_bound(scaled: ScaledProblem, claims: Vetted, product_error: Floats) -> Floats:
    """Bound each stationarity residual's norm, if a product is off by ``product_error · norm``."""
    return _measure_stationarity(scaled, claims, product_error)[2]


def _measure_stationarity(
    scaled: ScaledProblem, claims: Vetted, product_error: Floats
) -> tuple[Floats, Floats, Floats]:
    point, ridge = claims.point, np.empty(0) if scaled.ridge is None else scaled.ridge
    (excess, penalties), rho = np.zeros((2, *point.coefs.shape)), np.empty(len(point.lams))
    loops.measure_stationarity(
        *(point.lams, point.columns, claims.support, claims.signs, point.coefs, point.products),
        *(scaled.l1_weight, ridge, scaled.norm, FEW_ROUNDINGS, product_error),
        *(excess, penalties, rho),
    )
    return excess, penalties, rho


def enclose(
    scaled: ScaledProblem,
    claims: Vetted,
    sigma: Floats,
    residual_error: Callable[[ScaledProblem, Evaluation], Floats] = residual_error,
) -> Enclosure:
    """Enclose restricted solutions for the squared loss, given their eigenvalue bounds. (T3)."""
    product_error, root = scaled.product_error * claims.point.residual_norm, np.sqrt(sigma)
    rho = stationarity_bound(scaled, claims, product_error)
    distance = (rho / root + residual_error(scaled, claims.point)) * GROW
    return conclude(scaled, claims, distance / root * GROW, (distance + product_error) * GROW)


def conclude(
    scaled: ScaledProblem, claims: Vetted, coef_radius: Floats, dual_radius: Floats
) -> Enclosure:
    """Test the signs and the duals throughout an enclosure, for any loss."""
    point, support, columns = claims.point, claims.support, claims.point.columns
    leverage = scaled.norm * scaled.inverse_l1_weight  # (T5)
    per_place = scaled.norm[columns], leverage[columns], scaled.units.coef_exponents(columns)
    leverage[columns] = 0.0
    spread = dual_radius / point.lams * GROW
    largest, signs_hold = point.outside + spread * leverage.max(), np.empty(len(spread), dtype=bool)
    per_claim = support, claims.signs, point.coefs, point.inside
    loops.judge_places(*per_claim, *per_place, coef_radius, spread, signs_hold, largest)
    margin = 1 - largest - FEW_ROUNDINGS

    count = len(scaled.penalty.unpenalised)
    at_rest = support[:, :count] | _held_down(scaled, point, dual_radius)
    return Enclosure(
        coef_radius, dual_radius, signs_hold, margin, np.logical_and.reduce(at_rest, 1)
    )


def _held_down(scaled: ScaledProblem, point: Evaluation, dual_radius: Floats) -> Mask | bool:
    """Mark the unpenalised, positive columns whose product is surely negative. (T5)."""
    positive, columns = scaled.penalty.positive, scaled.penalty.unpenalised
    if positive is None:
        return False
    products = point.products[:, : len(columns)]
    below = -products > dual_radius[:, None] * scaled.norm[columns] * GROW
    held: Mask = positive[columns] & below & (products > -math.inf)
    return held


def dual_bounds(
    scaled: ScaledProblem, point: Evaluation, dual_radius: Floats, allowance: float = FEW_ROUNDINGS
) -> Floats:
    """Bound the dual size from above in every column, for one claim. (T5).

    An unpenalised column gets infinity unless it is held down, and an excluded one gets 0.
    """
    penalty, spread = scaled.penalty, dual_radius[0] / point.lams[0] * GROW
    upper = penalty.dual_size(point.dual[0])
    upper += spread * (scaled.norm * scaled.inverse_l1_weight) + allowance
    upper[np.isnan(upper)] = math.inf
    upper[penalty.excluded] = 0.0
    upper[penalty.unpenalised] = np.where(_held_down(scaled, point, dual_radius), 0, np.inf).ravel()
    return upper


def objection(scaled: ScaledProblem, claim: Vetted, enclosure: Enclosure) -> Objection | None:
    """Find the columns that plainly contradict one claim. (T7)."""
    point, columns = claim.point, claim.point.columns
    against = -claim.signs[0] * point.coefs[0] * scaled.norm[columns]
    wrong = np.flatnonzero(against > enclosure.coef_radius[0] * GROW)
    spread = enclosure.dual_radius[0] / point.lams[0] * GROW
    lower = scaled.penalty.dual_size(point.dual[0]) / GROW
    lower -= spread * (scaled.norm * scaled.inverse_l1_weight)
    lower[columns[claim.support[0]]] = 0.0
    outside = np.flatnonzero((lower > 1) & (lower < math.inf))
    if not (wrong.size or outside.size):
        return None
    outside = outside[np.argsort(-lower[outside], kind="stable")]
    wanted = map(int, np.sign(point.dual[0, outside]))
    return Objection(
        columns[wrong[np.argsort(-against[wrong], kind="stable")]].tolist(),
        dict(zip(outside.tolist(), wanted, strict=True)),
    )


def coef_errors(scaled: ScaledProblem, columns: Indices, coef_radius: Floats) -> Floats:
    """Convert radii to a bound on each coefficient, in the user's units."""
    errors = coef_radius[:, None] / scaled.norm[columns] * GROW
    return scaled.units.unscale_coefs(columns, errors) + _UNDERFLOW
