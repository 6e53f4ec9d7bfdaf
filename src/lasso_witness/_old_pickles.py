"""Let the pickles of version 0.1.0 open.

They name each class and function by the private module that then defined it. Each such module that
is gone gets a stand-in here, which looks its names up in the public API only when it is asked.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each old module, the public namespace that has its names today, and those names.
_MOVED = {
    "_analysis.conditions": (
        "conditions",
        "Condition Diagnosis coherence diagnose irrepresentable min_eigenvalue mutual_incoherence",
    ),
    "_analysis.ranges": ("", "CoefficientRanges coefficient_ranges"),
    "_analysis.window": ("", "RecoveryWindow recovery_window"),
    "_analysis.witness": ("", "Step Witness witness"),
    "_foundations.bounds.chain": ("bounds", "Chain Link lecture_chain product_bounds"),
    "_foundations.bounds.eigenvalues": ("bounds", "Gershgorin extreme_eigenvalues gershgorin"),
    "_foundations.bounds.guarantees": (
        "bounds",
        "Guarantee fixed_design_guarantee lecture_failure rademacher_failure rademacher_lam "
        "rademacher_sample_size",
    ),
    "_foundations.bounds.tails": (
        "bounds",
        "cross_correlation_tail hoeffding matrix_chernoff_lower matrix_chernoff_upper",
    ),
    "_foundations.bounds.thresholds": (
        "bounds",
        "GaussianThresholds basis_pursuit_transition gaussian_sample_size gaussian_thresholds",
    ),
    "_foundations.datasets": ("datasets", "Dataset load_diabetes"),
    "_foundations.losses": ("losses", "Huber Logistic Loss Poisson Squared"),
    "_foundations.norms": (
        "norms",
        "induced_inf max_entry project_l1_ball signs soft_threshold spectral subdifferential "
        "subdifferential_distance support",
    ),
    "_foundations.warnings": ("", "ConvergenceWarning UndecidedWarning"),
    "_solvers.basis_pursuit": ("", "BasisPursuit basis_pursuit"),
    "_solvers.certify": ("", "certify"),
    "_solvers.constrained": ("", "ConstrainedFit constrained_lasso"),
    "_solvers.fit": ("", "Fit LassoPath"),
    "_solvers.homotopy": ("", "Event Homotopy homotopy"),
    "_solvers.lasso": ("", "lam_max lasso lasso_path"),
    "_solvers.proximal_newton": ("solvers", "NewtonFit proximal_newton"),
    "_solvers.teaching": ("solvers", "History coordinate_descent fista ista"),
    "plot._paths": ("plot", "convergence path ranges"),
}
# Python imports these on its way to the modules inside them.
_OLD_FOLDERS = ("_analysis", "_foundations", "_foundations.bounds", "_solvers")


def add_stand_ins() -> None:
    """Put the stand-ins where ``pickle`` looks, which is right after it imports the package."""
    for old in (*_OLD_FOLDERS, *_MOVED):
        name = f"lasso_witness.{old}"
        module = ModuleType(name)
        module.__spec__ = ModuleSpec(name, loader=None)
        if old in _MOVED:
            vars(module)["__getattr__"] = partial(_look_up, old)
        sys.modules[name] = module


def _look_up(old: str, name: str) -> object:
    namespace, names = _MOVED[old]
    # Tools that search sys.modules ask every module for all sorts of names. That must load nothing.
    if name not in names.split():
        msg = f"module 'lasso_witness.{old}' has no attribute {name!r}"
        raise AttributeError(msg)
    return getattr(import_module(f".{namespace}", "lasso_witness"), name)
