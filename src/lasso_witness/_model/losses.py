"""Smooth convex losses of the predictions ``X @ coef``."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
import scipy

from .._support.arrays import Floats
from .._support.classes import read_classes
from .._support.results import public
from .._support.scalars import read_positive


@public("lasso_witness.losses")
@runtime_checkable
class Loss(Protocol):
    r"""A smooth convex loss :math:`\ell(w) = \frac1n \sum_i f_i(\eta)`, with :math:`\eta = Xw`.

    Any object with these three methods is a loss; it need not inherit from anything. Each method
    takes the predictions and the response, both of shape (n,). The package averages over rows.

    Rows may be coupled: ``gradient`` is then that of the sum of the terms, and ``hessian`` returns
    an (n, n) matrix. With ``X`` the identity this covers every smooth convex function of ``w``.
    Such a loss takes no ``sample_weight``.

    Convexity is the caller's promise. Negative curvature at a point that the solver visits raises
    an error, but no finite check can establish convexity, and without it a witness shows nothing.

    Nothing is proved for your own loss, so its fits have ``certificate = None``. That goes for a
    subclass of a built-in loss too.

    An optional fourth method, ``read_response(y)``, checks the response and returns it recoded.

    Examples
    --------
    >>> import numpy as np
    >>> import lasso_witness as lw
    >>> class LogCosh:
    ...     def value(self, prediction, y):
    ...         return np.logaddexp(prediction - y, y - prediction)
    ...
    ...     def gradient(self, prediction, y):
    ...         return np.tanh(prediction - y)
    ...
    ...     def hessian(self, prediction, y):
    ...         return 1 - np.tanh(prediction - y) ** 2
    >>> lw.witness(np.eye(2), [3, 0.1], 0.25, [3, 0], loss=LogCosh()).signs_recovered
    True
    """

    def value(self, prediction: Floats, y: Floats, /) -> Floats:
        """Return the loss of each row, shape (n,)."""
        ...

    def gradient(self, prediction: Floats, y: Floats, /) -> Floats:
        """Return the derivative with respect to each prediction, shape (n,)."""
        ...

    def hessian(self, prediction: Floats, y: Floats, /) -> Floats:
        """Return the second derivatives, shape (n,), or (n, n) if rows are coupled."""
        ...


@public("lasso_witness.losses")
@dataclass(frozen=True)
class Squared:
    r"""The lasso's own loss, :math:`\tfrac12(\eta - y)^2` for each row.

    Examples
    --------
    >>> from lasso_witness import losses
    >>> losses.Squared().value([1.0, 4.0], [1.0, 1.0])
    array([0. , 4.5])
    """

    def value(self, prediction: Floats, y: Floats) -> Floats:
        """Return the loss of each row."""
        return self.gradient(prediction, y) ** 2 / 2

    def gradient(self, prediction: Floats, y: Floats) -> Floats:
        """Return the derivative with respect to each prediction."""
        return np.subtract(prediction, y, dtype=np.float64)

    def hessian(self, prediction: Floats, y: Floats) -> Floats:
        """Return the second derivative for each row."""
        return np.ones(np.shape(prediction))


@public("lasso_witness.losses")
@dataclass(frozen=True)
class Logistic:
    r"""Logistic regression: :math:`\log(1 + e^{-t\eta})` for each row, with class :math:`t = \pm1`.

    The prediction :math:`\eta` is the log of the odds of the positive class. The response may
    hold any two labels: numbers, booleans, text or categories. The positive class is the one that
    sorts last, so it is 1, True or "yes". An ordered categorical (pandas' and Arrow's ``ordered``,
    polars' ``Enum``) is sorted in its own order. A result names both in its ``classes``.

    A missing label is an error. A third label is one too, unless all its rows have a
    ``sample_weight`` of 0. The methods ``value``, ``gradient`` and ``hessian`` expect 0/1 or ±1.

    Examples
    --------
    >>> from lasso_witness import losses
    >>> losses.Logistic().gradient([0.0, 0.0], [0, 1])
    array([ 0.5, -0.5])
    """

    def read_response(self, y: Floats) -> Floats:
        """Return the labels as 0 and 1, with 1 for the positive class."""
        return read_classes(y, len(y))[0]

    def value(self, prediction: Floats, y: Floats) -> Floats:
        """Return the loss of each row."""
        return np.logaddexp(0.0, -_classes(y) * prediction)

    def gradient(self, prediction: Floats, y: Floats) -> Floats:
        """Return the derivative with respect to each prediction."""
        slope: Floats = -_classes(y) * scipy.special.expit(-_classes(y) * prediction)
        return slope

    def hessian(self, prediction: Floats, y: Floats) -> Floats:
        """Return the second derivative for each row."""
        curvature: Floats = scipy.special.expit(prediction) * scipy.special.expit(
            np.negative(prediction)
        )
        return curvature


@public("lasso_witness.losses")
@dataclass(frozen=True)
class Poisson:
    r"""Poisson regression with the log link: :math:`e^\eta - y\eta` for each row.

    The response holds counts or rates, none of them negative. For counts over unequal exposures,
    pass the logarithm of each exposure as ``offset``.

    Examples
    --------
    >>> from lasso_witness import losses
    >>> losses.Poisson().gradient([0.0, 0.0], [0, 3])
    array([ 1., -2.])
    """

    def read_response(self, y: Floats) -> Floats:
        """Return the counts, or raise if one is negative."""
        if y.min() < 0:
            row = int(np.argmax(y < 0))
            msg = (
                f"y must hold counts for the Poisson loss, but is negative ({y[row]:g}) at "
                f"position {row}; correct it or choose another loss."
            )
            raise ValueError(msg)
        return y

    def value(self, prediction: Floats, y: Floats) -> Floats:
        """Return the loss of each row."""
        return self.hessian(prediction, y) - np.multiply(y, prediction)

    def gradient(self, prediction: Floats, y: Floats) -> Floats:
        """Return the derivative with respect to each prediction."""
        return self.hessian(prediction, y) - y

    def hessian(self, prediction: Floats, y: Floats) -> Floats:
        """Return the second derivative for each row."""
        return np.exp(prediction)


@public("lasso_witness.losses")
@dataclass(frozen=True)
class Huber:
    r"""Huber's loss: :math:`r^2/2` for a residual up to ``delta``, and linear beyond.

    Its curvature vanishes on large residuals, so Step 1 of the witness can fail even where
    ``X[:, support]`` has full rank.

    Parameters
    ----------
    delta : float
        Where the loss turns linear, in the units of ``y``. It has no default for that reason;
        1.345 times the noise's standard deviation is customary.

    Examples
    --------
    >>> from lasso_witness import losses
    >>> losses.Huber(2).value([1.0, 5.0], [0.0, 0.0])
    array([0.5, 8. ])
    """

    delta: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "delta", read_positive(self.delta, "delta"))

    def value(self, prediction: Floats, y: Floats) -> Floats:
        """Return the loss of each row."""
        slope = self.gradient(prediction, y)
        return slope * (np.subtract(prediction, y) - slope / 2)

    def gradient(self, prediction: Floats, y: Floats) -> Floats:
        """Return the derivative with respect to each prediction."""
        return np.clip(np.subtract(prediction, y), -self.delta, self.delta)

    def hessian(self, prediction: Floats, y: Floats) -> Floats:
        """Return the second derivative for each row, taken as 0 at the kink."""
        return np.where(np.abs(np.subtract(prediction, y)) < self.delta, 1.0, 0.0)


SQUARED = Squared()


def has_proof(loss: Loss) -> bool:
    """Say whether the verifier has bounds for a loss. A subclass may be any other function."""
    return type(loss) in (Squared, Logistic, Poisson, Huber)


def excess_loss(loss: Loss, prediction: Floats, y: Floats) -> Floats:
    """Return by how much each row's loss exceeds that of a perfect fit: half its deviance."""
    values = loss.value(prediction, y)
    if type(loss) is Poisson:  # the others are 0 at best
        values -= y - scipy.special.xlogy(y, y)
    return values


def takes_labels(loss: Loss) -> bool:
    """Say whether a loss reads its response as the logistic loss does."""
    return getattr(type(loss), "read_response", None) is Logistic.read_response


def _classes(y: Floats) -> Floats:
    return np.where(np.greater(y, 0), 1.0, -1.0)
