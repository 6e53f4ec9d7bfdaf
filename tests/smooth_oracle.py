"""The lasso with a logistic, Poisson or Huber loss, in ``decimal`` and ``fractions`` alone.

An active-set Newton method finds one minimiser, and the rest are listed as the vertices and rays of
their polyhedron. Huber's loss is the squared one with one more column for each row, so it is exact
throughout. The others are solved to 130 digits. Where those are too few, or a tie has no linear
explanation, the oracle raises `CannotTellError`.
"""

import math
from contextlib import suppress
from decimal import Context, Decimal, Overflow, localcontext
from fractions import Fraction
from itertools import combinations

from oracle import Oracle, fractions, sign

DIGITS = Context(prec=130, Emin=-(10**9), Emax=10**9)
# A pivot may cancel this much, which leaves 75 digits. A number that cancels more than TINY might
# be zero.
LEAST_PIVOT, TINY = Decimal("1e-55"), Decimal("1e-60")
CONVERGED = Decimal("1e-52")
MOST_STEPS = 400


class CannotTellError(Exception):
    """The oracle's precision or its exact arguments do not reach."""


class NoMinimiserError(Exception):
    """The objective falls for ever along some direction."""


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True) if x)


def solve(rows, least=0):
    """Solve a square system whose last column is the right side; None if it is singular."""
    diagonal = [abs(row[i]) for i, row in enumerate(rows)]
    for i in range(len(rows)):
        chosen = i if least else next((k for k in range(i, len(rows)) if rows[k][i]), i)
        rows[i], rows[chosen] = rows[chosen], rows[i]
        if abs(rows[i][i]) <= least * diagonal[i]:
            return None
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for k, row in enumerate(rows):
            if k != i and row[i]:
                rows[k] = [a - row[i] * b for a, b in zip(row, rows[i], strict=True)]
    return [row[-1] for row in rows]


def null_vectors(columns):
    """Map each column that depends on earlier ones to a combination of them all that is zero."""
    reduced, nulls = [], {}
    for j, column in columns.items():
        left, recipe = column, {j: Fraction(1)}
        for place, other, its_recipe in reduced:
            if left[place]:
                share = left[place] / other[place]
                left = [a - share * b if b else a for a, b in zip(left, other, strict=True)]
                for i, amount in its_recipe.items():
                    recipe[i] = recipe.get(i, 0) - share * amount
        if any(left):
            reduced.append((next(i for i, a in enumerate(left) if a), left, recipe))
        else:
            nulls[j] = {i: amount for i, amount in recipe.items() if amount}
    return nulls


def polyhedron(columns, signs, point):
    """Return the vertices, rays and lines of the points with these signs and this one's fit."""
    nulls = null_vectors({j: columns[j] for j in sorted(signs, key=lambda j: abs(signs[j]))})
    lines = [null for j, null in nulls.items() if not signs[j]]
    moves = [null for j, null in nulls.items() if signs[j]]
    walls = {j: [move.get(j, 0) for move in moves] for j in signs if signs[j]}
    walls = {j: [Fraction(rate) for rate in rates] for j, rates in walls.items() if any(rates)}

    def reach(start, equations):
        if (amounts := solve(equations)) is None:
            return None
        end = {j: start.get(j, 0) + dot(amounts, [move.get(j, 0) for move in moves]) for j in signs}
        return end if all(signs[j] * end[j] >= 0 for j in walls) else None

    vertices = [
        reach(point, [[*walls[j], -point.get(j, 0)] for j in some])
        for some in combinations(walls, len(moves))
    ]
    length = [Fraction(sum(signs[j] * rate for j, rate in move.items())) for move in moves]
    rays = [
        reach({}, [*([*walls[j], 0] for j in some), [*length, 1]])
        for some in (combinations(walls, len(moves) - 1) if moves else [])
    ]
    return [v for v in vertices if v is not None], [r for r in rays if r is not None], lines


def to_decimal(value):
    return Decimal(value.numerator) / value.denominator


class SmoothProblem:
    """Column p is the intercept's. For Huber's loss, the later ones are the rows' own."""

    def __init__(self, X, y, *, loss, scale=None, **options):
        n, p = len(X), len(X[0])
        self.p, self.kind = p, type(loss).__name__
        self.exact = self.kind == "Huber"
        s = fractions(options.get("sample_weight", [1] * n))
        rows = [i for i in range(n) if s[i]]
        self.s = [s[i] / sum(s) for i in rows]
        self.y = fractions(y[i] == max(y) if self.kind == "Logistic" else y[i] for i in rows)
        self.offset = fractions(options.get("offset", [0] * n)[i] for i in rows)
        self.has_offset = "offset" in options
        d = fractions([1] * p if scale is None else scale)
        given, held = options.get("penalty_weight", [1] * p), options.get("positive", False)
        self.fixed = [j for j in range(p) if not d[j] or given[j] == math.inf]
        usable = [j for j in range(p) if j not in self.fixed]
        self.positive = [j for j in usable if (held if isinstance(held, bool) else held[j])]
        self.weight = {j: Fraction(float(given[j])) * d[j] for j in usable if given[j]}
        self.signed = sorted({*self.weight, *self.positive})
        ridge = Fraction(options.get("ridge", 0))
        self.ridge = {j: ridge * d[j] ** 2 for j in usable if ridge}

        self.columns = {p: [Fraction(1)] * len(rows)} if options.get("intercept") else {}
        self.columns |= {j: fractions(X[i][j] for i in rows) for j in usable}
        self.free = [j for j in self.columns if j not in self.signed]
        self.own = {}
        if self.exact:
            self.own = {p + 1 + i: share * Fraction(loss.delta) for i, share in enumerate(self.s)}
            self.columns |= {j: [Fraction(i == j) for i in self.own] for j in self.own}
        # A ridge gives each column a row to itself.
        self.padded = {
            j: [*a, *(Fraction(i == j) for i in self.ridge)] for j, a in self.columns.items()
        }
        self.number = Fraction if self.exact else to_decimal
        with localcontext(DIGITS):
            self._a = {j: [*map(self.number, a)] for j, a in self.columns.items()}
            self._s, self._y, self._o = (
                [*map(self.number, v)] for v in (self.s, self.y, self.offset)
            )
        self._nulls = {}
        if not self.exact and self._falls_for_ever():
            raise NoMinimiserError

    def lam_max(self, hint):
        """Return numbers below and above lam_max; they are equal where it is known exactly."""
        low = high = Fraction(0)
        with localcontext(DIGITS):
            point, signs = self.minimise(None, hint)
            products = self.products(point, signs, None)
        for j, weight in self.weight.items():
            size, doubt = self.size(j, products[j][0]), products[j][1]
            low, high = max(low, (size - doubt) / weight), max(high, (size + doubt) / weight)
        return low, high

    def knot(self, known, j):
        """Return the penalty at which coefficient j is zero, if the others keep their signs."""
        # Dropping a column that lies far from the origin can throw the predictions out of range.
        with localcontext(DIGITS), suppress(Overflow):
            rest = {i: z for i, z in known.signs.items() if i != j}
            point, lam = {i: known.point[i] for i in rest}, self.number(known.lam)
            for _ in range(12):
                equations = self.equations(point, rest | {j: known.signs[j]}, Fraction(lam))
                for i, row in zip([*rest, j], equations, strict=True):
                    row[-2] = self.number(Fraction(self.weight.get(i, 0) * known.signs[i]))
                if (step := solve(equations)) is None:
                    return None
                change, lam = dict(zip(rest, step, strict=False)), lam + step[-1]
                if not self.exact and self._largest_move(change) > 10:
                    return None
                point = {i: w + change[i] for i, w in point.items()}
                if self.exact or abs(step[-1]) < abs(lam) / 10**30:
                    return Fraction(lam) if lam > 0 else None
        return None

    def threshold(self, j, lam):
        """``lam=None`` stands for an infinite penalty, and serves only columns that pay none."""
        return self.own.get(j) or (lam or 0) * self.weight.get(j, Fraction(0))

    def size(self, j, product):
        return product if j in self.positive else abs(product)

    def minimise(self, lam, hint):
        """Return a minimiser with independent columns, and its signs. The hint is only a start."""
        allowed = [j for j in self.columns if lam or j not in self.weight]
        point = dict.fromkeys(self.free, self.number(Fraction(0)))
        for j, value in hint.items():
            if j in allowed and value and not (j in self.positive and value < 0):
                point[j] = self.number(Fraction(value))
        if self.exact:
            point |= self._overshoots(point)
        signs = {j: 0 if j in self.free else sign(w) for j, w in point.items()}
        for _ in range(MOST_STEPS):
            if self._step(point, signs, lam):
                continue
            products = self.products(point, signs, lam)
            for j in allowed:
                product, doubt = products[j]
                if j not in signs and self.size(j, product) - doubt > self.threshold(j, lam):
                    point[j], signs[j] = self.number(Fraction(0)), sign(product)
                    break
            else:
                return point, signs
        raise CannotTellError("no convergence")

    def products(self, point, signs, lam):
        """Return each column's product with the residual at a stationary point, and its doubt."""
        if self.exact or self.has_offset or signs.keys() - {self.p}:
            residuals, curvatures = self.slopes(point)
        else:  # one mean serves every row
            usual = Fraction(1, 2) if self.kind == "Logistic" else 1
            mean = dot(self.s, self.y) if signs else usual
            residuals = [s * (y - mean) for s, y in zip(self.s, self.y, strict=True)]
            return {j: (dot(a, residuals), 0) for j, a in self.columns.items()}
        products = {}
        for j, a in self._a.items():
            product, doubt = Fraction(dot(a, residuals)), 0
            if not self.exact and j not in signs:
                sizes = [abs(r) + h for r, h in zip(residuals, curvatures, strict=True)]
                doubt = Fraction(TINY * dot(map(abs, a), sizes))
                in_doubt = abs(self.size(j, product) - self.threshold(j, lam)) <= doubt
                if (in_doubt or not lam) and (null := self._null((*signs, j))):
                    pulls = (null.get(i, 0) * z * self.threshold(i, lam) for i, z in signs.items())
                    product, doubt = -sum(pulls, Fraction(0)), 0
            products[j] = product, doubt
        return products

    def negligible(self, j):
        """Return the size below which a computed coefficient might be zero."""
        return 0 if self.exact else Fraction(TINY) / (max(map(abs, self.columns[j])) or 1)

    def _step(self, point, signs, lam):
        """Take one step towards the restricted minimum; say whether more are needed."""
        order = sorted(signs, key=lambda j: abs(signs[j]))
        if null := self._null(tuple(order)):
            cost = sum(rate * signs[j] * self.threshold(j, lam) for j, rate in null.items())
            blocked = any(signs[j] * rate < 0 for j, rate in null.items())
            way = -1 if cost > 0 or not blocked else 1
            change, reach, done = (
                {j: self.number(way * rate) for j, rate in null.items()},
                [],
                False,
            )
            stops = [j for j in change if signs[j] * change[j] < 0] or [max(null, key=order.index)]
        else:
            if (
                step := solve(self.equations(point, signs, lam), 0 if self.exact else LEAST_PIVOT)
            ) is None:
                raise CannotTellError("ill conditioned")
            change = dict(zip(signs, step, strict=True))
            move = 0 if self.exact else self._largest_move(change)
            # As |f'''| ≤ f'', this share of Newton's step lowers the objective.
            reach, done = [(1 if 2 * move < 1 else (1 + move).ln() / move, -1)], move < CONVERGED
            stops = [j for j in change if signs[j] * change[j] < 0]
        length, stopped = min(reach + [(-point[j] / change[j], j) for j in stops])
        for j, rate in change.items():
            point[j] += length * rate
        gone = {j for j, z in signs.items() if z and z * point[j] <= 0}
        if done:
            gone |= {j for j, z in signs.items() if z and abs(point[j]) <= self.negligible(j)}
        for j in (gone | {stopped}) - {-1}:
            del point[j], signs[j]
        return bool(gone) or stopped >= 0 or not done

    def equations(self, point, signs, lam):
        """Return the Hessian on some columns, beside minus the gradient."""
        residuals, curvatures = self.slopes(point)
        rows = []
        for place, (j, z) in enumerate(signs.items()):
            curved = [a * h for a, h in zip(self._a[j], curvatures, strict=True)]
            row = [dot(self._a[i], curved) + self.number(Fraction(0)) for i in signs]
            ridge = self.number(self.ridge.get(j, Fraction(0)))
            row[place] += ridge
            pull = self.number(z * self.threshold(j, lam)) + ridge * point.get(j, 0)
            rows.append([*row, dot(self._a[j], residuals) - pull])
        return rows

    def _fit(self, point):
        return [dot((self._a[j][i] for j in point), point.values()) for i in range(len(self.s))]

    def _largest_move(self, change):
        return max(map(abs, self._fit(change)))

    def slopes(self, point):
        """Return the rows' residuals and curvatures, each times its weight."""
        residuals, curvatures = [], []
        for fit, offset, y, s in zip(self._fit(point), self._o, self._y, self._s, strict=True):
            if self.exact:
                residual, curvature = y - fit - offset, 1
            elif self.kind == "Poisson":
                curvature = (fit + offset).exp()
                residual = y - curvature
            else:
                odds = (fit + offset).exp()
                residual, curvature = (1 if y else -odds) / (1 + odds), odds / (1 + odds) ** 2
            residuals.append(s * residual)
            curvatures.append(s * curvature)
        return residuals, curvatures

    def _overshoots(self, point):
        residuals = self.slopes(point)[0]
        return {
            j: (r - sign(r) * limit) / s
            for (j, limit), r, s in zip(self.own.items(), residuals, self.s, strict=True)
            if abs(r) > limit
        }

    def _null(self, order):
        if order not in self._nulls:
            nulls = null_vectors({j: self.padded[j] for j in order})
            self._nulls[order] = next(iter(nulls.values()), None)
        return self._nulls[order]

    def _falls_for_ever(self):
        """Look for a direction of no cost that harms no row's fit and improves one without end."""
        costless = [j for j in self.columns if j not in self.weight and j not in self.ridge]
        columns = {j: self.columns[j] for j in costless}
        signs = {j: int(j in self.positive) for j in costless}
        for i, y in enumerate(self.y):
            if self.kind == "Logistic" or not y:
                columns[-1 - i] = [Fraction(k == i) for k in range(len(self.y))]
                signs[-1 - i] = -1 if y else 1
        rays = polyhedron(columns, signs, {})[1]
        return any(rate and j < 0 for ray in rays for j, rate in ray.items())


class SmoothOracle(Oracle):
    """All the minimisers at one penalty. Each coefficient is off by less than ``doubt[j]``."""

    def __init__(self, problem, lam, hint):
        self.problem, self.lam, self.p = problem, Fraction(lam), problem.p
        self.fixed, self.signed, self.positive = problem.fixed, problem.signed, problem.positive
        with localcontext(DIGITS):
            self.point, self.signs = problem.minimise(self.lam, hint)
            products = problem.products(self.point, self.signs, self.lam)
        usable, self.dual = dict(self.signs), {}
        for j, (product, doubt) in products.items():
            threshold = problem.threshold(j, self.lam)
            slack = threshold - problem.size(j, product)
            if j in problem.weight:
                # Towards zero, so that a bound on the margin is not failed by the oracle's error.
                shrunk = sign(product) * max(abs(product) - doubt, 0)
                self.dual[j] = self.signs.get(j) or shrunk / threshold
            if j not in self.signs and abs(slack) <= doubt:
                if doubt:
                    raise CannotTellError("a tie with no linear explanation")
                usable[j] = 0 if j in problem.free else 1 if j in self.positive else sign(product)
        self.tied = {j: z for j, z in usable.items() if j in self.signed}

        # Jitter, so that two computed numbers cannot cancel and pass for an exact zero.
        jitter = 0 if problem.exact else Fraction(1, 10**90)
        point = {j: Fraction(w) * (1 + jitter * 3**j) for j, w in self.point.items()}
        self.doubt = [problem.negligible(j) if j in problem.columns else 0 for j in range(self.p)]
        vertices, rays, lines = polyhedron(problem.padded, usable, point)
        self.unique = not (rays or lines) and all(vertex == vertices[0] for vertex in vertices)
        self.vertices, self.rays, self.lines = (
            [[each.get(j, 0) for j in range(self.p)] for each in kind]
            for kind in (vertices, rays, lines)
        )
        if any(0 < abs(w[j]) <= self.doubt[j] for w in self.vertices for j in self.signed):
            raise CannotTellError("a corner that may be zero")

    def range(self, j):
        if any(line[j] for line in self.lines):
            return -math.inf, math.inf
        values = [w[j] for w in self.vertices] + [sign(r[j]) * math.inf for r in self.rays if r[j]]
        return min(values), max(values)

    def is_nearly_flat(self):
        """Say whether the curvature on the support, in some direction, is lost in a float."""
        with localcontext(DIGITS):
            order = dict(sorted(self.signs.items(), key=lambda pair: pair[0] != self.p))
            rows = self.problem.equations(self.point, order, self.lam)
            if self.p in order:  # centre the columns
                rows = [
                    [a - r[0] * b / rows[0][0] for a, b in zip(r, rows[0], strict=True)][1:]
                    for r in rows[1:]
                ]
            if solve(rows, self.problem.number(Fraction(1, 10**10))) is None:
                return True
            curvatures = self.problem.slopes(self.point)[1]
            return min(curvatures) * 10**10 < max(curvatures)

    def signs_of_range(self, j):
        ends = self.range(j)
        computed_zero = j in self.point and not self.problem.exact and j not in self.signed
        if any(abs(end) <= self.doubt[j] and (end or computed_zero) for end in ends):
            raise CannotTellError("a free coefficient that may be zero")
        return sign(ends[0]), sign(ends[1])

    def distance(self, coef):
        """A lower bound on the distance to a minimiser, which is sharp if there is only one."""
        triples = zip(fractions(coef), map(self.range, range(self.p)), self.doubt, strict=True)
        return max([0, *(max(a - w, w - b) - doubt for w, (a, b), doubt in triples)])
