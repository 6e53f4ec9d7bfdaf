"""The package's warnings."""

import sys
import warnings
from types import FrameType

from .results import public


@public("lasso_witness")
class UndecidedWarning(UserWarning):
    """A fit was neither proved nor refuted within the work limit."""


@public("lasso_witness")
class ConvergenceWarning(UserWarning):
    """An iterative solver stopped before it reached its tolerance."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the caller's own line, however deep in the package the cause lies."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("lasso_witness."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
