"""What tier 1 offers, whatever the loss."""

from abc import ABC, abstractmethod

from ..._support.arrays import Floats, Indices, Mask
from ..claims import Vetted
from .basis import Basis
from .enclosure import Enclosure
from .working_set import Evaluation, WorkingSet


class FloatingTier(ABC):
    """The bounds that depend on the loss.

    Attributes
    ----------
    working_set
        The columns on which claims are vetted and evaluated.
    plain_set
        Columns with their plain Gram matrix, for questions of linear dependence.
    """

    working_set: WorkingSet
    plain_set: WorkingSet

    @abstractmethod
    def enclose(self, claims: Vetted) -> tuple[Floats, Enclosure]:
        """Return each claim's eigenvalue bound, 0 if there is none, and its enclosure."""

    @abstractmethod
    def is_accurate(self, sigma: Floats) -> Mask:
        """Mark the claims whose coefficients `prepare` would leave as they are."""

    @abstractmethod
    def prepare(self, claim: Vetted) -> tuple[Vetted, Basis | None, Enclosure]:
        """Enclose one claim as closely as floating point can, with its basis if it has one."""

    @abstractmethod
    def residual_error(self, point: Evaluation) -> Floats:
        """Bound the distance from each computed residual to that of its coefficients."""

    @abstractmethod
    def is_curved(self, point: Evaluation, columns: Indices) -> bool:
        """Say whether moving independent columns' coefficients surely changes the residual.

        The point is the rounded solution. This makes all minimisers share their predictions.
        """
