"""Choose, among the solutions, one whose effective columns are independent.

A group's *effective column* is its part of the fit, ``B_g U_g``, with the tasks end to end and the
ridge as further rows. All solutions give a group the same direction, so they differ only by
trading lengths along a dependence of those columns, which changes neither fit nor penalty.
"""

import numpy as np
import scipy

from ..._proof.floating.cholesky import independent_places
from ..._support.arrays import Floats, Indices, to_dense
from .newton import factorise, solve
from .restriction import Restriction

# A column counts as dependent if its squared distance from the earlier ones is below this,
# relative to the terms that cancel.
_DEPENDENT = 1e-13
# If the guess at the smallest eigenvalue is above this, cancellation explains no pivot.
_CLEAR = 1e-7
# A dual's length is a tie with 1 if it is within this many rounding errors.
_TIE = 8
# Only a group whose share of the fit is below this is examined for being a speck.
_SMALL = 1e-7


def independent(gram: Floats, places: Indices) -> tuple[Indices, float]:
    """Guess which places are independent of those before them, and their smallest eigenvalue."""
    while len(places):
        kept, conditioning = independent_places(gram, places, _DEPENDENT)
        if conditioning > _CLEAR:
            return kept, conditioning
        # A row of the inverse factor holds the terms that cancel, divided by what they leave.
        inverse = scipy.linalg.lapack.dtrtri(factorise(gram[np.ix_(kept, kept)], 0.0), lower=True)
        growth = np.tril(inverse[0]) ** 2 @ gram.diagonal()[kept]
        if (growth < 1 / _DEPENDENT).all():
            return kept, 1 / float(growth.sum())
        places = places[places != kept[(growth < 1 / _DEPENDENT).argmin()]]
    return places, 1.0


def reduce_to_vertex(part: Restriction, coefs: Floats, lam: float) -> tuple[Floats, float]:
    """Return a solution without dependent groups and specks, and a guess at its conditioning.

    Where groups can stand in for each other, the earlier ones are kept.
    """
    lengths, pulls = part.lengths(coefs), part.pulls(coefs)
    sizes = part.lengths(pulls)
    directions = np.where(part.spread(lengths, 0.0) > 0, coefs, pulls)
    directions /= part.spread(np.where(lengths > 0, lengths, np.where(sizes > 0, sizes, 1.0)), 1.0)
    noise = _TIE * part.lengths(directions * part.noise(coefs, lam))
    groups = ((lengths > 0) | (sizes > np.maximum(lam - noise, lam / 2))).nonzero()[0]

    gram, free = _effective_gram(part, directions, groups), len(coefs) * part.free
    norms = np.sqrt(gram.diagonal())
    norms[norms == 0] = 1.0
    gram *= 1 / norms
    gram *= 1 / norms[:, None]
    # How much of each effective column, at norm 1, is in the fit.
    amounts = norms * np.concatenate([coefs[:, : part.free].ravel(), lengths[groups]])
    basis, conditioning = independent(gram, np.arange(len(gram)))
    _trade(gram, amounts, basis, free)
    kept = np.union1d(np.arange(free), amounts.nonzero()[0])
    small = (kept >= free) & (amounts[kept] < _SMALL * part.size_of_fit(coefs))
    if small.any():
        # Dropping a group raises its pull by its amount times its squared distance from the rest.
        suspects = kept[small]
        factor = factorise(gram[np.ix_(kept, kept)], 0.0)
        inverse = solve(factor, (kept == suspects[:, None]).astype(float))[:, small].diagonal()
        specks = amounts[suspects] * norms[suspects] < inverse * noise[groups[suspects - free]]
        amounts[suspects[specks]] = 0.0
        kept = np.setdiff1d(kept, suspects[specks])
    if not np.array_equal(kept, basis):
        conditioning = independent(gram, kept)[1]

    amounts /= norms
    lengths[groups] = amounts[free:]
    reduced = directions * part.spread(lengths, 0.0)
    reduced[:, : part.free] = amounts[:free].reshape(len(coefs), part.free)
    return reduced, conditioning


def _effective_gram(part: Restriction, directions: Floats, groups: Indices) -> Floats:
    """Return the Gram matrix of the free columns, once for each task, and effective columns."""
    q, free = len(directions), part.free
    if q == 1 and not part.by_gram:
        fits, block = part.combine(directions[0], part.block)[groups], part.block[:free]
        among_free = to_dense(block @ block.T) + np.diag(part.ridge[:free])
        across, among = to_dense(block @ fits.T), to_dense(fits @ fits.T)
        among[np.diag_indices(len(groups))] += part.sums(directions[0] ** 2 * part.ridge)[groups]
    else:
        among_free = np.asarray(np.kron(np.eye(q), part.gram[:free, :free]), dtype=np.float64)
        across = part.sums(directions[:, None] * part.gram[:free])[..., groups]
        across = across.reshape(q * free, len(groups))
        terms = directions.T @ directions
        terms *= part.gram
        among = part.sums(part.sums(terms).take(groups, axis=1).T).take(groups, axis=1)
    if not free:
        return np.ascontiguousarray(among)
    return np.ascontiguousarray(np.block([[among_free, across], [across.T, among]]))


def _trade(gram: Floats, amounts: Floats, basis: Indices, free: int) -> None:
    """Move the amounts of the columns outside a basis into it, keeping the groups' positive.

    If a column of the basis runs out first, the other takes its place, as in the simplex method.
    That must leave the basis independent. A multiple too small for it comes from rounding, which
    near copies in the basis magnify many thousand times.
    """
    outside = np.setdiff1d(amounts.nonzero()[0], basis)
    outside, basis = outside[outside >= free], basis.copy()
    if not len(outside):
        return
    factor = factorise(gram[np.ix_(basis, basis)], 0.0)
    multiples = solve(factor, gram[np.ix_(outside, basis)])
    # Each column's distance from the rest of the basis, which a swap multiplies by its multiple.
    distances = solve(factor, np.eye(len(basis))).diagonal() ** -0.5
    for turn, column in enumerate(outside.tolist()):
        equal = multiples[turn]
        falling = ((equal * distances < -(_DEPENDENT**0.5)) & (basis >= free)).nonzero()[0]
        room = amounts[basis[falling]] / -equal[falling]
        moved = min(amounts[column], room.min(initial=np.inf))
        amounts[basis] += moved * equal
        amounts[column] -= moved
        amounts[free:] = np.maximum(amounts[free:], 0.0)
        if amounts[column] > 0:
            place = falling[room.argmin()]
            amounts[basis[place]], basis[place] = 0.0, column
            distances[place] *= -equal[place]
            later = multiples[turn + 1 :]
            shares = later[:, place] / equal[place]
            later -= shares[:, None] * equal
            later[:, place] = shares
