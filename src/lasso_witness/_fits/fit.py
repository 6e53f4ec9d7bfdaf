"""The results of ``lasso`` and ``lasso_path``."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._model.coefficients import Coefficients, option_facts
from .._model.options import Options
from .._proof.certificate import Certificate, Status, proved_strictly
from .._support.arrays import Floats, MatrixLike, Names
from .._support.classes import Classes, class_facts
from .._support.json_files import FilePath
from .._support.results import Result, Table, public
from .digest import DataDigest
from .group_table import group_table
from .packed_rows import Batches, Row, stack, unpack
from .prediction import mean_response

_NARROW_MARGIN = 1e-12
_NARROW_NOTE = (
    "A column left out is all but tied, so rounding the data or lam differently could select it."
)
_UNPROVED = "not proved"
_OWN_LOSS_NOTE = "This loss has no rigorous bounds, so the result is floating point."
_LOADED_NOTE = "This fit was read from a file. verify(path, X, y) judges it on the data."


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class Fit(Coefficients):
    """A lasso solution and its certificate. It is true if the certificate is proved.

    Attributes
    ----------
    coef : ndarray of shape (p,), or (p, q) for q tasks
        The coefficients, in the units of the data. Zeros are exact.
    intercept : float, or ndarray of shape (q,) for q tasks
        0 unless an intercept was fitted.
    lam : float
        The penalty.
    dual : ndarray, shaped like ``coef``
        ``Xᵀ(y − X·coef) / (n·lam)`` and its counterpart under the options: the sign on the
        support, within [−1, 1] elsewhere (at most 1 for a positive column), and 0 on unpenalised
        and excluded columns. A group's part has length 1 if it is selected, and else at most 1.
    objective : float
        The objective's value.
    certificate : Certificate or None
        The proof of the signs, or of which groups are selected, and whether the solution is unique.
        It is None for your own loss, where nothing is proved, so such a fit is false even if it is
        accurate. It is None after :func:`load` too, since a file proves nothing by itself.
    feature_names : tuple of str or None
        The column names, if X had any.
    options : Options or None
        What was solved; None in a result stored by version 0.1.0.
    classes : tuple or None
        For the logistic loss, the negative class and then the positive one.
    task_names : tuple of str or None
        Under ``multitask``, the column names of y, if it had any.
    digest : DataDigest or None
        What :meth:`save` records of the data; None in a result stored by version 0.1.0.
    """

    coef: Floats
    intercept: Any  # a float, or an array with one for each task
    lam: float
    dual: Floats
    objective: float
    certificate: Certificate | None
    feature_names: Names
    options: Options | None = None
    classes: Classes = None
    task_names: Names = None
    digest: DataDigest | None = None
    _recorded: tuple[tuple[str, Any], ...] | None = None

    def __bool__(self) -> bool:
        return bool(self.certificate)

    @property
    def recorded(self) -> dict[str, Any] | None:
        """After :func:`load`, what the file says of the certificate, unchecked; otherwise None."""
        return None if self._recorded is None else dict(self._recorded)

    @property
    def selected_groups(self) -> list[Hashable]:
        """The labels of the selected groups. Without ``groups``, each column is its own group."""
        if self.options is None or self.options.groups is None:
            return list(self.selected)
        return list(dict.fromkeys(self.options.groups[j] for j in self.support.tolist()))

    def predict(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """Return the mean response for each row of X.

        That is the probability of the positive class for the logistic loss, the expected count for
        the Poisson loss, and ``intercept + offset + X @ coef`` for every other loss.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (m, p)
            The columns of a frame are matched to those of the fit by name.
        offset : float or array of shape (m,), optional
            The rows' offsets, which must be given if the fit had an offset.

        Returns
        -------
        ndarray of shape (m,), or (m, q) for q tasks

        Examples
        --------
        >>> import lasso_witness as lw
        >>> fit = lw.lasso([[2, 0], [0, 2], [0, 0], [0, 0]], [6, -4, 1, 0], lam=1)
        >>> fit.predict([[1, 1], [3, 0]])
        array([1., 6.])
        """
        return mean_response(self, X, offset)

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each column of X. It needs pandas to be installed.

        Its columns are ``coef``, ``dual`` and ``selected``, and ``group`` if there are groups.
        Several tasks each have their own ``coef[task]`` and ``dual[task]``.

        Examples
        --------
        >>> import lasso_witness as lw
        >>> fit = lw.lasso([[2, 0], [0, 2], [0, 0], [0, 0]], [6, -1, 1, 0], lam=1)
        >>> fit.to_frame().reset_index()
           column  coef  dual  selected
        0       0   2.0   1.0      True
        1       1   0.0  -0.5     False
        """
        labels = None if self.options is None else self.options.groups
        groups = {} if labels is None else {"group": list(labels)}
        return self._frame({**groups, "coef": self.coef, "dual": self.dual}, self.task_names)

    def save(self, path: FilePath, X: MatrixLike | None = None, y: ArrayLike | None = None) -> None:
        """Write the fit to a JSON file, which anyone who has the data can check.

        The file holds the exact floats, the options, the names, the certificate and a digest of
        the data, but not X or y. If saving fails, an old file of that name stays whole.
        See :func:`load`, :func:`verify` and :doc:`/reference/saved-fits`.

        Parameters
        ----------
        path : str or path
            The file to write or replace.
        X, y : arrays of shapes (n, p) and (n,), optional
            The data that were fitted. With them the digest covers every bit of X, even where the
            fit's own ``digest`` does not. Other data are refused.

        Examples
        --------
        >>> import lasso_witness as lw
        >>> X, y = [[2, 0], [0, 2], [0, 0], [0, 0]], [6, -4, 1, 0]
        >>> lw.lasso(X, y, lam=1).save("fit.json")
        >>> print(lw.verify("fit.json", X, y).status)
        proved
        """
        from .saved import save  # which imports this module

        save(self, path, X, y)

    def _table(self) -> Table:
        certificate = self.certificate
        facts = [("lam", self.lam), *option_facts(self.options), *class_facts(self.classes)]
        facts += [("objective", self.objective)]
        facts += [("intercept", self.intercept)] if np.any(self.intercept) else []
        if self.recorded is not None:
            status = f"not checked (the file says {self.recorded['status']})"
            facts += [("status", status)]
            return self._listing("Lasso fit", facts, [_LOADED_NOTE])
        if certificate is None:
            return self._listing("Lasso fit", [*facts, ("status", _UNPROVED)], [_OWN_LOSS_NOTE])
        facts += certificate._facts()
        notes = [] if certificate.unique else [certificate.reason]
        if certificate.unique and certificate.margin < _NARROW_MARGIN:
            notes = [_NARROW_NOTE]
        return self._listing("Lasso fit", facts, notes)

    def _listing(self, title: str, facts: list[tuple[str, object]], notes: list[str]) -> Table:
        """List the selected columns, or the selected groups with the longest first."""
        labels = None if self.options is None else self.options.groups
        if labels is None and self.coef.ndim == 1:
            return self._coefficient_table(title, facts, notes)
        title = "Group lasso fit" if self.coef.ndim == 1 else "Multi-task lasso fit"
        return group_table(
            title, self.coef, labels, self.feature_names, self.task_names, facts, notes
        )


@public("lasso_witness")
@dataclass(frozen=True, eq=False, repr=False)
class LassoPath(Result):
    """Lasso solutions at several penalties. ``path[i]`` is the :class:`Fit` at ``lams[i]``.

    It is true if every fit is proved.

    Attributes
    ----------
    lams : ndarray of shape (m,)
        The penalties, in the order given.
    coefs : ndarray of shape (m, p), or (m, p, q) for q tasks
        One row of coefficients for each penalty. The path keeps them without their zeros, and
        builds this array when you first ask for it. ``path[i].coef`` builds one row.
    intercepts, objectives : ndarray of shape (m,)
        The intercept and the objective's value at each penalty. For q tasks, the intercepts have
        the shape (m, q).
    certificates : tuple of Certificate
        The certificate at each penalty; each is None for your own loss.
    feature_names : tuple of str or None
        The column names, if X had any.
    options : Options or None
        What was solved; None in a result stored by version 0.1.0.
    classes : tuple or None
        For the logistic loss, the negative class and then the positive one.
    task_names : tuple of str or None
        Under ``multitask``, the column names of y, if it had any.
    digest : DataDigest or None
        What :meth:`Fit.save` records of the data; None in a result stored by version 0.1.0.
    """

    lams: Floats
    coefs: Floats
    intercepts: Floats
    objectives: Floats
    feature_names: Names
    _duals: Sequence[Row] = field(repr=False)
    certificates: tuple[Certificate | None, ...]
    options: Options | None = None
    classes: Classes = None
    task_names: Names = None
    digest: DataDigest | None = None

    def __post_init__(self) -> None:
        state = vars(self)
        if isinstance(state["coefs"], Batches):
            state["_packed_coefs"] = state.pop("coefs")
        super().__post_init__()

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name: str) -> Floats:
            if name != "coefs" or "_packed_coefs" not in vars(self):
                return object.__getattribute__(self, name)
            return vars(self).setdefault(name, stack(self._packed_coefs))

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        if "_packed_coefs" in state:
            state.pop("coefs", None)
            state["_packed_coefs"] = tuple(state["_packed_coefs"])
        if isinstance(state["_duals"], Batches):
            state["_duals"] = tuple(state["_duals"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_proofs" in state:
            # Version 0.1.0 stored the proofs of tier 1 as pairs (coef_error, margin).
            proofs, scale = state.pop("_proofs"), state.pop("_scale")
            state["certificates"] = tuple(
                proved_strictly([proof], scale)[0] if isinstance(proof, tuple) else proof
                for proof in proofs
            )
        super().__setstate__(state)

    def __bool__(self) -> bool:
        return all(self.certificates)

    def __len__(self) -> int:
        return len(self.lams)

    def __getitem__(self, index: int) -> Fit:
        i = operator.index(index)
        lam, value = float(self.lams[i]), float(self.objectives[i])
        intercept = self.intercepts[i] if self.intercepts.ndim > 1 else float(self.intercepts[i])
        about = (
            self.certificates[i],
            self.feature_names,
            self.options,
            self.classes,
            self.task_names,
        )
        coefs = vars(self).get("_packed_coefs") or self.coefs
        coef, dual = unpack(coefs[i]), unpack(self._duals[i])
        return Fit(coef, intercept, lam, dual, value, *about, digest=self.digest)

    def __iter__(self) -> Iterator[Fit]:
        return map(self.__getitem__, range(len(self)))

    def _table(self) -> Table:
        known = [certificate for certificate in self.certificates if certificate is not None]
        statuses = [c.status.value for c in known] or [_UNPROVED] * len(self)
        facts = [*option_facts(self.options), *class_facts(self.classes)]
        if known:
            facts += [
                ("proved", sum(c.status is Status.PROVED for c in known)),
                ("not unique", sum(c.unique is False for c in known)),
            ]
        shown = np.unique(np.linspace(0, len(self) - 1, 10).round().astype(int)).tolist()
        rows = [(i, self.lams[i], len(self[i].selected_groups), statuses[i]) for i in shown]
        counted = "groups" if self.options is not None and self.options.groups else "selected"
        title = f"Lasso path: {len(self)} penalties, {len(self[0].coef)} columns"
        notes = [] if known else [_OWN_LOSS_NOTE]
        return Table(title, facts, ("index", "lam", counted, "status"), rows, notes)
