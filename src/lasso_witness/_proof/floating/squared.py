"""Tier 1 for the squared loss, whose Hessian is the working set's Gram matrix."""

from dataclasses import replace

from ..._model.scaled import ScaledProblem
from ..._support.arrays import Floats, Indices, Mask
from ..claims import Vetted
from .basis import Basis, eigenvalue_bounds
from .enclosure import Enclosure, enclose, residual_error, stationarity
from .tier import FloatingTier
from .working_set import Evaluation, WorkingSet

# Below this eigenvalue the normal equations lose digits that Newton steps can win back.
ILL_CONDITIONED = 2.0**-22
# Coefficients known to less than this share of the size of y are worth those steps too.
_ROUGH = 2.0**-16


class SquaredTier(FloatingTier):
    """(T1) to (T3) as the page "The proof" derives them."""

    def __init__(self, scaled: ScaledProblem) -> None:
        self.working_set = self.plain_set = WorkingSet(scaled)

    def enclose(self, claims: Vetted) -> tuple[Floats, Enclosure]:
        sigma = eigenvalue_bounds(self.working_set, claims.support, claims.conditioning)
        return sigma, enclose(self.working_set.scaled, claims, sigma)

    def is_accurate(self, sigma: Floats) -> Mask:
        return sigma >= ILL_CONDITIONED

    def prepare(self, claim: Vetted) -> tuple[Vetted, Basis | None, Enclosure]:
        scaled, (sigma, enclosure) = self.working_set.scaled, self.enclose(claim)
        if not sigma[0] > 0:
            return claim, None, enclosure
        basis = Basis(self.working_set, claim.support[0].nonzero()[0], sigma.item())
        if basis.sigma < ILL_CONDITIONED or enclosure.coef_radius[0] > _ROUGH * scaled.y_norm:
            claim = self._newton_step(self._newton_step(claim, basis), basis)
            enclosure = enclose(scaled, claim, sigma)
        return claim, basis, enclosure

    def residual_error(self, point: Evaluation) -> Floats:
        return residual_error(self.working_set.scaled, point)

    def is_curved(self, point: Evaluation, columns: Indices) -> bool:
        return True

    def _newton_step(self, claim: Vetted, basis: Basis) -> Vetted:
        """Improve the coefficients. Any others would do as well, since they are judged afresh."""
        excess = stationarity(self.working_set.scaled, claim)[0][0, basis.places]
        coefs = claim.point.coefs.copy()
        coefs[0, basis.places] += basis.solve(excess / basis.norm) / basis.norm
        return replace(claim, point=self.working_set.evaluate(claim.point.lams, coefs))
