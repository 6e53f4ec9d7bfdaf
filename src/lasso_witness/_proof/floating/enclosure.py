"""Tier 1: enclose the exact restricted solution, using a priori bounds on rounding.

The page "The floating-point proof" derives each line; labels such as (T2) refer to it. Every
test is written so that a NaN fails it.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..._model.rounding import GROW, rounding_bound
from ..._model.scaled import ScaledProblem
from ..._support.arrays import Floats, Indices, Mask
from .cholesky import cholesky, square_buffer
from .working_set import Evaluation, WorkingSet

# Covers the roundings in forming a dual coordinate of size about 1 and in comparing it with 1.
DUAL_ROUNDING = float(rounding_bound(0))
_SMALLEST_LAM = 2.0**-900


@dataclass(frozen=True, eq=False)
class Enclosure:
    """Bounds on the exact solution w* restricted to each candidate's basis and signs.

    ``|w*_j − coef_j| ≤ coef_radius / norm[j]``, and the product of column j with the residual of
    w* is within ``dual_radius · norm[j]`` of the computed one.
    """

    coef_radius: Floats
    dual_radius: Floats
    signs_hold: Mask  # w* has the candidate's signs
    margin: Floats  # a lower bound on 1 − |dual| of w* off the basis
    free_left_out: Mask  # an unpenalised column is off the basis

    @property
    def proved(self) -> Mask:
        """Mark the candidates whose w* is the one minimiser of the whole problem. (T6)."""
        return self.signs_hold & (self.margin > 0) & ~self.free_left_out


def smallest_eigenvalue(working_set: WorkingSet, basis: Mask, guess: float) -> float:
    """Bound the scaled Gram matrix's smallest eigenvalue from below; 0 if we cannot. (T1)."""
    floats, places = working_set.floats, np.flatnonzero(basis)
    k = len(places)
    if k == 0:
        return 1.0
    if k > floats.n and floats.ridge is None:
        return 0.0
    diagonal = working_set.gram.diagonal()[places]
    squares = floats.norm[working_set.columns[places]] ** 2
    rounding = float(k * (rounding_bound(floats.n) + rounding_bound(k))) * GROW
    shift = min(guess, 0.5) if guess > 4 * rounding else 4 * rounding
    scratch, zeros = square_buffer(k), np.zeros(k)
    while shift > 2 * rounding:
        if cholesky(working_set.gram, places, diagonal - shift * squares, zeros, scratch).min() > 0:
            return (shift - rounding) / GROW
        shift /= 16
    return 0.0


def shared_eigenvalues(working_set: WorkingSet, bases: Mask, guess: float) -> Floats:
    """Bound the eigenvalue for several bases, with one factorisation where their union allows."""
    union = np.logical_or.reduce(bases)
    if len(bases) == 1 or np.count_nonzero(union) <= working_set.floats.n:
        sigma = smallest_eigenvalue(working_set, union, guess)
        if len(bases) == 1 or sigma > guess / 1024:
            return np.full(len(bases), sigma)
    halves = np.array_split(bases, 2)
    return np.concatenate([shared_eigenvalues(working_set, half, guess) for half in halves])


def stationarity(
    floats: ScaledProblem, point: Evaluation, bases: Mask, signs: Floats
) -> tuple[Floats, Floats]:
    """Return the computed stationarity residual on each basis, and the size of its penalties."""
    pull = point.lams[:, None] * (floats.l1_weight[point.columns] * signs)
    size = np.abs(pull)
    if floats.ridge is not None:
        shrink = floats.ridge[point.columns] * point.coefs
        pull, size = pull + shrink, size + np.abs(shrink)
    return np.where(bases, point.products - pull, 0.0), size


def residual_error(floats: ScaledProblem, point: Evaluation) -> Floats:
    """Bound the distance from the computed residual to ``y − A·coef``. (F4)."""
    terms = floats.y_norm + np.abs(point.coefs) @ floats.norm[point.columns]
    error: Floats = rounding_bound(np.count_nonzero(point.coefs, axis=1)) * terms * GROW
    return np.where(floats.in_range & (point.lams >= _SMALLEST_LAM), error, math.inf)


def enclose(
    floats: ScaledProblem, point: Evaluation, bases: Mask, signs: Floats, sigma: Floats
) -> Enclosure:
    """Enclose the solution restricted to each basis and signs, given ``sigma`` for the basis."""
    columns = point.columns
    norm, penalised = floats.norm[columns], floats.penalty.penalised[columns]
    delta = residual_error(floats, point)
    product_error = floats.product_error * point.residual_norm

    excess, pull = stationarity(floats, point, bases, signs)  # (T2)
    scaled = (np.abs(excess) + rounding_bound(0) * pull) / norm
    size = np.count_nonzero(bases, axis=1)
    rho = (np.sqrt(np.vecdot(scaled, scaled)) + np.sqrt(size) * product_error) * GROW
    rho[point.coefs.any(axis=1, where=~bases)] = math.inf  # the bounds assume zeros off the basis

    root = np.sqrt(sigma)  # (T3)
    distance = (rho / root + delta) * GROW
    coef_radius = distance / root * GROW
    dual_radius = (distance + product_error) * GROW

    clear = signs * point.coefs * norm > coef_radius[:, None] * GROW  # (T4)
    signs_hold = clear.all(axis=1, where=bases & penalised) & (coef_radius < math.inf)
    # An enclosure that leaves the floats in the user's units is of no use.
    reach = floats.units.unscale_coefs(
        columns, np.abs(point.coefs) + 2 * coef_radius[:, None] / norm
    )
    signs_hold &= (reach < math.inf).all(axis=1, where=bases)

    leverage = floats.norm * floats.inverse_l1_weight  # (T5)
    spread = dual_radius / point.lams * GROW
    inside = np.abs(point.dual[:, columns]) + spread[:, None] * leverage[columns]
    inside = np.where(bases, 0.0, inside).max(axis=1, initial=0.0)
    leverage[columns] = 0.0
    largest = np.maximum(inside, point.outside + spread * leverage.max())
    margin = 1 - largest - DUAL_ROUNDING
    free_left_out = np.count_nonzero(bases & ~penalised, axis=1) < len(floats.penalty.unpenalised)
    return Enclosure(coef_radius, dual_radius, signs_hold, margin, free_left_out)


def dual_bounds(
    floats: ScaledProblem, point: Evaluation, dual_radius: float, allowance: float = DUAL_ROUNDING
) -> Floats:
    """Bound ``|dual|`` from above in every column, for one candidate. (T5).

    Unpenalised columns get infinity, as only an exact zero satisfies their condition.
    """
    spread = dual_radius / point.lams[0] * GROW
    upper: Floats = np.abs(point.dual[0]) + spread * (floats.norm * floats.inverse_l1_weight)
    upper += allowance
    upper[np.isnan(upper)] = math.inf
    upper[~floats.penalty.penalised] = 0.0
    upper[floats.penalty.unpenalised] = math.inf
    return upper


def contradiction(
    floats: ScaledProblem, point: Evaluation, basis: Mask, signs: Floats, enclosure: Enclosure
) -> tuple[int, bool] | None:
    """Find a column that refutes one candidate's signs, and whether it is in the basis. (T7)."""
    columns = point.columns
    against = -signs * point.coefs[0] * floats.norm[columns]
    wrong = basis & floats.penalty.penalised[columns] & (against > enclosure.coef_radius[0] * GROW)
    if wrong.any():
        return int(columns[np.where(wrong, against, 0.0).argmax()]), True
    spread = enclosure.dual_radius[0] / point.lams[0] * GROW
    lower = np.abs(point.dual[0]) / GROW - spread * (floats.norm * floats.inverse_l1_weight)
    lower[columns[basis]] = 0.0
    lower[~np.isfinite(lower)] = 0.0
    return (int(lower.argmax()), False) if lower.max() > 1 else None


def coef_errors(floats: ScaledProblem, columns: Indices, coef_radius: Floats) -> Floats:
    """Convert radii to a bound on each coefficient, in the user's units."""
    errors = floats.units.unscale_coefs(columns, coef_radius[:, None] / floats.norm[columns] * GROW)
    # Both this bound and the coefficient may have underflowed in the conversion.
    return errors + 2.0**-1021
