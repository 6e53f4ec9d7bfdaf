r"""Whether any of many columns of random signs is a false inclusion, without drawing them all.

A column ε is one if :math:`|S| \ge 1`, where :math:`S = \varepsilon^\top w`. Tilt the signs so that
:math:`P(\varepsilon_i = 1) = (1 + \tanh\theta w_i)/2`. For any :math:`\theta \ge 0`,

.. math::

    P(|S| \ge 1) = b \, E_\theta[1\{S \ge 1\} e^{-\theta(S - 1)}], \qquad
    b = 2 e^{-\theta} \prod_i \cosh\theta w_i .

So where :math:`b < 1`, make each column a suspect with probability b, draw a suspect with tilted
signs, and accept it with the probability inside the expectation. That has exactly the right law.
With :math:`\theta = 1/\|w\|^2`, which is nearly the best, about one suspect in ten is accepted.
"""

import math

import numpy as np

from .._support.arrays import Floats, Mask

# A trial draws this many suspects at a time, since the first to be accepted ends it.
_AT_ONCE = 6


def log_ceiling(weights: Floats) -> Floats:
    """Bound ``log min(b, 1)`` from the length of each row of weights, as ``cosh x ≤ exp(x²/2)``."""
    ceiling: Floats = np.minimum(math.log(2) - 0.5 / np.vecdot(weights, weights), 0.0)
    return ceiling


def any_violates(
    weights: Floats, columns: int, rng: np.random.Generator, among: float = 0.0
) -> Mask:
    """Draw, for each row of weights, whether any of so many columns has ``|S| ≥ 1``.

    The columns may be what is left of more, each kept with the log-probability ``among``, which is
    at least `log_ceiling`.
    """
    tilt = 1 / np.vecdot(weights, weights)
    lean = np.tanh(tilt[:, None] * weights)
    with np.errstate(divide="ignore"):  # cosh is 1 / √(1 − tanh²)
        log_bound = math.log(2) - tilt - np.log1p(-lean * lean).sum(axis=1) / 2
    # Where b is 1 or more, violations are common, and every column is drawn as it is.
    plain = ~(log_bound < 0)
    lean[plain] = tilt[plain] = log_bound[plain] = 0.0
    chance = (1 + lean) / 2
    waiting = rng.binomial(columns, np.exp(np.minimum(log_bound - among, 0.0)))
    violated = np.zeros(len(weights), dtype=bool)
    while waiting.any():
        drawn = np.minimum(waiting, _AT_ONCE)
        trials = np.repeat(np.arange(len(weights)), drawn)
        positive = rng.random((len(trials), weights.shape[1])) < chance[trials]
        products = np.vecdot(weights[trials], 2.0 * positive - 1)
        np.abs(products, out=products, where=plain[trials])
        excess = products - 1
        accepted = (excess >= 0) & (rng.standard_exponential(len(trials)) >= tilt[trials] * excess)
        violated[trials[accepted]] = True
        waiting = np.where(violated, 0, waiting - drawn)
    return violated
