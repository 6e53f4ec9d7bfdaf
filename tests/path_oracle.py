"""Check a whole path in ``fractions``, and draw the problems on which paths go wrong."""

import math
import sys
from fractions import Fraction

import numpy as np
from oracle import Oracle, sign, solve


def piece_signs(path):
    """Row i holds the signs above knot i."""
    signs = np.sign(path.coefs)
    return np.r_[signs[:1], np.sign(signs[:-1] + signs[1:])].astype(int)


class PathOracle:
    """The optimality conditions of any sign pattern, as linear functions of lam."""

    def __init__(self, X, y, scale=None, offset=0.0, **options):
        y = np.asarray(y, dtype=float)
        assert all(Fraction(a - b) == Fraction(a) - Fraction(b) for a, b in np.broadcast(y, offset))
        y = y - offset
        self.data, self.options = (X, y), options | {"scale": scale}
        self.empty = self.at(sys.float_info.max)

    def at(self, lam, hint=None):
        return Oracle(*self.data, lam, hint=hint, **self.options)

    def line(self, signs):
        """Return the stationary point with these signs: its value at 0 and its slope."""
        o = self.empty
        used = [j for j in o.signed if signs[j]]
        gram = [[o.rows[i][j] for j in used] for i in used]
        start = solve(gram, [o.rows[j][-1] for j in used])
        assert start is not None, "the selected columns are dependent"
        slope = solve(gram, [-int(signs[j]) * o.weight.get(j, Fraction(0)) for j in used])
        return dict(zip(used, start, strict=True)), dict(zip(used, slope, strict=True))

    def interval(self, signs, line=None):
        """Return the penalties between which these signs are optimal; empty if low > high."""
        o, (start, slope) = self.empty, line or self.line(signs)
        if any(signs[j] for j in o.fixed) or any(signs[j] < 0 for j in o.positive):
            return math.inf, 0
        lines = [(int(signs[j]) * start[j], int(signs[j]) * slope[j]) for j in start]
        if (0, 0) in lines:
            return math.inf, 0
        for j in set(o.signed) - set(start):
            fixed, moving = o._left_over(j, start), o._left_over(j, slope, with_y=0)
            sides = (1,) if j in o.positive else (1, -1)
            lines += [(-s * fixed, o.weight.get(j, 0) - s * moving) for s in sides]
        if any(a < 0 for a, b in lines if b == 0):
            return math.inf, 0
        low = max([Fraction(0), *(-a / b for a, b in lines if b > 0)])
        return low, min([math.inf, *(-a / b for a, b in lines if b < 0)])


def check_path(X, y, path, lam_min=0.0, *, brute_force=False, **options):
    """Assert all that a proved path claims. Brute force also checks `unique`, and `at` again."""
    certificate = path.certificate
    assert certificate.status == "proved"
    oracle = PathOracle(X, y, certificate.scale, **options)
    knots, errors = ([Fraction(v) for v in each] for each in (path.knots, path.knot_error))
    assert (np.diff(path.knots) < 0).all()
    assert path.knots[-1] == lam_min or (len(knots) == 1 and path.knots[0] < lam_min)
    signed, patterns, upper, unique = oracle.empty.signed, piece_signs(path), math.inf, True
    for i, signs in enumerate(patterns):
        start, slope = line = oracle.line(signs)
        low, high = oracle.interval(signs, line)
        assert low < upper <= high, f"piece {i} does not join the one above"
        if i == len(knots) - 1:
            assert low <= path.proved_down_to < upper
            low = low if i == 0 else Fraction(path.proved_down_to)
        if i < len(knots) - 1 or path.proved_down_to == path.knots[-1]:
            assert abs(low - knots[i]) <= errors[i] * knots[i]
            exact = oracle.empty._complete({j: start[j] + low * slope[j] for j in start})
            assert [sign(exact[j]) for j in signed] == [sign(path.coefs[i, j]) for j in signed]
            compared = signed if oracle.empty.loose else range(len(exact))
            gaps = [abs(exact[j] - Fraction(path.coefs[i, j])) for j in compared]
            assert max(gaps, default=0) <= certificate.coef_error
        for lam in _just_outside_the_errors(path, i):
            assert low <= lam < upper
            assert (np.sign(path.at(lam)) == signs)[signed].all()
            assert not brute_force or oracle.at(lam, signs).allows(path.at(lam))
        if brute_force:
            unique &= oracle.at(low + min(upper - low, low + 1) / 2, signs).unique
        upper = low
    assert not brute_force or certificate.unique == unique


def _just_outside_the_errors(path, piece):
    bottom = max(path.knots[piece] * (1 + path.knot_error[piece]), path.proved_down_to)
    top = path.knots[piece - 1] * (1 - path.knot_error[piece - 1]) if piece else 2 * bottom + 1
    ends = math.nextafter(bottom, math.inf), math.nextafter(top, 0)
    return [lam for lam in ends if bottom < lam < top]


def tied_problem(rng):
    """Return a tiny problem on few values, with random options."""
    n, p = rng.integers(1, 7), rng.integers(1, 6)
    values = ([-1, 1], [0, 0, 1], [-2, -1, 0, 1, 2], [0, 0.1, 0.2, 0.3])[rng.integers(4)]
    X = rng.choice(values, (n, p)).astype(float)
    if p > 1 and rng.random() < 0.4:
        X[:, -1] = X[:, :-1] @ rng.choice([-1, 0, 0, 0.5, 1], p - 1)
    y = X @ rng.integers(-1, 3, p) if rng.random() < 0.4 else rng.integers(-3, 4, n).astype(float)
    every = {
        "intercept": True,
        "standardize": True,
        "penalty_weight": rng.choice([0, 0, 0.5, 1, 1, 2, math.inf], p),
        "sample_weight": np.r_[1, rng.choice([0, 0.3, 1, 2], n - 1)],
        "offset": np.round(y) * rng.choice([0, 1], n),
        "ridge": rng.choice([0.25, 0.1]),
        "positive": rng.random(p) < 0.7,
    }
    options = {name: value for name, value in every.items() if rng.random() < 0.3}
    if "standardize" in options:
        options["intercept"] = True
    return X, y, options


def raw_powers():
    """Return the powers 1 to 20 of points in (0, 10), which floats cannot tell from dependent."""
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 100)
    return x[:, None] ** np.arange(1, 21), np.sin(x) + 0.1 * rng.normal(size=100)


def nearly_dependent_problem(seed):
    """Return near copies, near combinations, centred dummies or a polynomial basis, in turn."""
    rng = np.random.default_rng(seed)
    n = rng.integers(5, 25)
    if seed % 4 < 2:
        X = rng.normal(size=(n, 5))
        copies = np.eye(5)[:, rng.integers(5, size=4)] * rng.choice([-1, 1], 4)
        mix = rng.choice([-0.5, 0, 0.5, 1], (5, 4)) if seed % 4 else copies
        X = np.c_[X, X @ mix + 10.0 ** -rng.integers(6, 17, 4) * rng.normal(size=(n, 4))]
    elif seed % 4 == 2:
        X = np.hstack([np.eye(size)[rng.integers(size, size=n)] for size in (2, 4, 4)])
        X -= X.mean(axis=0)
    else:
        X = rng.uniform(0, rng.choice([1, 10]), (n, 1)) ** np.arange(1, rng.integers(7, 13))
    y = X[:, :3] @ rng.normal(size=3) + rng.choice([0.01, 1]) * rng.normal(size=n)
    return X, y
