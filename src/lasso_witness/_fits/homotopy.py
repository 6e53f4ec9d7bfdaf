"""The whole piecewise-linear path of the lasso."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._search.homotopy.segment import MAX_ENTRIES
from .._search.homotopy.walk import Knot, ScaledProblem, walk
from .._support.arrays import Floats, MatrixLike, Names
from .._support.inputs import read_data
from .._support.results import Result, Table, label, public
from .._support.scalars import read_non_negative

_TOO_LARGE = (
    f"past the limit of {MAX_ENTRIES:,} stored numbers; stop earlier with lam_min, "
    "or use lasso_path"
)


@public("lasso_witness")
@dataclass(frozen=True)
class Event:
    """A column that enters or leaves the support as the penalty falls through a knot.

    Attributes
    ----------
    lam : float
        The knot. The column's coefficient is zero there.
    column : int
        The column's index.
    kind : {"enter", "leave"}
        Whether the coefficient is non-zero just below the knot, or just above it.
    sign : int
        The coefficient's sign on that side.
    """

    lam: float
    column: int
    kind: Literal["enter", "leave"]
    sign: int


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class Homotopy(Result):
    """The lasso's solution at every penalty, which is linear between the knots.

    Attributes
    ----------
    knots : ndarray of shape (m,)
        Strictly decreasing penalties, from ``lam_max`` to ``lam_min`` (by default 0).
    coefs : ndarray of shape (m, p)
        The solution at each knot.
    events : tuple of Event
        What happens at the knots, in order. A tie gives several events at one knot.
    feature_names : tuple of str or None
        The column names of X.
    """

    knots: Floats
    coefs: Floats
    events: tuple[Event, ...]
    feature_names: Names

    @property
    def l1_norms(self) -> Floats:
        """The ℓ1 norm of the solution at each knot, of shape (m,)."""
        return np.array([np.abs(coef).sum() for coef in self.coefs])

    def at(self, lam: float) -> Floats:
        """Return the solution at a penalty, of shape (p,).

        At 0 this is the path's limit: a least-squares solution of least ℓ1 norm.
        """
        lam = read_non_negative(lam, "lam")
        if lam < self.knots[-1]:
            raise self._stopped_short(f"lam = {lam:g}")
        return self._where_first_reached(-self.knots, -lam)

    def at_radius(self, radius: float) -> Floats:
        """Return a least-squares fit within the ℓ1 ball of this radius, of shape (p,)."""
        radius = read_non_negative(radius, "radius")
        norms = self.l1_norms
        if radius <= norms.max():
            return self._where_first_reached(norms, radius)
        if self.knots[-1] > 0:
            raise self._stopped_short(f"radius = {radius:g}")
        return np.array(self.coefs[-1])

    def _where_first_reached(self, rising: Floats, value: float) -> Floats:
        i = int(np.argmax(rising >= value))
        if i == 0:
            return np.array(self.coefs[0])
        return np.array(mixture(rising[i - 1], rising[i], value) @ self.coefs[i - 1 : i + 1])

    def _stopped_short(self, asked: str) -> ValueError:
        return ValueError(
            f"{asked} lies beyond this path, which stops at lam = {self.knots[-1]:g} with "
            f"ℓ1 norm {self.l1_norms[-1]:g}; call homotopy with a smaller lam_min."
        )

    def _table(self) -> Table:
        norms = dict(zip(self.knots, self.l1_norms, strict=True))
        names = self.feature_names
        return Table(
            "Lasso homotopy (floating point)",
            facts=[
                ("knots", len(self.knots)),
                ("lam", f"{self.knots[0]:.6g} to {self.knots[-1]:.6g}"),
                ("last support", f"{np.count_nonzero(self.coefs[-1])} of {self.coefs.shape[1]}"),
            ],
            header=("lam", "ℓ1 norm", "column", "sign", "event"),
            rows=[
                (e.lam, norms[e.lam], label(names, e.column), "+-"[e.sign < 0], f"{e.kind}s")
                for e in self.events
            ],
        )


def mixture(start: float, end: float, value: float) -> Floats:
    """Return the weights on two ends that give a value between them, each to full precision."""
    return np.array([(end - value) / (end - start), (value - start) / (end - start)])


def homotopy(X: MatrixLike, y: ArrayLike, *, lam_min: float = 0.0) -> Homotopy:
    r"""Follow the lasso's solution from ``lam_max`` down through every knot.

    While the support :math:`S` and the signs :math:`z` stay the same, the minimiser of
    :math:`\frac{1}{2n}\|y - Xw\|^2 + \lambda\|w\|_1` is

    .. math:: w_S(\lambda) = (X_S^\top X_S)^{-1}(X_S^\top y - n\lambda z).

    A piece ends when a coefficient reaches zero or another column's correlation with the
    residual reaches :math:`n\lambda`. Columns may leave, return, tie or depend on each other.
    Where there are many solutions, the path follows one whose active columns are independent.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, p)
        The design, in any units. There is no intercept: centre X and y to have one.
    y : array of shape (n,)
        The response.
    lam_min : float, default 0
        Where to stop. From ``lam_max`` up, the result has the single knot ``lam_max``.

    Returns
    -------
    Homotopy
        The knots, the solution at each, and the events.

    Raises
    ------
    ValueError
        If the path has more than 50,000 knots (it can have :math:`(3^p + 1)/2`), or if its
        coefficients or its active columns take more than :math:`2^{28}` numbers (2 GiB).
        With ``lam_min=0`` that is assumed at once when :math:`np > 2^{28}`.

    Notes
    -----
    This is a floating-point result. Events that differ only by rounding count as a tie, and a
    column within about :math:`10^{-13}` of the span of the active ones, relative to its norm,
    counts as dependent. Columns just outside that distance can cost accuracy; if optimality at
    a knot then fails by a relative :math:`10^{-9}`, there is a ``ConvergenceWarning``. For signs
    with a proof use :func:`lasso` or :func:`lasso_path`.

    Examples
    --------
    >>> import lasso_witness as lw
    >>> path = lw.homotopy([[2, 0], [0, 2]], [6, -2])
    >>> path
    Lasso homotopy (floating point)
      knots         3
      lam           6 to 0
      last support  2 of 2
    <BLANKLINE>
      lam  ℓ1 norm  column  sign  event
        6        0  0       +     enters
        2        2  1       -     enters
    >>> path.at(1.0)
    array([ 2.5, -0.5])
    >>> path.at_radius(1.0)
    array([1., 0.])
    """
    matrix, response, names = read_data(X, y)
    lam_min = read_non_negative(lam_min, "lam_min")
    n, p = matrix.shape
    if lam_min == 0 and n * p > MAX_ENTRIES:
        raise ValueError(f"The whole path of a {n} × {p} design is {_TOO_LARGE}.")
    problem = ScaledProblem(matrix, response)
    problem.compress()

    knots: list[Knot] = []
    for knot in walk(problem, problem.scaled_lam(lam_min)):
        knots.append(knot._replace(direction=np.empty(0)))
        if len(knots) * p > MAX_ENTRIES:
            raise ValueError(f"A path of {len(knots)} knots and {p} columns is {_TOO_LARGE}.")
    return _assemble(problem, knots, names)


def _assemble(problem: ScaledProblem, knots: list[Knot], names: Names) -> Homotopy:
    lams, coefs = [problem.lam(knot) for knot in knots], problem.coefs(knots)
    used = np.unique(np.concatenate([knot.columns for knot in knots]))
    at_knots = np.sign(coefs[:, used]).astype(np.int8)
    # Row i holds the signs on the piece above knot i.
    signs = np.concatenate((at_knots[:1], np.sign(at_knots[:-1] + at_knots[1:])))
    events, corners = [], {0, len(knots) - 1}
    for i, j in np.argwhere(signs[:-1] != signs[1:]).tolist():
        corners.add(i)
        if above := int(signs[i, j]):
            events.append(Event(lams[i], int(used[j]), "leave", above))
        if below := int(signs[i + 1, j]):
            events.append(Event(lams[i], int(used[j]), "enter", below))
    if len(corners) < len(knots):
        lams, coefs = [lams[i] for i in sorted(corners)], coefs[sorted(corners)]
    coefs.flags.writeable = False
    return Homotopy(np.array(lams), coefs, tuple(events), names)
