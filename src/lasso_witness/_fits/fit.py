"""The results of ``lasso`` and ``lasso_path``."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .._model.coefficients import Coefficients, option_facts
from .._model.options import Options
from .._proof.certificate import Certificate, Status
from .._proof.solution import ROUNDING_REASON
from .._support.arrays import Floats, Names
from .._support.results import Result, Table, public

_NARROW_MARGIN = 1e-12
_NARROW_NOTE = (
    "A column left out is all but tied, so rounding the data or lam differently could select it."
)


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class Fit(Coefficients):
    """A lasso solution and its certificate.

    Attributes
    ----------
    coef : ndarray of shape (p,)
        The coefficients, in the units of the data. Zeros are exact.
    intercept : float
        0 unless an intercept was fitted.
    lam : float
        The penalty.
    dual : ndarray of shape (p,)
        ``Xᵀ(y − X·coef) / (n·lam)`` and its counterpart under the options: the sign on the
        support, within [−1, 1] elsewhere, and 0 on unpenalised columns.
    objective : float
        The objective's value.
    certificate : Certificate
        The proof of the signs, and whether the solution is unique.
    feature_names : tuple of str or None
        The column names, if X had any.
    """

    coef: Floats
    intercept: float
    lam: float
    dual: Floats
    objective: float
    certificate: Certificate
    feature_names: Names
    options: Options | None = None

    def _table(self) -> Table:
        certificate = self.certificate
        facts = [("lam", self.lam), *option_facts(self.options), ("objective", self.objective)]
        facts += [("intercept", self.intercept)] if self.intercept else []
        facts += certificate._facts()
        notes = [] if certificate.unique else [certificate.reason]
        if certificate.unique and certificate.margin < _NARROW_MARGIN:
            notes = [_NARROW_NOTE]
        return self._coefficient_table("Lasso fit", facts, notes)


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class LassoPath(Result):
    """Lasso solutions at several penalties. ``path[i]`` is the :class:`Fit` at ``lams[i]``.

    Attributes
    ----------
    lams : ndarray of shape (m,)
        The penalties, in the order given.
    coefs : ndarray of shape (m, p)
        One row of coefficients for each penalty.
    intercepts, objectives : ndarray of shape (m,)
        The intercept and the objective's value at each penalty.
    feature_names : tuple of str or None
        The column names, if X had any.
    """

    lams: Floats
    coefs: Floats
    intercepts: Floats
    objectives: Floats
    feature_names: Names
    _duals: tuple[Floats, ...] = field(repr=False)
    # Tier 1's plain proofs are kept as (coef_error, margin), and become objects on demand.
    _proofs: tuple[Certificate | tuple[float, float], ...] = field(repr=False)
    _scale: Floats | None = field(repr=False)

    @property
    def certificates(self) -> tuple[Certificate, ...]:
        """The certificate at each penalty."""
        return tuple(map(self._certificate, range(len(self))))

    def __len__(self) -> int:
        return len(self.lams)

    def __getitem__(self, index: int) -> Fit:
        i = operator.index(index)
        intercept, lam, value = (float(v[i]) for v in (self.intercepts, self.lams, self.objectives))
        certificate = self._certificate(i)
        return Fit(
            self.coefs[i], intercept, lam, self._duals[i], value, certificate, self.feature_names
        )

    def __iter__(self) -> Iterator[Fit]:
        return map(self.__getitem__, range(len(self)))

    def _certificate(self, index: int) -> Certificate:
        proof = self._proofs[index]
        if isinstance(proof, Certificate):
            return proof
        return Certificate(Status.PROVED, True, *proof, ROUNDING_REASON, self._scale)

    def _table(self) -> Table:
        certificates = self.certificates
        facts = [
            ("proved", sum(c.status is Status.PROVED for c in certificates)),
            ("not unique", sum(c.unique is False for c in certificates)),
        ]
        shown = np.unique(np.linspace(0, len(self) - 1, 10).round().astype(int)).tolist()
        rows = [
            (i, self.lams[i], np.count_nonzero(self.coefs[i]), certificates[i].status.value)
            for i in shown
        ]
        title = f"Lasso path: {len(self)} penalties, {self.coefs.shape[1]} columns"
        return Table(title, facts, ("index", "lam", "selected", "status"), rows)
