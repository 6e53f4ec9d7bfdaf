"""A problem in the scaled units of the page "The proof", worked out afresh in ``fractions``.

Only the free choices are taken from the package: its powers of two, its shifts and its scales.
"""

import math
from fractions import Fraction

import numpy as np
from oracle import dot, fractions, solve
from scipy import sparse

from lasso_witness._model.problem import read_problem
from lasso_witness._proof.claims import Claims, vet

TWO = Fraction(2)
UNIT_ROUNDOFF = TWO**-53
GAMMA = 1 + TWO**-20
# What evaluating a bound in floating point may take from it: far less than one factor of GAMMA.
OWN_ROUNDING = 1 - TWO**-45
STORES = [np.ascontiguousarray, np.asfortranarray, sparse.csc_array]


def gamma(operations):
    return (operations + 16) * 2 * UNIT_ROUNDOFF * GAMMA


def root(square):
    """Return a square root, to a hundred bits or more."""
    top, bottom = Fraction(square).as_integer_ratio()
    return Fraction(math.isqrt(top * bottom << 200), bottom << 100)


def as_fraction(value):
    """Convert one of FLINT's fractions."""
    return Fraction(int(value.p), int(value.q))


def covers(computed, expression, grown=1):
    """Say whether a bound is at least its expression, multiplied so many times by GAMMA."""
    return Fraction(computed) >= expression * GAMMA**grown * OWN_ROUNDING


class ExactView:
    """The columns ``A``, response ``y``, row weights ``s``, and penalties ``t`` and ``q``."""

    def __init__(self, X, y, store=np.asarray, **options):
        self.problem = read_problem(store(X), y, **options)
        self.scaled = scaled = self.problem.scaled
        units, (n, p), ones = scaled.units, X.shape, options.get("intercept", False)
        exponents = [0] * (p + 1) if units.columns is None else units.columns.tolist()
        self.sizes = [TWO**exponent for exponent in exponents]
        self.y_size, self.lam_size = TWO**units.y, TWO**units.lam
        self.shift = fractions(scaled.shift if ones else np.zeros(p))
        self.A = [[x / self.sizes[j] - self.shift[j] for x in fractions(X[:, j])] for j in range(p)]
        self.A += [[Fraction(1)] * n] * ones
        pairs = zip(fractions(y), fractions(options.get("offset", np.zeros(n))), strict=True)
        self.y = [(a - b) / self.y_size - Fraction(scaled.y_shift) for a, b in pairs]
        weights = fractions(options.get("sample_weight", np.ones(n)))
        self.s = [weight / TWO**units.row_weight for weight in weights]

        scale = self.problem.penalty.scale
        d = fractions(np.ones(p) if scale is None else scale)
        d = [d[j] / self.sizes[j] for j in range(p)]
        v, total = fractions(options.get("penalty_weight", np.ones(p))), sum(self.s)
        self.t = [total * v[j] * d[j] * self.lam_size / self.y_size for j in range(p)] + [0] * ones
        self.q = [total * Fraction(options.get("ridge", 0)) * each**2 for each in d] + [0] * ones
        self.N = fractions(scaled.norm)

    def inner(self, a, b):
        return dot([weight * x for weight, x in zip(self.s, a, strict=True)], b)

    def norm(self, vector):
        return root(self.inner(vector, vector))

    def hessian(self, used):
        return [
            [self.inner(self.A[i], self.A[j]) + (self.q[j] if i == j else 0) for j in used]
            for i in used
        ]

    def solve(self, lam, signs):
        """Return the restricted solution for a scaled penalty and a sign for each column."""
        right = [self.inner(self.A[j], self.y) - lam * self.t[j] * z for j, z in signs.items()]
        return dict(zip(signs, solve(self.hessian(signs), right), strict=True))

    def residual(self, coefs):
        fitted = [sum(self.A[j][i] * w for j, w in coefs.items()) for i in range(len(self.y))]
        return [a - b for a, b in zip(self.y, fitted, strict=True)]

    def dual(self, j, residual, lam):
        return self.inner(self.A[j], residual) / (lam * self.t[j])

    def size(self, j, dual):
        return dual if self.problem.penalty.is_positive(j) else abs(dual)

    def in_scaled_units(self, values):
        """Convert exact coefficients in the user's units."""
        coefs = {j: as_fraction(w) * self.sizes[j] / self.y_size for j, w in values.items()}
        if (p := self.problem.p) in coefs:
            coefs[p] += sum(self.shift[j] * coefs[j] for j in coefs if j < p)
            coefs[p] -= Fraction(self.scaled.y_shift)
        return coefs

    def claim(self, working_set, lam, signs, coefs):
        """Vet the claim of these signs and rough coefficients, at a scaled penalty."""
        rough, wanted = ([[float(each[j]) for j in signs]] for each in (coefs, signs))
        lams, columns = np.array([float(lam * self.lam_size)]), np.array(list(signs), dtype=np.intp)
        return vet(Claims.of(lams, columns, np.array(rough), signs=np.array(wanted)), working_set)


def awkward(seed):
    """Return a generator, an ill-conditioned problem with random options, a penalty and signs.

    Column 2 may be unpenalised, and columns 3, 5 and 6 are left out of the support.
    """
    rng = np.random.default_rng(seed)
    n, p = 14, 7
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < 0.8)
    X[:, 1] = X[:, 0] + 10.0 ** -rng.integers(0, 8) * X[:, 1]
    intercept = bool(rng.integers(2))
    X = (X + intercept * rng.choice([0, 3, 100, 1e9], p)) * 10.0 ** rng.integers(-6, 7, p)
    y = rng.normal(size=n) + intercept * rng.choice([50, 1e9])
    across, down = rng.choice([1, 1, 2.0**-150, 2.0**150], 2)
    options = {"intercept": intercept, "standardize": bool(rng.random() < 0.3)}
    if rng.integers(2):
        options["sample_weight"] = rng.random(n) * 10.0 ** rng.integers(-9, 9)
    if rng.random() < 0.4:
        options["ridge"] = 1e-9 if options["standardize"] else 1e-9 * across**2
    if rng.random() < 0.4:
        options["offset"] = rng.normal(size=n) * down
    if rng.random() < 0.4:
        options["positive"] = rng.random(p) < 0.5
    if rng.random() < 0.4:
        options["penalty_weight"] = np.exp(rng.normal(size=p)) * (np.arange(p) != 2)
    view = ExactView(X * across, y * down, STORES[seed % 3], **options)
    penalty = view.problem.penalty
    signs = {}
    for j in [*penalty.unpenalised.tolist(), 0, 1, 2, 4]:
        sign = 1 if penalty.is_positive(j) else int(rng.choice([-1, 1]))
        signs[j] = sign if penalty.signed[j] else 0
    top = min(abs(view.dual(j, view.y, 1)) for j in (0, 1, 4))
    return rng, view, Fraction(float(top) * 10.0 ** rng.integers(-9, 0)), signs
