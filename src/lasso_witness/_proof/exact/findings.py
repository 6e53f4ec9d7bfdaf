"""Decide borderline columns from their products with the restricted solution's residual."""

import math
from dataclasses import dataclass, field

from flint import fmpq

from ..claims import Objection
from .integers import nearest, sign_of
from .rational import RationalProblem


@dataclass
class Findings:
    """What became of the borderline columns of one claim.

    Attributes
    ----------
    duals
        The columns decided so far, each with its dual.
    ties, violations
        Those exactly on their boundary and those beyond it, each with its sign there.
    combinations
        Ties that are known as exact combinations of selected columns, in the user's units.
    margin
        A lower bound on ``1 − dual size`` over the penalised ones.
    """

    rational: RationalProblem
    lam: float
    duals: dict[int, float] = field(default_factory=dict)
    ties: dict[int, int] = field(default_factory=dict)
    violations: dict[int, int] = field(default_factory=dict)
    combinations: dict[int, dict[int, fmpq]] = field(default_factory=dict)
    margin: float = 1.0

    def record(self, j: int, product: fmpq, error: fmpq) -> None:
        """Decide a column, unless the product's error leaves it open. (E1)."""
        penalty = self.rational.problem.penalty
        threshold = self.rational.threshold(j, self.lam)
        slack = threshold - self.rational.size(j, product)
        if error and abs(slack) <= error:
            return
        self.duals[j] = nearest(product / threshold) if threshold else 0.0
        if slack < 0:
            self.violations[j] = sign_of(product)
            return
        if slack == 0:
            self.ties[j] = 1 if penalty.is_positive(j) else sign_of(product)
        if threshold:
            self.margin = min(self.margin, math.nextafter(nearest((slack - error) / threshold), 0))

    def objection(self) -> Objection:
        """List the violations: of unpenalised columns first, and then by the size of the dual."""
        ranked = sorted(self.violations, key=lambda j: -(abs(self.duals[j]) or math.inf))
        return Objection([], {j: self.violations[j] for j in ranked})
