"""Change a claim so that it meets the verifier's objection.

The objection is usually too fine for floating point to see, so the new claim imposes its signs and
leaves the last digits to the verifier.
"""

from itertools import islice

import numpy as np

from .._proof.claims import Claims, Objection, vet
from .._proof.floating.basis import Basis
from .._proof.floating.cholesky import independent_places
from .._proof.verifier import Verifier
from .._support.arrays import Floats

# For columns of norm 1: a newcomer this near the others' span, in squared distance, must replace
# one of them, and a share this small is rounding error.
_DEPENDENT, _NEGLIGIBLE = 1e-11, 1e-7
_MOST_NEWCOMERS = 512


def repair(verifier: Verifier, claim: Claims, objection: Objection, *, cautious: bool) -> Claims:
    """Drop the columns with wrong signs and let in the violators, or only the worst of them all."""
    # The objection is to the claim as the verifier read it.
    claim = vet(claim, verifier.working_set).claims()
    working_set, scaled = verifier.plain_set, verifier.problem.scaled
    leaving = objection.wrong_signs[:1] if cautious else objection.wrong_signs
    room = (0 if leaving else 1) if cautious else _MOST_NEWCOMERS
    entering = dict(islice(objection.violations.items(), room))
    if not working_set.has_room_for(np.array(list(entering), dtype=np.intp)):
        entering = {}

    kept = claim.support[0] & ~np.isin(claim.columns, leaving)
    columns = np.concatenate([claim.columns[kept], np.array(list(entering), dtype=np.intp)])
    signs = np.append(claim.signs[0, kept], list(entering.values()))
    # The coefficients of columns scaled to norm 1.
    values = np.append(claim.coefs[0, kept], np.zeros(len(entering))) * scaled.norm[columns]
    places = working_set.include(columns)
    basis = Basis(working_set, *independent_places(working_set.gram, places, _DEPENDENT))
    inside = np.isin(places, basis.places)
    support = inside.copy()
    falling = (signs * scaled.penalty.signed[columns])[inside]
    for newcomer in np.flatnonzero(~inside).tolist():
        change = -signs[newcomer] * _shares(basis, places[newcomer])
        shrinking = falling * change < -_NEGLIGIBLE
        involved = np.abs(change) > _NEGLIGIBLE
        # Trading the newcomer against its sources leaves the fit as it is, until one is zero.
        if shrinking.any() and support[inside][involved].all():
            steps = np.where(shrinking, np.abs(values[inside] / change), np.inf)
            values[inside] += steps.min() * change
            values[newcomer] = steps.min() * signs[newcomer]
            support[np.flatnonzero(inside)[steps.argmin()]], support[newcomer] = False, True

    basis = Basis(working_set, *independent_places(working_set.gram, places[support], _DEPENDENT))
    chosen = np.isin(places, basis.places)
    signs, coefs = (signs * scaled.penalty.signed[columns])[chosen], values[chosen] / basis.norm
    if verifier.problem.squared:
        pull = scaled.units.scale_lams(claim.lams) * scaled.l1_weight[basis.columns] * signs
        coefs = basis.solve((scaled.with_y[basis.columns] - pull) / basis.norm) / basis.norm
    return Claims.of(claim.lams, basis.columns, coefs[None], basis.sigma, signs[None])


def _shares(basis: Basis, place: int) -> Floats:
    """Regress a column on the basis, with all of them scaled to norm 1."""
    working_set = basis.working_set
    norm = working_set.scaled.norm[working_set.columns[place]]
    return basis.solve(working_set.gram[place, basis.places] / basis.norm / norm)
