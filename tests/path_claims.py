"""Claims about a path, from the walk or written by hand, and the verifier's stages on them."""

import numpy as np

from lasso_witness._model.problem import read_problem
from lasso_witness._proof.exact.budget import Budget
from lasso_witness._proof.path import knots
from lasso_witness._proof.path.claims import PathClaims
from lasso_witness._proof.path.enclosure import KnotEnclosure
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search.homotopy import follow
from lasso_witness._search.homotopy.normalised import Normalised
from lasso_witness._search.homotopy.walk import walk


def true_claims(problem, lam_min=0.0):
    normalised = Normalised(problem.scaled)
    floor = normalised.from_scaled_lam(problem.scaled.units.scale_lam(lam_min)) if lam_min else 0.0
    return follow.as_claims(problem, normalised, walk(normalised, floor), lam_min)


class Case:
    """A problem with claims about its path."""

    def __init__(self, problem, claims):
        self.problem, self.claims, self.verifier = problem, claims, Verifier(problem)

    def check(self):
        return self.verifier.check_path(self.claims, Budget())

    def knots(self):
        """Return what is proved without an exact solve."""
        verifier = self.verifier
        return knots.prove_knots(
            self.claims, verifier.working_set, lambda: verifier.exact, Budget()
        )

    def enclosure(self):
        """Enclose all points. Row 0 lies above the first knot."""
        working_set = self.verifier.working_set
        points = knots._points(self.claims, working_set)[0]
        return KnotEnclosure(working_set, points, knots._eigenvalues(working_set, points.supports))


def by_hand(X, y, *pieces, coefs=None, floor=0.0, **options):
    """Claim pieces such as ``(2, "+0-")``: the signs above the point at which ``n·lam = 2``.

    The patterns cover the first columns. By default the coefficients are stationary.
    """
    problem = read_problem(X, y, **options)
    lams = np.array([end for end, _ in pieces]) / problem.n
    signs = np.array([["-0+".index(z) - 1 for z in pattern] for _, pattern in pieces], np.int8)
    columns, scaled = np.arange(signs.shape[1]), problem.scaled
    if coefs is None:
        A, coefs = scaled.gather(columns), np.zeros(signs.shape)
        gram = A @ A.T + (0 if scaled.ridge is None else np.diag(scaled.ridge[columns]))
        for i, (above, below) in enumerate(zip(signs, [*signs[1:], signs[-1]], strict=True)):
            used = ((above != 0) & (above == below)) | ~problem.penalty.signed[columns]
            pull = scaled.units.scale_lams(lams[i]) * scaled.l1_weight[columns] * above
            coefs[i, used] = np.linalg.pinv(gram[used][:, used]) @ (A @ scaled.y - pull)[used]
    return Case(problem, PathClaims(lams, columns, signs, np.array(coefs, dtype=float), floor))
