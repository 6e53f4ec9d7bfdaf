"""The sketch's loops over all columns, and the keeping of its places.

A column's *pull* is lam times its dual. ``mirror`` is −1 for a column that may have either sign
and 0 for one that is held positive, so that ``max(pull, mirror·pull)`` is lam times its dual size.
``place_of`` gives the place at which the sketch holds a column, or −1.
"""

from .._model.jit import (
    Count,
    InIndices,
    InMask,
    InMasks,
    InMatrix,
    InSpaced,
    InVector,
    OutIndices,
    OutMask,
    OutMasks,
    OutMatrix,
    OutVector,
    Real,
    kernel,
    unsigned,
)

_BAND = 8  # rows of the Gram matrix that are mirrored at once, a cache line to each column


@kernel(reorder=True)
def count_violators(pull: InVector, mirror: InVector, place_of: InIndices, limit: Real) -> int:
    """Count the columns that are not held and whose pull is beyond a limit."""
    count = 0
    for j in range(len(pull)):
        count += (max(pull[j], mirror[j] * pull[j]) > limit) & (place_of[j] < 0)
    return count


@kernel(reorder=True)
def predict(
    pull: InVector,
    older: InVector,
    mirror: InVector,
    ahead: Real,
    latest: Real,
    lam: Real,
    columns: InIndices,
    used: InMask,
    size: OutVector,
) -> None:
    """Fill in the dual sizes at lam, which lies ``ahead`` steps on from the older and latest pulls.

    No size is predicted to fall, and a column that violates already is put before the others.
    The ``columns`` at the places that are ``used`` get the size 0.
    """
    per_latest, per_lam, boost = 1 / latest, 1 / lam, latest / lam
    for j in range(len(pull)):
        # Between knots, the pull is linear in lam.
        then = pull[j] + ahead * (pull[j] - older[j])
        now = max(pull[j], mirror[j] * pull[j]) * per_latest
        size[j] = max(max(then, mirror[j] * then) * per_lam, now) + (now > 1) * boost
    for place in range(len(used)):
        if used[place]:
            size[unsigned(columns[place])] = 0.0


@kernel()
def exchange(
    wanted: OutIndices,
    used: InMask,
    fixed: Count,
    size: Count,
    staying: OutMask,
    columns: OutIndices,
    place_of: OutIndices,
    places: OutIndices,
) -> tuple[int, int]:
    """Give the wanted columns idle places, and then further ones, unless they are held already.

    There are ``size`` places, of which the ``used`` ones and the first ``fixed`` are never idle.
    Move the newcomers to the front of ``wanted``, list their ``places``, and return their number
    and the new size.
    """
    for place in range(size):
        staying[place] = place < fixed or (place < len(used) and used[place])
    count = place = 0
    for j in wanted:
        if place_of[j] >= 0:
            staying[place_of[j]] = True
        else:
            wanted[count], count = j, count + 1
    for newcomer in range(count):
        while place < size and staying[place]:
            place += 1
        if place < size:
            place_of[columns[place]] = -1
        j = wanted[newcomer]
        columns[place], place_of[j], places[newcomer] = j, place, place
        place += 1
    return count, max(size, place)


@kernel()
def install(products: InMatrix, places: InIndices, gram: OutMatrix) -> None:
    """Write the newcomers' products with all the held columns into both halves of a Gram matrix."""
    count, size = products.shape
    for newcomer in range(count):
        for place in range(size):
            gram[unsigned(places[newcomer]), place] = products[newcomer, place]
    for top in range(0, size, _BAND):
        for newcomer in range(count):
            for place in range(unsigned(top), unsigned(min(top + _BAND, size))):
                gram[place, unsigned(places[newcomer])] = products[newcomer, place]


@kernel(reorder=True)
def first_violation(
    fitted: InMatrix,
    new: InIndices,
    with_y: InVector,
    inverse_weight: InSpaced,
    mirror: InVector,
    lams: InVector,
    limit: Real,
) -> int:
    """Return the first row in which a newcomer's dual size is beyond a limit, or else their count.

    ``fitted`` holds the products of the fit at each penalty with the newcomers.
    """
    first = len(fitted)
    for newcomer, j in enumerate(new):
        for row in range(first):
            pull = (with_y[j] - fitted[row, newcomer]) * inverse_weight[j]
            if max(pull, mirror[j] * pull) > limit * lams[row]:
                first = row
                break
    return first


@kernel()
def copy_answers(
    held: InIndices,
    places: InIndices,
    its_coefs: InMatrix,
    its_support: InMasks,
    coefs: OutMatrix,
    support: OutMasks,
) -> None:
    """Replace the first rows by a stretch's answers, moving each held column to its place."""
    for row in range(len(its_coefs)):
        for place in range(coefs.shape[1]):
            coefs[row, place], support[row, place] = 0.0, False
        for own, j in enumerate(held):
            if its_support[row, own]:
                place = unsigned(places[unsigned(j)])
                coefs[row, place], support[row, place] = its_coefs[row, own], True
