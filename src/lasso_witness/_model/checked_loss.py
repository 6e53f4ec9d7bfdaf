"""A loss tied to its response, with everything that a user's loss returns checked."""

import numpy as np

from .._support.arrays import Floats, Matrix, to_dense
from .._support.inputs import read_per_row
from .losses import Loss, Poisson, has_proof

# A convex loss's curvature may round below zero by this share of its largest value.
_ROUNDED_CURVATURE = 1e-10


def read_loss(loss: Loss) -> Loss:
    """Check that ``loss`` is a loss."""
    if has_proof(loss):  # the check against the protocol is slow
        return loss
    if isinstance(loss, type):
        msg = f"loss must be an instance, not a class; call it, as in {loss.__name__}()."
        raise TypeError(msg)
    if not isinstance(loss, Loss):
        msg = (
            f"loss must have the methods value, gradient and hessian, got {loss!r:.40}; "
            "pass one from lasso_witness.losses, such as Logistic(), or your own."
        )
        raise TypeError(msg)
    return loss


def read_response(loss: Loss, y: Floats) -> Floats:
    """Let the loss check and recode the response."""
    if (recode := getattr(loss, "read_response", None)) is None:
        return y
    return read_per_row(recode(y), "The result of loss.read_response", len(y))


class CheckedLoss:
    """Evaluates ``loss`` at predictions, for a ``y`` that `read_response` has passed.

    Each row's terms are multiplied by its entry of ``weight``, which is scaled to a mean of 1.
    """

    def __init__(
        self, loss: Loss, y: Floats, row_weight: Floats | None = None, offset: Floats | None = None
    ) -> None:
        self._offset = 0.0 if offset is None else offset
        self.loss, self.y, self.name = loss, y, type(loss).__name__
        self._weighted = row_weight is not None
        self.weight = np.ones(len(y)) if row_weight is None else row_weight / row_weight.mean()
        # A slope is a difference, whose rounding follows the size of its terms. Poisson's are the
        # mean and the count, on any scale. For another loss, the slope at zero stands in for them.
        cancelling = y * self.weight if type(loss) is Poisson else self.gradient(np.zeros(len(y)))
        self._cancelling = np.abs(cancelling)

    def values(self, prediction: Floats) -> Floats:
        """Return each row's loss, which may be infinite far from the solution."""
        return self._call("value", prediction)

    def gradient(self, prediction: Floats) -> Floats:
        """Return the derivative of the summed loss."""
        return self._call("gradient", prediction)

    def hessian(self, prediction: Floats) -> Floats:
        """Return the summed loss's Hessian or its diagonal; refuse negative curvature."""
        hessian = self._call("hessian", prediction)
        spectrum = hessian if hessian.ndim == 1 else np.linalg.eigvalsh(hessian)
        if spectrum.min() < -_ROUNDED_CURVATURE * spectrum.max(initial=0.0):
            msg = (
                f"loss is not convex: {self.name}.hessian shows the curvature "
                f"{spectrum.min():.3g}. A stationary point of such a loss need not be a "
                "minimiser; use a convex loss."
            )
            raise ValueError(msg)
        return np.maximum(hessian, 0.0) if hessian.ndim == 1 else hessian

    def prediction_scale(self, terms: Floats) -> Floats:
        """Return what each prediction's rounding is relative to, given ``terms = |X| @ |coef|``."""
        return terms + np.abs(self._offset)

    def gradient_scale(self, gradient: Floats, hessian: Floats, terms: Floats) -> Floats:
        """Return what the gradient's rounding is relative to, given ``terms = |X| @ |coef|``."""
        terms = self.prediction_scale(terms)
        moved = hessian * terms if hessian.ndim == 1 else np.abs(hessian) @ terms
        scale: Floats = np.abs(gradient) + self._cancelling + moved
        return scale

    def _call(self, method: str, prediction: Floats) -> Floats:
        n = len(self.y)
        with np.errstate(all="ignore"):
            # Both are copies, since a user's loss may work in place. A row of no weight is
            # evaluated at zero, so that a wild prediction there cannot overflow.
            counted = np.where(self.weight > 0, prediction + self._offset, 0.0)
            returned = getattr(self.loss, method)(counted, self.y.copy())
        result = np.array(returned, dtype=np.float64)
        if result.shape != (n,) and (method, result.shape) != ("hessian", (n, n)):
            msg = (
                f"{self.name}.{method} must return one number for each of the {n} rows, but "
                f"returned shape {result.shape}; do not sum or average."
            )
            raise ValueError(msg)
        if method != "value" and not np.isfinite(result).all():
            msg = f"{self.name}.{method} returned a value that is not finite; it must be smooth."
            raise ValueError(msg)
        if not self._weighted:
            return result
        if result.ndim == 2:
            msg = (
                f"sample_weight is not offered for {self.name}, whose hessian is a matrix: its "
                "rows are coupled, so none has a term of its own. Build the weights into the loss."
            )
            raise ValueError(msg)
        return result * self.weight


def weighted_gram(columns: Matrix, hessian: Floats) -> Floats:
    """Return ``columns.T @ H @ columns / n`` for a Hessian given in full or as its diagonal."""
    weighted = columns * hessian[:, None] if hessian.ndim == 1 else hessian @ columns
    gram: Floats = to_dense(columns.T @ weighted) / len(hessian)
    return (gram + gram.T) / 2
