"""Matrix norms, supports and signs, and the ℓ1 norm's subdifferential, prox and ball."""

from ._theory.norms import (
    induced_inf,
    max_entry,
    project_l1_ball,
    signs,
    soft_threshold,
    spectral,
    subdifferential,
    subdifferential_distance,
    support,
)

__all__ = [
    "induced_inf",
    "max_entry",
    "project_l1_ball",
    "signs",
    "soft_threshold",
    "spectral",
    "subdifferential",
    "subdifferential_distance",
    "support",
]
