"""The primal-dual witness: six steps, each with a value, a verdict and a reason."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._fits.proximal_newton import rescale, rescale_lam
from .._model.checked_loss import CheckedLoss, read_response
from .._model.losses import SQUARED, Loss, Squared
from .._model.units import times_power
from .._support.arrays import Floats, Indices, MatrixLike, Names
from .._support.inputs import read_data, read_per_column
from .._support.results import Result, Table, describe, listing, public
from .._support.scalars import read_lam
from .construction import Construction, for_any_loss, for_squared_loss

_STEPS = (
    ("restricted Hessian", "smallest eigenvalue"),
    ("restricted solution", "objective"),
    ("dual on the support", "max |dual|"),
    ("stationarity", "residual / lam"),
    ("strict dual feasibility", "max |dual| off the support"),
    ("signs", "min sign(truth)·coef"),
)
_UNSOLVED = "This cannot be judged without the restricted solution."


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class Step(Result):
    """One step of the witness construction.

    Attributes
    ----------
    number : int
        From 1 to 6.
    value : float
        The number that the step turns on; ``quantity`` says what it is.
    passed : bool
    reason : str
        A sentence that says why.
    column : int or None
        The column responsible for a failure.
    tie : bool
        Whether it failed only because a value is on its boundary to within rounding.
    """

    number: int
    value: float
    passed: bool
    reason: str
    column: int | None = None
    tie: bool = False

    @property
    def name(self) -> str:
        """What the step is about."""
        return _STEPS[self.number - 1][0]

    @property
    def quantity(self) -> str:
        """What ``value`` measures."""
        return _STEPS[self.number - 1][1]

    @property
    def verdict(self) -> str:
        """One of "holds", "fails" and "tie"."""
        return "holds" if self.passed else "tie" if self.tie else "fails"

    def _table(self) -> Table:
        title = f"Step {self.number}, {self.name}: {self.verdict}"
        return Table(title, facts=[(self.quantity, self.value)], notes=[self.reason])


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class Witness(Result):
    """The outcome of the primal-dual witness construction, in floating point.

    Attributes
    ----------
    coef : ndarray, shape (p,)
        The restricted solution, zero off the support. It solves the full problem if Step 5 holds.
    dual : ndarray, shape (p,)
        The dual vector of Steps 3 and 4.
    steps : tuple of Step
        Steps 1 to 6, so ``steps[4]`` is Step 5.
    margin : float
        One minus the largest ``|dual|`` off the support; exactly 0 for a tie.
    infeasible : ndarray of int
        The columns off the support that fail Step 5, ties included.
    lam : float
        The penalty.
    truth : ndarray, shape (p,)
        The true coefficients, as given.
    loss : str
        The name of the loss.
    feature_names : tuple of str or None
        The column names, if X had any.
    """

    coef: Floats
    dual: Floats
    steps: tuple[Step, ...]
    margin: float
    infeasible: Indices
    lam: float
    truth: Floats
    loss: str
    feature_names: Names

    @property
    def support(self) -> Indices:
        """The true support, to which the problem was restricted."""
        return np.flatnonzero(self.truth)

    @property
    def strictly_feasible(self) -> bool:
        """Whether Step 5 holds, so that every solution vanishes off the support."""
        return self.steps[4].passed

    @property
    def unique(self) -> bool:
        """Whether Steps 1 and 5 hold, so that ``coef`` is the only solution. False: not shown."""
        return self.steps[0].passed and self.strictly_feasible

    @property
    def signs_recovered(self) -> bool:
        """Whether Steps 1, 5 and 6 hold: the solution is unique and has the true signs."""
        return self.unique and self.steps[5].passed

    def _table(self) -> Table:
        return Table(
            "Primal-dual witness: " + ("signs recovered" if self.signs_recovered else "it fails"),
            facts=[
                ("loss", self.loss),
                ("lam", self.lam),
                ("support", listing(self.feature_names, self.support)),
                ("margin", self.margin),
            ],
            header=("step", "verdict", "quantity", "value"),
            rows=[(f"{s.number} {s.name}", s.verdict, s.quantity, s.value) for s in self.steps],
            notes=[f"Step {step.number}. {step.reason}" for step in self.steps],
        )


def witness(
    X: MatrixLike, y: ArrayLike, lam: float, truth: ArrayLike, *, loss: Loss = SQUARED
) -> Witness:
    r"""Run the primal-dual witness construction for :math:`\ell(w) + \lambda\|w\|_1`.

    With :math:`S` the support of ``truth``:

    1. Check that the Hessian restricted to :math:`S` is positive definite. For a convex loss
       it is enough to check at the solution of Step 2.
    2. Solve the problem restricted to :math:`S`, giving :math:`\tilde w`. No signs are imposed.
    3. Take :math:`\tilde z_S` from the subdifferential of :math:`\|\tilde w_S\|_1`.
    4. Solve stationarity for :math:`\tilde z_{S^c} = -\nabla_{S^c}\ell(\tilde w)/\lambda`.
    5. Check strict dual feasibility, :math:`\|\tilde z_{S^c}\|_\infty < 1`.
    6. Check that :math:`\operatorname{sign}(w^*_i)\,\tilde w_i > 0` on :math:`S`. The dual
       variable cannot show this: it may be ±1 where the coefficient is 0.

    Step 5 shows that every solution vanishes off :math:`S`; with Step 1, that
    :math:`\tilde w` is the only one; with Step 6, that it has the true signs. A failed step is an
    answer, and raises nothing.

    The result is floating point. A value that is on its boundary to within an estimate of its
    rounding error is a tie, and fails. For a proof about a computed fit, see `certify`.

    Parameters
    ----------
    X : array_like or sparse matrix, shape (n, p)
    y : array_like, shape (n,)
    lam : float
        Positive.
    truth : array_like, shape (p,)
        The true coefficients. The verdicts depend only on their signs.
    loss : Loss, default Squared()
        Any smooth convex loss; see `lasso_witness.losses`.

    Returns
    -------
    Witness

    Examples
    --------
    >>> import numpy as np
    >>> import lasso_witness as lw
    >>> result = lw.witness(2 * np.eye(4), [6, -4, 1, 0], 1.0, [3, -2, 0, 0])
    >>> result.coef, result.margin, result.signs_recovered
    (array([ 2., -1.,  0.,  0.]), 0.5, True)
    >>> lw.witness(2 * np.eye(4), [6, -4, 1, 0], 0.25, [3, -2, 0, 0]).steps[4].column
    2
    """
    X, response, names = read_data(X, y)
    lam, p = read_lam(lam), X.shape[1]
    true_coef = read_per_column(truth, "truth", p, names)
    support = np.flatnonzero(true_coef)
    signs = np.sign(true_coef[support])
    # Only squared loss is known to scale with y.
    squared = type(loss) is Squared
    X, x_units = rescale(X)
    response, y_units = rescale(response) if squared else (response, 0)
    bound, scaled_lam = (
        CheckedLoss(loss, read_response(loss, response)),
        rescale_lam(lam, x_units + y_units),
    )
    if squared:
        built = for_squared_loss(X, bound, scaled_lam, support, signs)
    else:
        built = for_any_loss(X, bound, scaled_lam, support)

    coef, dual = np.zeros(p), built.dual + 0.0
    coef[support] = times_power(built.coef, y_units - x_units)
    dual[support] = np.where(built.coef == 0, np.clip(dual[support], -1, 1), np.sign(built.coef))
    columns = X[:, support]
    prediction = columns @ built.coef
    objective = bound.values(prediction).mean() + scaled_lam * np.abs(built.coef).sum()
    residual = columns.T @ bound.gradient(prediction) / (len(response) * scaled_lam) + dual[support]
    feasibility, infeasible = _strict_feasibility(built, support, names)
    steps = (
        _curvature(built, float(times_power(built.eigenvalue, 2 * x_units)), names),
        *_by_construction(
            built,
            float(times_power(objective, 2 * y_units)),
            dual[support],
            residual,
            support,
            names,
        ),
        feasibility,
        _signs(built, coef[support], support, signs, names),
    )
    margin = 0.0 if feasibility.tie else 1 - feasibility.value
    return Witness(coef, dual, steps, margin, infeasible, lam, true_coef, bound.name, names)


def _curvature(built: Construction, eigenvalue: float, names: Names) -> Step:
    if built.dependent is not None:
        reason = (
            f"On the support, {describe(names, built.dependent)} is zero or depends on the columns "
            "before it, to within rounding, so the restricted solution may not be unique."
        )
        return Step(1, 0.0, False, reason, built.dependent)
    if built.flat is not None:
        reason = (
            "The support's columns are independent, but at the restricted solution the loss has "
            f"no curvature in a direction that moves {describe(names, built.flat)}, so that "
            "solution may not be unique."
        )
        return Step(1, 0.0, False, reason, built.flat)
    reason = "The restricted Hessian is positive definite, so Step 2 has one solution."
    return Step(1, eigenvalue, True, reason if len(built.coef) else "The support is empty.")


def _by_construction(
    built: Construction,
    objective: float,
    dual: Floats,
    residual: Floats,
    support: Indices,
    names: Names,
) -> list[Step]:
    """Report Steps 2 to 4, which hold unless the solver stopped short."""
    values = (objective, np.abs(dual).max(initial=0.0), np.abs(residual).max(initial=0.0))
    reasons = [
        f"Solved with zeros off the support; {np.count_nonzero(built.coef)} of the "
        f"{len(support)} coefficients on it are non-zero.",
        "The dual is each coefficient's sign; at a zero, stationarity fixes it.",
        "Off the support, the dual is the loss's negative gradient over lam.",
    ]
    column = None
    if not built.converged:
        column = int(support[np.argmax(np.abs(residual))])
        stopped = (
            f"The solver stopped short of the restricted solution, in {describe(names, column)}."
        )
        reasons = [stopped, _UNSOLVED, _UNSOLVED]
    return [
        Step(number, float(value), built.converged, reason, column)
        for number, value, reason in zip((2, 3, 4), values, reasons, strict=True)
    ]


def _strict_feasibility(
    built: Construction, support: Indices, names: Names
) -> tuple[Step, Indices]:
    off = np.delete(np.arange(len(built.dual)), support)
    sizes, errors = np.abs(built.dual[off]), built.dual_error[off]
    infeasible, largest = off[~(sizes + errors < 1)], float(sizes.max(initial=0.0))
    if not built.converged:
        return Step(5, largest, False, _UNSOLVED), infeasible
    if len(off) == 0:
        return Step(5, largest, True, "There is no column off the support."), infeasible
    if len(infeasible) == 0:
        reason = (
            f"Every dual coordinate off the support is inside (−1, 1), with "
            f"{describe(names, off[np.argmax(sizes)])} closest: no solution has a false positive."
        )
        return Step(5, largest, True, reason), infeasible
    outside = sizes - errors > 1
    worst = int(np.argmax(sizes * outside if outside.any() else sizes + errors))
    column = int(off[worst])
    reason = f"The dual coordinate of {describe(names, column)} is {built.dual[column]:.6g}"
    if outside.any():
        reason += ", outside [−1, 1]: no solution of the full problem vanishes off the support."
    else:
        reason += (
            f", on the boundary to within rounding (±{errors[worst]:.1g}). A tie does not rule out "
            "a solution that uses this column."
        )
    if len(infeasible) > 1:
        reason += f" Columns that fail: {listing(names, infeasible)}."
    return Step(5, largest, False, reason, column, tie=not outside.any()), infeasible


def _signs(
    built: Construction, coef: Floats, support: Indices, signs: Floats, names: Names
) -> Step:
    smallest = float((signs * coef).min(initial=np.inf)) + 0.0
    if not built.converged:
        return Step(6, smallest, False, _UNSOLVED)
    agreement = signs * built.coef
    if np.all(agreement > built.coef_error):
        return Step(6, smallest, True, "Every coefficient on the support has the true sign.")
    # A zero whose dual has the true sign is about to enter: a tie, like a coefficient near zero.
    entering = signs * built.dual[support] + built.dual_error[support] >= 1
    wrong = np.where(built.coef == 0, ~entering, agreement < -built.coef_error)
    worst = int(np.argmax(wrong if wrong.any() else ~(agreement > built.coef_error)))
    column = int(support[worst])
    reason = f"The coefficient of {describe(names, column)} is "
    if not wrong.any():
        reason += "zero to within rounding, although its dual coordinate is ±1: a tie."
    elif agreement[worst] == 0:
        reason += "zero: at this lam the restricted solution leaves it out."
    else:
        reason += f"{coef[worst]:.6g}, which has the wrong sign."
    return Step(6, smallest, False, reason, column, tie=not wrong.any())
