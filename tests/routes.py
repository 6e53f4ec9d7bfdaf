"""Send small problems down the routes that are meant for large ones, or through a broken search."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from scipy.sparse.linalg import LinearOperator

from lasso_witness._model import coded_gram, operators
from lasso_witness._proof.exact import budget
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search import preview, rough, scout, search, sketch, solver, wide
from lasso_witness._support import inputs, streams

ROUTES = ["usual", "growing", "scout", "tall", "refinement", "corrupted", "sketch"]
# On these remainders of the seed by 5, a growing elastic net counts as too wide for a Gram matrix.
WIDE_SEEDS = (2, 3, 4)
# How a dense X is held. The length shares no factor with that of any list of routes, so every
# route meets every storage.
STORAGES = ["array"] * 9 + ["stream", "operator"]


def spy(owner, name):
    """Return a patch that records the calls of a function or a method, and lets them through."""
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def corrupt(rng, claims, width):
    """Damage the numbers or the bookkeeping of some claims, but keep the penalties asked about."""
    columns, support = claims.columns.copy(), claims.support.copy()
    signs, coefs = np.array(claims.signs, dtype=float), claims.coefs.copy()
    some = rng.random(coefs.shape) < 0.4
    match rng.integers(10):
        case 0:
            coefs *= 1 + 10.0 ** -rng.integers(15) * rng.normal(size=coefs.shape)
        case 1:
            signs[some] *= -1
        case 2:
            support ^= some
        case 3:
            support |= some
            signs[some] = rng.choice([-1.0, 0.0, 1.0])
        case 4:
            coefs[some] = rng.choice([0.0, 1e-17, 1e300, np.inf, np.nan])
        case 5:
            order = rng.permutation(len(coefs))
            support, signs, coefs = support[order], signs[order], coefs[order]
        case 6:
            columns = rng.integers(width, size=len(columns))
        case 7:
            columns, support, signs = np.tile(columns, 2), np.tile(support, 2), np.tile(signs, 2)
            coefs = np.tile(coefs, 2) / 2
        case 8:
            columns = np.arange(width)
            signs = coefs = rng.normal(size=(len(coefs), width))
            support = rng.random(coefs.shape) < 0.6
    conditioning = rng.choice([claims.conditioning, 0.0, 1.0, 1e9, np.nan])
    damaged = {"columns": columns, "support": support, "signs": signs, "coefs": coefs}
    return replace(claims, conditioning=conditioning, **damaged)


def corrupted_search(rng):
    """Return patches that make the search answer for other penalties and garble its claims."""
    one, as_claims, start = search.Search.one, search.Candidates.claims, solver.Solver.__init__
    by_ridge, widths = Verifier.check_by_ridge, []

    def remember_width(self, problem):
        widths.append(problem.scaled.width)
        start(self, problem)

    def for_another_lam(self, lam, *start):
        return one(self, lam * rng.choice([1, 1, 0.5, 1 + 1e-9, 2]), *start)

    def garbled(self, lams):
        return corrupt(rng, as_claims(self, lams), widths[-1])

    def garbled_by_ridge(self, claim):
        return by_ridge(self, corrupt(rng, claim, widths[-1]))

    return [
        patch.object(Verifier, "check_by_ridge", garbled_by_ridge),
        patch.object(solver.Solver, "__init__", remember_width),
        patch.object(search.Search, "one", for_another_lam),
        patch.object(search.Candidates, "claims", garbled),
        patch.object(budget, "SMALL_SOLVE", rng.choice([0, budget.SMALL_SOLVE])),
    ]


def no_room_with_a_ridge(scaled):
    return np.inf if scaled.ridge is None else -1


def with_a_poor_adjoint(matrix, rng):
    """Return an operator with these columns, whose rmatvec is right, wrong or missing."""
    other = matrix + rng.normal(size=matrix.shape)
    adjoint = [matrix.T.dot, other.T.dot, None][rng.integers(3)]
    return LinearOperator(matrix.shape, matrix.dot, adjoint, dtype=float)


@contextmanager
def storage(name, seed=0):
    """Hold every dense X as a large one would be held, in tiles of a few entries."""
    if name == "array":
        yield
        return
    to_matrix, rng = inputs._to_matrix, np.random.default_rng([seed, 3])

    def as_stream(X, label, stream):
        matrix = to_matrix(X, label, stream)
        if not (stream and isinstance(matrix, np.ndarray)):
            return matrix
        if name == "operator":
            return streams.OperatorStream(with_a_poor_adjoint(matrix, rng), label)
        return streams.ArrayStream(np.asarray(matrix, order=rng.choice(["C", "F"])))

    with (
        patch.multiple(inputs, _COPIED_ENTRIES=0, _to_matrix=as_stream),
        patch.multiple(streams, _TILE_ENTRIES=12, _LONGEST_RUN=4),
        patch.object(operators, "_STREAMED_RUN", 12),
    ):
        yield


def storage_for(seed):
    return storage(STORAGES[seed % len(STORAGES)], seed)


@contextmanager
def route(name, seed=0):
    by_steps = patch.multiple(search, WHOLE_GRAM=0, _LEAST_ROOM=1)
    growing = [by_steps, patch.object(sketch, "SHORT_ROWS", 0)]
    # Strips of a few rows, and on two seeds in three a rough Gram matrix for every support.
    roughly = [patch.object(coded_gram, "STRIP", 32), patch.object(sketch, "SHORT_ROWS", 0)]
    if seed % 3:
        roughly.append(patch.multiple(rough, LEAST_WORK=0, _LEAST_COLUMNS=1, _FULLEST=np.inf))
    patches = {
        "usual": [],
        "growing": [*growing, patch.object(operators, "_LEAST_GRAM_ENTRIES", 0)],
        "scout": [
            *growing,
            *roughly,
            patch.object(search, "SCOUT_ENTRIES", 0),
            patch.object(scout, "CODED_DEPTH", np.random.default_rng(seed).choice([0, np.inf])),
        ],
        "tall": [
            patch.multiple(operators, _TALL_ENTRIES=0, _TALL_RATIO=0),
            patch.multiple(operators, _LEAST_GRAM_ENTRIES=0, _FEW_USED=0),
            patch.object(search, "_DEEP", -np.inf),
            patch.multiple(preview, ROWS_A_COLUMN=np.inf if seed % 2 else 0, _EVERY=2),
            patch.object(search, "WHOLE_GRAM", 0),
            *roughly,
        ],
        "refinement": [*growing, patch.object(budget, "SMALL_SOLVE", 0)],
        "corrupted": [*growing, *corrupted_search(np.random.default_rng([seed, 2]))],
        "sketch": [
            by_steps,
            patch.multiple(sketch, _LEAST_PENALTIES=0, _LONGEST_STEP=0, _LONG_SPAN=0.8),
            patch.multiple(sketch, _FEW_COLUMNS=0 if seed % 4 else 99, _LEAST_ROOM=1 + seed % 3),
        ],
    }
    if seed % 5 in WIDE_SEEDS:
        patches[name].append(patch.object(wide, "widest_support", no_room_with_a_ridge))
    with ExitStack() as stack:
        for each in patches[name]:
            stack.enter_context(each)
        yield
