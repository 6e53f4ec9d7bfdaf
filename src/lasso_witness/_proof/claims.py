"""What the search tells the verifier, and what it hears back. Both are plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support.arrays import Floats, Indices, Mask
from .floating.loops import NO_COLUMNS, force_form
from .floating.working_set import Evaluation, WorkingSet

_USUAL_CONDITIONING = 2.0**-8


@dataclass(frozen=True, eq=False)
class Claims:
    """Statements that the minimiser at a penalty has some support and signs, one to a row.

    Attributes
    ----------
    lams : shape (m,)
        The penalties, in the user's units.
    columns : shape (k,)
        The columns that the other arrays are about. All others are claimed to be zero.
    support, signs, coefs : shape (m, k)
        The coefficients are in scaled units. They need only be roughly right. Any number of
        the right sign will do as a sign.
    conditioning
        A guess at the smallest eigenvalue, which saves time if it is good.
    """

    lams: Floats
    columns: Indices
    support: Mask
    signs: Floats
    coefs: Floats
    conditioning: float = _USUAL_CONDITIONING

    @classmethod
    def of(
        cls,
        lams: Floats,
        columns: Indices,
        coefs: Floats,
        conditioning: float = _USUAL_CONDITIONING,
        signs: Floats | None = None,
    ) -> "Claims":
        """Claim all of the columns, by default with the signs of the coefficients."""
        support = np.ones(coefs.shape, dtype=bool)
        return cls(lams, columns, support, coefs if signs is None else signs, coefs, conditioning)

    def take(self, rows: Indices | list[int]) -> "Claims":
        """Keep some of the claims."""
        arrays = self.support[rows], self.signs[rows], self.coefs[rows]
        return Claims(self.lams[rows], self.columns, *arrays, self.conditioning)


@dataclass(frozen=True, eq=False)
class Objection:
    """Proof that the restricted solution of a claim is not a minimiser with the claimed signs.

    Attributes
    ----------
    wrong_signs
        Columns in which the restricted solution has the opposite sign, the worst first.
    violations
        Columns left out that would lower the objective, each with the sign that it wants, the
        worst first.
    """

    wrong_signs: list[int]
    violations: dict[int, int]


@dataclass(frozen=True, eq=False)
class Vetted:
    """Claims on the first columns of a working set, in the form that every bound assumes.

    The intercept is in the support and no excluded column is. A sign is ±1, and allowed, on the
    signed columns of the support, and 0 everywhere else. ``point`` evaluates coefficients that
    are zero off the support, at these very penalties.
    """

    lams: Floats
    support: Mask
    signs: Floats
    point: Evaluation
    conditioning: float

    def take(self, rows: Indices) -> "Vetted":
        """Keep some of the claims."""
        arrays = self.lams[rows], self.support[rows], self.signs[rows]
        return Vetted(*arrays, self.point.take(rows), self.conditioning)

    def signed_support(self) -> dict[int, int]:
        """Map each column in the first claim's support to its sign."""
        columns, signs = self.point.columns[self.support[0]], self.signs[0, self.support[0]]
        return dict(zip(columns.tolist(), map(int, signs.tolist()), strict=True))

    def claims(self) -> Claims:
        """Return the claims as plain data again."""
        columns, coefs = self.point.columns, self.point.coefs
        return Claims(self.lams, columns, self.support, self.signs, coefs, self.conditioning)


def vet(claims: Claims, working_set: WorkingSet) -> Vetted:
    """Turn any claims into ones that meet the hypotheses, and evaluate them. (V1).

    A malformed claim is changed, unless its arrays do not fit together or its penalties are not
    positive. That is sound, because a proof reports the solution that was proved, never the one
    that was claimed.
    """
    scaled, penalty = working_set.scaled, working_set.scaled.penalty
    if penalty.groups is not None:
        msg = "A claim about signs needs a problem of single columns."
        raise ValueError(msg)
    lams = np.array(claims.lams, dtype=np.float64)
    if np.count_nonzero((lams > 0) & (lams < np.inf)) < len(lams):
        msg = "A claim's penalty must be positive and finite."
        raise ValueError(msg)
    places, size = working_set.locate(claims.columns)
    columns = working_set.columns[:size]
    support = _laid_out(claims.support, places, (len(lams), size)).astype(bool, "C")
    signs = _laid_out(claims.signs, places, support.shape).astype(np.float64, "C")
    coefs = _laid_out(claims.coefs, places, support.shape).astype(np.float64, "C")
    if scaled.shift is not None:
        support[:, 0] = True  # centring is exact only beside the column of ones
    positive = NO_COLUMNS if penalty.positive is None else penalty.positive
    force_form(columns, penalty.signed, penalty.excluded, positive, support, signs, coefs)
    point = working_set.recall(scaled.units.scale_lams(lams), coefs)
    return Vetted(lams, support, signs, point, claims.conditioning)


def _laid_out(values: Any, places: Indices | None, shape: tuple[int, ...]) -> Any:
    """Move values to their places in the working set; None means that they are there already."""
    if places is None:
        return np.asarray(values).reshape(shape)
    spread = np.zeros(shape)
    spread[:, places] = values
    return spread
