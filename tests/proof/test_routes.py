"""The campaign's routes lead where their names say, so that the oracle does check that code."""

from contextlib import ExitStack
from unittest.mock import patch

import campaign
import pytest
import routes
from routes import ROUTES, STORAGES

from lasso_witness._model import dense_sums
from lasso_witness._proof.exact.dependence import Dependence
from lasso_witness._proof.exact.refinement import Equations
from lasso_witness._proof.exact.tiers import ExactTiers
from lasso_witness._proof.floating.working_set import WorkingSet
from lasso_witness._proof.verifier import Verifier
from lasso_witness._search import pivoting, preview, scout, solver
from lasso_witness._search.sketch import Sketch
from lasso_witness._support.streams import ArrayStream, OperatorStream


def anything(_):
    return True


def is_something(result):
    return result is not None


# For each route, the functions that it must reach, and what one of their results must be like.
LANDMARKS = {
    "usual": [
        (Verifier, "check", lambda batch: len(batch.lams) > 1),
        (dense_sums, "survey_columns", anything),
        (dense_sums, "survey_rows", anything),
        (ExactTiers, "_state_enclosed", is_something),
        (ExactTiers, "solve", is_something),
    ],
    "growing": [
        (WorkingSet, "evaluate", lambda point: point.outside.max() > 1),
        (dense_sums, "fill_gram", anything),
        (dense_sums, "copy_columns", anything),
        (Verifier, "check_by_ridge", is_something),
    ],
    "scout": [
        (scout, "sweeps", anything),
        (scout, "sweep_pairs", anything),
        (Verifier, "check_roughly", is_something),
    ],
    "sketch": [(Sketch, "reach", anything), (Sketch, "_first_mistake", anything)],
    "tall": [
        (Verifier, "check_roughly", is_something),
        (WorkingSet, "_stream_products", anything),
        (preview, "solve_sample", anything),
        (dense_sums, "add_columns", anything),
        (dense_sums, "combine_in_rows", anything),
    ],
    "refinement": [
        (Equations, "_estimate", lambda estimate: estimate.rho > 0),
        (Equations, "_guess_fractions", is_something),
        (Dependence, "_is_short", bool),
        (Dependence, "_independent_part", is_something),
    ],
    "corrupted": [
        (routes, "corrupt", anything),
        (solver, "repair", anything),
        (pivoting, "pivot", is_something),
    ],
}
# The seeds that test_verdicts.py checks.
SLICE = range(600)


def watched(owner, name, wanted, missing):
    """Return a patch that strikes a name off the missing ones, once a result is as wanted."""
    original = getattr(owner, name)

    def watch(*args, **kwargs):
        result = original(*args, **kwargs)
        if wanted(result):
            missing.discard(name)
        return result

    return patch.object(owner, name, watch)


@pytest.mark.parametrize("name", ROUTES)
def test_the_campaign_reaches_each_route(name):
    missing = {function for _, function, _ in LANDMARKS[name]}
    with ExitStack() as stack:
        for landmark in LANDMARKS[name]:
            stack.enter_context(watched(*landmark, missing))
        for seed in SLICE[ROUTES.index(name) :: len(ROUTES)]:
            if missing:
                campaign.run(seed)
    assert not missing


@pytest.mark.parametrize(("name", "kind"), [("stream", ArrayStream), ("operator", OperatorStream)])
def test_the_campaign_reaches_each_storage(name, kind):
    missing = {"read"}
    with watched(kind, "read", anything, missing):
        for seed in SLICE[STORAGES.index(name) :: len(STORAGES)]:
            if missing:
                campaign.run(seed)
    assert not missing
