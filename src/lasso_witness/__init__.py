"""The lasso's exact selection, with a proof, and the primal-dual witness method.

One objective is used throughout: ``(1/2n)‖y − Xw‖² + lam·‖w‖₁``.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Every name loads on first use, so a program pays only for the libraries that it needs.
_MODULES = (
    "bounds",
    "conditions",
    "datasets",
    "designs",
    "estimators",
    "losses",
    "norms",
    "plot",
    "solvers",
)
_HOMES = {
    "_analysis.ranges": ("CoefficientRanges", "coefficient_ranges"),
    "_analysis.window": ("RecoveryWindow", "recovery_window"),
    "_analysis.witness": ("Step", "Witness", "witness"),
    "_experiments.planning": ("SampleSize", "sample_size"),
    "_experiments.probability": ("RecoveryProbability", "recovery_probability"),
    "_experiments.sweep": ("PhaseTransition", "phase_transition"),
    "_foundations.warnings": ("ConvergenceWarning", "UndecidedWarning"),
    "_proof.certificate": ("Certificate", "Status"),
    "_solvers.basis_pursuit": ("BasisPursuit", "basis_pursuit"),
    "_solvers.certify": ("certify",),
    "_solvers.constrained": ("ConstrainedFit", "constrained_lasso"),
    "_solvers.fit": ("Fit", "LassoPath"),
    "_solvers.homotopy": ("Event", "Homotopy", "homotopy"),
    "_solvers.lasso": ("lam_max", "lasso", "lasso_path"),
}

if TYPE_CHECKING:
    from . import bounds as bounds
    from . import conditions as conditions
    from . import datasets as datasets
    from . import designs as designs
    from . import estimators as estimators
    from . import losses as losses
    from . import norms as norms
    from . import plot as plot
    from . import solvers as solvers
    from ._experiments.planning import SampleSize as SampleSize
    from ._experiments.planning import sample_size as sample_size
    from ._experiments.probability import RecoveryProbability as RecoveryProbability
    from ._experiments.probability import recovery_probability as recovery_probability
    from ._experiments.sweep import PhaseTransition as PhaseTransition
    from ._experiments.sweep import phase_transition as phase_transition
    from ._fits.basis_pursuit import BasisPursuit as BasisPursuit
    from ._fits.basis_pursuit import basis_pursuit as basis_pursuit
    from ._fits.certify import certify as certify
    from ._fits.constrained import ConstrainedFit as ConstrainedFit
    from ._fits.constrained import constrained_lasso as constrained_lasso
    from ._fits.fit import Fit as Fit
    from ._fits.fit import LassoPath as LassoPath
    from ._fits.homotopy import Event as Event
    from ._fits.homotopy import Homotopy as Homotopy
    from ._fits.homotopy import homotopy as homotopy
    from ._fits.lasso import lam_max as lam_max
    from ._fits.lasso import lasso as lasso
    from ._fits.lasso import lasso_path as lasso_path
    from ._fits.ranges import CoefficientRanges as CoefficientRanges
    from ._fits.ranges import coefficient_ranges as coefficient_ranges
    from ._proof.certificate import Certificate as Certificate
    from ._proof.certificate import Status as Status
    from ._support.warnings import ConvergenceWarning as ConvergenceWarning
    from ._support.warnings import UndecidedWarning as UndecidedWarning
    from ._theory.window import RecoveryWindow as RecoveryWindow
    from ._theory.window import recovery_window as recovery_window
    from ._theory.witness import Step as Step
    from ._theory.witness import Witness as Witness
    from ._theory.witness import witness as witness
else:
    _HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
    # A star import must work without the optional scikit-learn.
    __all__ = sorted({*_MODULES, *_HOME_OF} - {"estimators"})

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return import_module(f".{name}", __name__)
        if name not in _HOME_OF:
            msg = f"module {__name__!r} has no attribute {name!r}"
            raise AttributeError(msg)
        globals()[name] = getattr(import_module(f".{_HOME_OF[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
