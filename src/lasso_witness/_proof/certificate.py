"""What a proof says."""

from dataclasses import dataclass
from enum import StrEnum

from .._support.arrays import Floats
from .._support.results import Result, Table, public


@public("lasso_witness")
class Status(StrEnum):
    """A certificate's verdict on the signs of some coefficients. No tolerance decides it."""

    PROVED = "proved"
    """Some exact minimiser has exactly these signs on the penalised coordinates."""
    REFUTED = "refuted"
    """No exact minimiser has these signs."""
    UNDECIDED = "undecided"
    """Neither was shown within the work limit."""


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """A verdict on the signs of some coefficients, with the data read as exact numbers.

    Attributes
    ----------
    status : Status
        ``"proved"``, ``"refuted"`` or ``"undecided"``.
    unique : bool or None
        Whether the problem has only one minimiser. None unless proved.
    coef_error : float
        A bound on the largest coordinate distance from the coefficients to an exact minimiser
        with their signs. Infinite unless proved.
    margin : float
        If proved, a lower bound on ``1 − |dual[j]|`` over the penalised columns left out:
        0 at a tie, 1 if none is left out. NaN unless proved.
    reason : str
        Why, in a sentence. A refutation names the condition that fails and its column.
    scale : ndarray of shape (p,) or None
        Under ``standardize``, the standard deviations in the objective that was judged.
    """

    status: Status
    unique: bool | None
    coef_error: float
    margin: float
    reason: str
    scale: Floats | None = None

    def _facts(self) -> list[tuple[str, object]]:
        facts: list[tuple[str, object]] = [("status", self.status.value)]
        if self.status is Status.PROVED:
            facts += [
                ("unique", "not decided" if self.unique is None else self.unique),
                ("coef_error", f"{self.coef_error:.1e}"),
                ("margin", f"{self.margin:.3g}"),
            ]
        return facts

    def _table(self) -> Table:
        return Table("Certificate", self._facts(), notes=[self.reason])


def unproved(status: Status, reason: str, scale: Floats | None) -> Certificate:
    """Build a certificate that carries no bounds."""
    return Certificate(status, None, float("inf"), float("nan"), reason, scale)
