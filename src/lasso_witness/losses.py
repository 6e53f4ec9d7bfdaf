"""Smooth convex losses for the witness and the proximal Newton solver, and their protocol."""

from ._model.losses import Huber, Logistic, Loss, Poisson, Squared

__all__ = ["Huber", "Logistic", "Loss", "Poisson", "Squared"]
