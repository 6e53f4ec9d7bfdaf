"""The lasso's exact selection, with a proof, and the primal-dual witness method.

One objective is used throughout: ``(1/2n)‖y − Xw‖² + lam·‖w‖₁``.
"""

import lazy_loader

from . import _old_pickles

__version__ = "0.1.0"

# Every name in __init__.pyi loads on first use, so a program pays only for what it needs.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must work without the optional scikit-learn.
__all__ = [name for name in _names if name != "estimators"]

_old_pickles.add_stand_ins()


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
