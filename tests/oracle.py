"""The lasso by brute force in ``fractions``. It shares no code and no method with the package.

The free coordinates are eliminated, sign patterns are tried until one satisfies the
optimality conditions, and the solutions are listed as the vertices and rays of their polyhedron.
"""

import math
from fractions import Fraction
from itertools import chain, combinations, product


def sign(value):
    return int(value > 0) - int(value < 0)


def fractions(values):
    return [Fraction(float(value)) for value in values]


def dot(a, b):
    return sum((x * y for x, y in zip(a, b, strict=True)), Fraction(0))


def subsets(items):
    return (some for size in range(len(items) + 1) for some in combinations(items, size))


def solve(matrix, right):
    """Solve a positive semidefinite system; None if it is singular."""
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for i in range(len(rows)):
        if not rows[i][i]:
            return None
        clear_column(rows, i)
    return [row[-1] for row in rows]


def clear_column(rows, i):
    rows[i] = [value / rows[i][i] for value in rows[i]]
    for other, row in enumerate(rows):
        if other != i and row[i]:
            rows[other] = [a - row[i] * b for a, b in zip(row, rows[i], strict=True)]


class Oracle:
    def __init__(self, X, y, lam, *, hint=None, scale=None, **options):
        """``hint`` only sets the order in which sign patterns are tried."""
        n, p = len(X), len(X[0])
        self.p, self.lam = p, Fraction(lam)
        s = fractions(options.get("sample_weight", [1] * n))
        d = fractions([1] * p if scale is None else scale)
        given = options.get("penalty_weight", [1] * p)
        v = fractions(0 if weight == math.inf else weight for weight in given)
        self.fixed = [j for j in range(p) if not d[j] or given[j] == math.inf]
        held = options.get("positive", False)
        held = [held] * p if isinstance(held, bool) else held
        self.positive = [j for j in range(p) if held[j] and j not in self.fixed]
        columns = [fractions(row[j] for row in X) for j in range(p)]
        columns += [[Fraction(1)] * n] * options.get("intercept", False)
        total = sum(s)
        offset = fractions(options.get("offset", [0] * n))
        target = [a - b for a, b in zip(fractions(y), offset, strict=True)]
        weighted = [[a * b / total for a, b in zip(s, c, strict=True)] for c in columns]
        rows = [[dot(a, b) for b in [*columns, target]] for a in weighted]
        for j in range(p):
            rows[j][j] += Fraction(options.get("ridge", 0)) * d[j] ** 2
        self.weight = {j: v[j] * d[j] for j in range(p) if v[j] * d[j]}
        self.penalised = list(self.weight)
        self.signed = sorted({*self.penalised, *self.positive})
        free = [j for j in range(len(columns)) if j not in self.signed and j not in self.fixed]
        self.solved, self.loose, self._gram = [], [], [list(row) for row in rows]
        for j in free:
            (self.solved if rows[j][j] else self.loose).append(j)
            if rows[j][j]:
                clear_column(rows, j)
        self.rows = rows
        costless = [j for j in self.positive if j not in self.weight]
        empty = self._search(costless, None)
        sizes = (self._size(j, empty) / weight for j, weight in self.weight.items())
        self.lam_max = max([0, *sizes])

        best = self._search(self.signed, hint)
        self.dual = {j: self._left_over(j, best) / (self.lam * w) for j, w in self.weight.items()}
        self.tied = {j: self.dual.get(j, 1) for j in self.signed if self._slack(j, best) == 0}
        corners = (
            self._optimum({j: self.tied[j] for j in some}, self.signed)
            for some in subsets(self.tied)
        )
        self.vertices = [self._complete(w) for w in corners if w is not None]
        rays = (self._ray(*some) for some in subsets(costless) if some)
        self.rays = [self._complete(ray, with_y=0) for ray in rays if ray is not None]
        self.unique = len(self.vertices) == 1 and not self.loose and not self.rays

    def allows(self, coef):
        """Whether a minimiser has these signs: the vertices and rays that fit must cover them."""
        if any(coef[j] for j in self.fixed):
            return False
        wanted = {j: sign(coef[j]) for j in self.signed}
        vertices, rays = (
            [w for w in each if all(sign(w[j]) in (0, wanted[j]) for j in wanted)]
            for each in (self.vertices, self.rays)
        )
        covered = all(any(w[j] for w in vertices + rays) for j in wanted if wanted[j])
        return bool(vertices) and covered

    def independent(self, columns):
        """Whether these columns, with the intercept and the ridge, have an invertible Hessian."""
        columns = [*columns, *range(self.p, len(self._gram))]
        gram = [[self._gram[i][j] for j in columns] for i in columns]
        return solve(gram, [0] * len(columns)) is not None

    def range(self, j):
        if j in self.loose or (j in self.solved and any(self.rows[j][i] for i in self.loose)):
            return -math.inf, math.inf
        values = [w[j] for w in self.vertices] + [sign(r[j]) * math.inf for r in self.rays if r[j]]
        return min(values), max(values)

    def distance(self, coef):
        """The distance to the minimiser if it is unique, and a lower bound otherwise."""
        pairs = zip(fractions(coef), map(self.range, range(self.p)), strict=True)
        return max([0, *(max(a - w, w - b) for w, (a, b) in pairs)])

    def _search(self, columns, hint):
        """Return a minimiser over some of the signed columns."""
        patterns = product((0, 1, -1), repeat=len(columns))
        if hint is not None:
            patterns = chain([[sign(hint[j]) for j in columns]], patterns)
        found = (self._optimum(dict(zip(columns, z, strict=True)), columns) for z in patterns)
        return next(w for w in found if w is not None)

    def _optimum(self, signs, columns):
        used = [j for j in signs if signs[j]]
        if any(signs[j] < 0 for j in used if j in self.positive):
            return None
        values = solve(
            [[self.rows[i][j] for j in used] for i in used],
            [self.rows[j][-1] - self.lam * self.weight.get(j, 0) * signs[j] for j in used],
        )
        if values is None or any(sign(w) != signs[j] for j, w in zip(used, values, strict=True)):
            return None
        coef = dict(zip(used, values, strict=True))
        return coef if all(self._slack(j, coef) >= 0 for j in columns) else None

    def _ray(self, first, *rest):
        """Return the positive combination of these columns that costs nothing, if there is one."""
        gram = [[self.rows[i][j] for j in rest] for i in rest]
        values = solve(gram, [-self.rows[i][first] for i in rest])
        if values is None or any(value <= 0 for value in values):
            return None
        ray = {first: Fraction(1), **dict(zip(rest, values, strict=True))}
        return None if self._left_over(first, ray, with_y=0) else ray

    def _left_over(self, i, coef, with_y=1):
        return with_y * self.rows[i][-1] - sum(self.rows[i][j] * w for j, w in coef.items())

    def _size(self, j, coef):
        left = self._left_over(j, coef)
        return left if j in self.positive else abs(left)

    def _slack(self, j, coef):
        return self.lam * self.weight.get(j, 0) - self._size(j, coef)

    def _complete(self, coef, with_y=1):
        whole = coef | {j: self._left_over(j, coef, with_y) for j in self.solved}
        return [whole.get(j, Fraction(0)) for j in range(self.p)]
