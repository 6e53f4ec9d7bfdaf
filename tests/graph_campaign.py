"""Random small graphical lassos, built to tie, checked against the oracle in ball arithmetic.

The tests run a slice. For a long run: ``nox -s graph_campaign -- FIRST_SEED LAST_SEED``.
"""

import math
import sys
import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from graph_oracle import CannotTellError, GraphOracle
from scipy import sparse
from smooth_campaign import main

import lasso_witness as lw
from lasso_witness._model import covariance
from lasso_witness._model.arithmetic import standard_arithmetic
from lasso_witness._proof.exact import budget
from lasso_witness._proof.graph.claims import GraphClaim
from lasso_witness._proof.verifier import GraphVerifier
from lasso_witness._search.graph import solver

# Coprime periods, so that every variant meets every route.
VARIANTS = "as drawn", "knot", "rescaled", "blurred", "nudged"
GARBLED_EVERY, AFRESH_EVERY = 3, 7
KNOT_STEPS = 8
# A garbled search may never settle, and this much work allows it a few dozen claims.
SMALL_WORK_LIMIT = 2 * 10**6


def draw_data(rng, p):
    values = [(-1, 1), (0, 1), (-1, 0, 1), (-2, -1, 0, 1, 2), (-3, 0, 0, 1, 4)][rng.integers(5)]
    n = rng.choice([2, 3, 4, 4, 6, 8, 8])
    X = rng.choice(values, (n, p)).astype(float)
    for j in range(p):
        a, b = X[:, rng.integers(j + 1)], X[:, rng.integers(j + 1)]
        if rng.random() < 0.25:
            X[:, j] = [a, -a, 1 - a, a + b, a - b, 2 * a][rng.integers(6)]
        X[0, j] += np.ptp(X[:, j]) == 0
    return X


def draw_matrix(rng, p, lam):
    """Return an equicorrelation, a small table, or a tree whose other pairs are tied."""
    kind = rng.choice(["equal", "table", "chain", "star", "tree"])
    if kind == "equal":
        rho = rng.choice([-1 / (p - 1), -0.125, 0.25, 0.3, 0.5, 1])
        return np.where(np.eye(p), 1, rho)
    if kind == "table":
        upper = np.triu(rng.integers(-3, 4, (p, p)), 1) / 8
        return upper + upper.T + np.eye(p) * rng.choice([1.5, 2])
    W, edges = np.eye(p), np.zeros((p, p))
    for j in range(1, p):
        parent = {"chain": j - 1, "star": 0, "tree": rng.integers(j)}[kind]
        W[j, :j] = W[:j, j] = rng.choice([-0.5, 0.25, 0.5]) * W[parent, :j]
        edges[parent, j] = np.sign(W[parent, j])
    duals = np.triu(np.where(edges, edges, rng.choice([-1, 0, 0.5, 1], (p, p))), 1)
    return W + lam * (duals + duals.T)


def draw(rng):
    p = rng.choice([2, 3, 3, 4, 4, 5, 5, 6])
    options = {"covariance": rng.random() < 0.4, "standardize": rng.random() < 0.35}
    if options["covariance"]:
        lam = rng.choice([1 / 64, 1 / 32, 1 / 16, 0.05])
        X = draw_matrix(rng, p, lam)
        C, lam = X, lam * rng.choice([1, 1, 1, 4])
    else:
        X = draw_data(rng, p)
        C, lam = np.cov(X.T, bias=True), rng.integers(1, 5) / rng.choice([8, 16, len(X) ** 2])
    if options["standardize"]:
        C = C / np.sqrt(np.outer(C.diagonal(), C.diagonal()))
    if rng.random() < 0.25:
        size = abs(rng.choice(C[np.triu_indices(p, 1)]))
        lam = size if size > 1e-9 else lam
    if rng.random() < 0.15:
        lam = math.nextafter(lam, rng.choice([0, math.inf]))
    return X, float(lam), options


def rescale(rng, X, lam, options):
    """Permute and flip the variables, and change their units by powers of two."""
    p, reach = X.shape[1], rng.choice([3, 60, 495])
    exponents = rng.integers(-reach, reach + 1, p if options["standardize"] else 1)
    units, order = rng.choice([-1, 1], p) * 2.0**exponents, rng.permutation(p)
    X = X[:, order] * units
    if options["covariance"]:
        X = X[order] * units[:, None]
    return X, lam if options["standardize"] else lam * float(units[0]) ** 2, options


def blur(rng, X, lam, options):
    """Turn ties into near ones, with unequal units, large means and small penalties."""
    p = X.shape[1]
    units = rng.choice([1, 1, 0.1, 1 / 3, 100, 1e-140], p)
    X = X + rng.choice([0, 1e-16, 1e-14, 1e-11, 1e-8]) * rng.normal(size=X.shape)
    if options["covariance"]:
        X = X * units[:, None]  # the noise has left it neither symmetric nor semidefinite
    else:
        X = X + rng.choice([0, 0, 1e3, 1e9, 2.0**51], p)
    return X * units, lam * float(rng.choice([1, 1, 1, 1e-3, 1e-6, 1e-9, 1e-12])), options


def nudge(rng, X, lam, options):
    """Move one entry to the next float. From zero, that is the smallest float of all."""
    X, place = X.copy(), tuple(rng.integers(X.shape))
    X[place] = math.nextafter(X[place], rng.choice([-math.inf, math.inf]))
    return X, lam, options


def penalties_at_a_knot(X, lam, options):
    for _ in range(KNOT_STEPS):
        hint = lw.graphical_lasso(X, lam, **options).precision
        last, lam = lam, GraphOracle(X, lam, hint, sharpen=False, **options).nearest_knot()
        if abs(lam - last) < 1e-9 * lam:
            break
    return math.nextafter(lam, 0), lam, math.nextafter(lam, math.inf)


def garble(rng, claim):
    precision, inverse = claim.precision.copy(), claim.covariance.copy()
    i, j = rng.integers(len(precision), size=2)
    noise = 10.0 ** -rng.integers(1, 16) * rng.normal(size=precision.shape)
    match rng.integers(8):
        case 0:
            precision *= 1 + noise + noise.T
        case 1:
            inverse += noise + noise.T
        case 2:
            precision[i, j] = precision[j, i] = rng.choice([0, -precision[i, j], 1e-17, -1e-300])
        case 3:
            precision[i, j] = rng.choice([0, 1e-17, 1e300, np.inf, np.nan])
        case 4:
            precision = np.linalg.pinv(np.nan_to_num(inverse))
            precision = (precision + precision.T) / 2
        case 5:
            precision, inverse = -precision, -inverse
    return GraphClaim(precision, inverse)


def garble_precise(rng, claim):
    signs, precision, inverse = claim.signs.copy(), claim.precision.copy(), claim.covariance.copy()
    (i, j), lost = rng.integers(len(signs), size=2), 0
    match rng.integers(8):
        case 0:
            signs[i, j] = rng.integers(-2, 3)
        case 1:
            precision[i, j] += 1 << int(rng.integers(claim.bits))
        case 2:
            inverse[i, j] -= 1 << int(rng.integers(claim.bits))
        case 3:
            lost = claim.bits - int(rng.integers(44, 64))
    damaged = {"signs": signs, "precision": precision >> lost, "covariance": inverse >> lost}
    return replace(claim, bits=claim.bits - lost, look_for_ties=rng.random() < 0.7, **damaged)


@contextmanager
def garbled_search(rng):
    """Answer for other penalties or edges, damage the claims, and reuse their memory."""
    ascend, check, precisely = solver.ascend, GraphVerifier.check, GraphVerifier.check_precisely

    def misled(problem, lam, members, report):
        allowed = np.triu(rng.random((len(members),) * 2) < rng.choice([1, 1, 0.7]))
        lam *= rng.choice([1, 1, 1, 0.5, 1 + 1e-9, 1 - 1e-14, 2])
        return ascend(problem, lam, members, report, allowed | allowed.T)

    def check_garbled(self, component, claim):
        damaged = garble(rng, claim)
        proved = check(self, component, GraphClaim(damaged.precision[:], damaged.covariance[:]))
        damaged.precision[:] = 1.0
        return proved

    def check_garbled_precisely(self, component, claim):
        if precisely(self, component, garble_precise(rng, claim)) is None:
            return None
        return precisely(self, component, claim)

    with ExitStack() as stack:
        stack.enter_context(patch.object(solver, "ascend", misled))
        stack.enter_context(patch.object(budget, "WORK_LIMIT", SMALL_WORK_LIMIT))
        replaced = {"check": check_garbled, "check_precisely": check_garbled_precisely}
        stack.enter_context(patch.multiple(GraphVerifier, **replaced))
        yield


def claims(rng, precision):
    """Yield a rough copy of a precision matrix, and one with a wrong entry in one triangle."""
    precision = np.nan_to_num(precision)
    yield precision * (1 + 10.0 ** -rng.integers(1, 17) * rng.random(precision.shape))
    changed, (i, j) = precision.copy(), rng.permutation(len(precision))[:2]
    changed[i, j] = rng.choice([-changed[i, j], 0] if changed[i, j] else [5e-324, -1e-17])
    yield changed


def check_certificate(certificate, oracle, precision):
    """Check one verdict, and say what it was and whether the oracle could confirm it."""
    if certificate.status != "proved":
        assert (certificate.unique, certificate.coef_error) == (None, math.inf)
    if certificate.status == "undecided":
        return "undecided at a tie" if oracle.open or oracle.tied else "undecided, with no tie"
    signs = np.sign(precision)
    wrong = any(not signs[i, j] == signs[j, i] == sign for (i, j), sign in oracle.signs.items())
    if certificate.status == "refuted":
        assert wrong or oracle.open
        return "refuted" if wrong else "refuted, but the oracle cannot tell"
    assert not wrong
    assert certificate.unique
    assert not oracle.is_further_than(certificate.coef_error, precision)
    assert 0 <= certificate.margin <= 1
    assert not oracle.has_less_room_than(certificate.margin)
    if oracle.open:
        return "proved, but the oracle cannot tell"
    return "proved at a tie" if oracle.tied else "proved"


@standard_arithmetic
def ask(X, lam, options, *, afresh):
    """Return a fit, and a function that judges other matrices. One verifier for both is quicker."""
    if afresh:
        graph = lw.graphical_lasso(X, lam, **options)
        assert np.array_equal(
            graph.adjacency, (graph.precision != 0) & ~np.eye(graph.p, dtype=bool)
        )
        return graph, lambda claimed: lw.certify_graph(X, lam, claimed, **options)
    verifier = solver.solve(covariance.read_graph_problem(X, **options), lam)
    return verifier.solution(), standard_arithmetic(verifier.certify)


def check(rng, X, lam, options, *, garbled=False, afresh=False):
    """Check every verdict on one problem, and return what they were."""
    stored = [np.asarray, np.asfortranarray, np.asarray, sparse.csc_array][rng.integers(4)](X)
    # Small data reach the sums for sparse and for tall data only with these settings.
    sums = patch.multiple(covariance, _DENSE_SHARE=2, _BLOCK_ROWS=int(rng.choice([3, 1024])))
    with sums, garbled_search(rng) if garbled else nullcontext():
        try:
            fit, certify = ask(stored, lam, options, afresh=afresh and not garbled)
        except ValueError as error:
            if "too small for this covariance" not in str(error):
                raise
            return [("fit", "refused, as lam is too small")]
    try:
        oracle = GraphOracle(X, lam, None if garbled else fit.precision, **options)
    except CannotTellError:
        return [("fit", f"{fit.certificate.status}, but the oracle finds no minimiser")]
    found = [("fit", check_certificate(fit.certificate, oracle, fit.precision))]
    for claimed in claims(rng, fit.precision):
        with sums:  # other sums round the covariance differently, and may refuse a tiny lam
            certificate = certify(claimed)
        found.append(("claim", check_certificate(certificate, oracle, claimed)))
    return found


def run(seed):
    """Check one variant of one problem, and count the verdicts by search, question and outcome."""
    rng, variant = np.random.default_rng(seed), VARIANTS[seed % len(VARIANTS)]
    X, lam, options = draw(rng)
    if change := {"rescaled": rescale, "blurred": blur, "nudged": nudge}.get(variant):
        X, lam, options = change(rng, X, lam, options)
    route = {"garbled": seed % GARBLED_EVERY == 0, "afresh": seed % AFRESH_EVERY == 0}
    with warnings.catch_warnings(action="ignore", category=lw.UndecidedWarning):
        lams = [lam]
        if variant == "knot":
            with suppress(CannotTellError):
                lams = penalties_at_a_knot(X, lam, options)
        found = [verdict for lam in lams for verdict in check(rng, X, lam, options, **route)]
    search = "garbled search" if route["garbled"] else "usual search"
    return Counter((search, *verdict) for verdict in found)


if __name__ == "__main__":
    sys.exit(main(run))
