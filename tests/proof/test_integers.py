"""The exact tiers' integer arithmetic, against Python's own integers and fractions."""

import itertools
import math
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
import scipy.sparse
from exact_view import as_fraction
from flint import fmpq
from oracle import dot, fractions

from lasso_witness._model.problem import read_problem
from lasso_witness._proof.exact import products
from lasso_witness._proof.exact.budget import Budget, WorkLimitError
from lasso_witness._proof.exact.dependence import _root_above
from lasso_witness._proof.exact.integers import (
    IntegerMatrix,
    IntegerVector,
    nearest,
    numbers,
    round_up,
)
from lasso_witness._proof.exact.rational import RationalProblem, Y


def values_of(vector, n):
    return [entry * as_fraction(vector.scale) for entry in vector.spread(n)]


def scattered(rng, shape, spread):
    """Return floats of many sizes, some of them zero."""
    sizes = 2.0 ** rng.integers(-spread, spread + 1, shape)
    return rng.normal(size=shape) * sizes * (rng.random(shape) < 0.8)


@pytest.mark.parametrize("spread", [0, 3, 5, 40, 1020])
def test_a_vector_and_a_difference_are_held_exactly(spread):
    rng = np.random.default_rng(spread)
    for a, b in scattered(rng, (20, 2, 4), spread):
        first, second = IntegerVector.of(a), IntegerVector.of(b)
        difference = [x - y for x, y in zip(fractions(a), fractions(b), strict=True)]
        for vector, expected in ((first, fractions(a)), (first.minus(second, 4), difference)):
            assert values_of(vector, 4) == expected
            assert max(map(abs, vector.spread(4))) < 2**vector.bits


@pytest.mark.parametrize("top", [61, 62, 63, 64, 1074])
def test_integers_at_the_edge_of_a_word(top):
    values = np.array([2.0**-1074, -(2.0 ** (top - 1074)) * 1.5])
    assert values_of(IntegerVector.of(values), 2) == fractions(values)


@pytest.mark.parametrize(
    ("other", "multiple"),
    [([2, 6, 0], 1), ([-1, -3, 0], -1), ([1, 6, 0], 0), ([1, 0, 3], 0), ([1, -3, 0], 0)],
)
def test_a_copy_has_the_same_integers_in_the_same_rows(other, multiple):
    vector = IntegerVector.of(np.array([1.0, 3, 0]))
    assert vector.multiple_of(IntegerVector.of(np.array(other, dtype=float))) == multiple


def check_products(table, coefs, vector):
    columns = [IntegerVector.of(column) for column in table.T]
    whole = np.array([column.spread(len(table)) for column in columns])
    matrix = IntegerMatrix(columns, len(table), Budget())
    assert matrix.times(numbers(coefs)).tolist() == (numbers(coefs) @ whole).tolist()
    assert matrix.products(numbers(vector)).tolist() == (whole @ numbers(vector)).tolist()


@pytest.mark.parametrize("spread", [0, 30, 500])
def test_products_of_digits(spread):
    rng = np.random.default_rng(spread)
    for bits in (0, 1, 29, 62, 63, 64, 300):
        entries = [int(x * 2**bits) - 1 for x in fractions(rng.normal(size=12))]
        check_products(scattered(rng, (7, 5), spread), entries[:5], entries[5:])


@pytest.mark.parametrize("shape", [(255, 2), (2, 255)])
@pytest.mark.parametrize("entry", [1, 2**27 - 1, 2**53 - 1])
def test_the_largest_sums_of_digits_fit_a_word(shape, entry):
    for bits in (27, 28, 53, 54, 55, 200):
        for value in (2**bits - 1, -(2**bits)):
            check_products(np.full(shape, float(entry)), [value] * shape[1], [value] * shape[0])


@pytest.mark.parametrize("weight_bits", [0, 9])
@pytest.mark.parametrize("bits", [*range(15, 28), 50])
def test_weighted_products_on_either_side_of_what_a_float_holds(bits, weight_bits):
    rng = np.random.default_rng(bits)
    X = 2.0**bits - 1 - 2 * rng.integers(9, size=(63, 2))
    weights = np.full(63, 2.0**weight_bits - 1 if weight_bits else 1)
    rational = RationalProblem(read_problem(X, X[:, 0], sample_weight=weights))
    product = rational.products(*([each] for each in rational.columns([0, 1], Budget())), Budget())
    assert as_fraction(product[0, 0]) == int(weights[0]) * dot(*map(fractions, X.T))


def check_inner_products(left, right, weights):
    """Check both ways of multiplying the rows of two tables, whichever of them is the cheaper."""
    factors = [[IntegerVector.of(line) for line in table] for table in (left, right)]
    weighing = None if weights is None else IntegerVector.of(weights)
    rows = np.flatnonzero(left.any(axis=0))
    found = [products.weighted_products(*factors, weighing, rows, Budget())]
    every = factors if weights is None else [*factors, [weighing]]
    if len(rows):
        bits = [max(vector.bits for vector in vectors) for vectors in every]
        widths = products._share_bits(53 - len(rows).bit_length(), bits)
        found += [products._by_digits(every, rows, widths), products._whole(every, rows)]
    counted = [1] * left.shape[1] if weights is None else fractions(weights)
    for i, j in np.ndindex(len(left), len(right)):
        weighted = [s * a for s, a in zip(counted, fractions(left[i]), strict=True)]
        expected = dot(weighted, fractions(right[j]))
        unit = factors[0][i].scale * factors[1][j].scale * (weighing.scale if weighing else 1)
        assert {as_fraction(each[i, j] * unit) for each in found} == {expected}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("spread", [0, 4, 30, 200])
def test_inner_products_against_fractions(spread, weighted, monkeypatch):
    monkeypatch.setattr(products, "_BLOCK_ROWS", 100)
    rng = np.random.default_rng(spread)
    for n in (1, 2, 99, 100, 101, 350):
        left, right = (scattered(rng, (rng.integers(1, 4), n), spread) for _ in range(2))
        left[0] = np.round(left[0]) if n % 2 else left[0]
        check_inner_products(left, right, abs(scattered(rng, n, spread)) if weighted else None)


@pytest.mark.parametrize("weights", [None, np.array([5e-324, 3, 0, 2.0**-1000, 1e-300])])
def test_inner_products_from_the_least_float_to_the_largest(weights):
    largest = np.finfo(float).max
    table = np.array([[5e-324, -largest, 0, 1e-310, 1], [0] * 5, [-3e-323, 5e-324, 1, 0, -0.0]])
    check_inner_products(table, table[::-1], weights)


@pytest.mark.parametrize("weight_bits", [None, 1, 53])
@pytest.mark.parametrize("bits", [1, 21, 22, 23, 53])
def test_the_largest_sums_of_digits_fit_a_float(bits, weight_bits):
    # Nearly all bits are set and all terms have one sign, in the most rows of their bit length.
    rng = np.random.default_rng(bits)
    table = np.maximum(2.0**bits - 1 - 2 * rng.integers(3, size=(2, 511)), 1)
    weights = weight_bits and np.full(511, 2.0**weight_bits - 1)
    check_inner_products(table, -table, weights)


@pytest.mark.parametrize("bits", [62, 63, 130])
def test_products_of_integers_that_are_not_floats(bits):
    full = numbers([(-1) ** i * (2**bits - 1 - i) for i in range(2000)])
    vectors = [IntegerVector.of_integers(full)]
    found = products.weighted_products(vectors, vectors, None, np.arange(2000), Budget())
    assert found[0, 0] == full @ full


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csc_array])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("offset", [None, 2.0**-20, 1e-30])
def test_a_problems_products_over_several_blocks(store, weighted, offset, monkeypatch):
    monkeypatch.setattr(products, "_BLOCK_ROWS", 127)
    rng, n = np.random.default_rng(0), 300
    X, y = scattered(rng, (n, 2), 3), rng.integers(-9, 9, n).astype(float)
    weights = abs(scattered(rng, n, 0)) if weighted else np.ones(n)
    given = {"sample_weight": weights} if weighted else {}
    if offset:
        given["offset"] = np.full(n, offset)
    rational = RationalProblem(read_problem(store(X), y, intercept=True, **given))
    vectors = [*rational.columns([0, 1, 2], Budget()), rational.y]
    values = [*map(fractions, X.T), [1] * n, [v - Fraction(offset or 0) for v in fractions(y)]]
    found = rational.products(vectors, vectors, Budget())
    for i, j in np.ndindex(4, 4):
        unit = vectors[i].scale * vectors[j].scale * rational.weights.scale
        weighed = [s * a for s, a in zip(fractions(weights), values[i], strict=True)]
        assert as_fraction(found[i, j] * unit) == dot(weighed, values[j])


@pytest.mark.parametrize(
    ("n", "spread", "way"), [(2000, 0, "_by_digits"), (2, 0, "_whole"), (2000, 1000, "_whole")]
)
def test_products_take_the_cheaper_way_and_pay_first(n, spread, way):
    vectors = [
        IntegerVector.of(line) for line in scattered(np.random.default_rng(0), (3, n), spread)
    ]
    budget, rows = Budget(), np.arange(n)
    with patch.object(products, way, wraps=getattr(products, way)) as taken:
        products.weighted_products(vectors, vectors, None, rows, budget)
        price = Budget().left - budget.left
        budget.left = price - 1
        with pytest.raises(WorkLimitError):
            products.weighted_products(vectors, vectors, None, rows, budget)
    assert taken.call_count == 1
    assert price > 6 * n


def test_kept_products_are_right_in_any_order_and_are_paid_for_once():
    rng = np.random.default_rng(0)
    X, y = scattered(rng, (6, 9), 3), rng.normal(size=6)
    rational = RationalProblem(read_problem(X, y, ridge=0.5))
    vectors = dict(enumerate(rational.columns(range(9), Budget()))) | {Y: rational.y}
    values = dict(enumerate(map(fractions, X.T))) | {Y: fractions(y)}
    spent = Budget()
    spent.left = 0
    for _ in range(12):
        left, right = (rng.choice(list(values), rng.integers(8)).tolist() for _ in range(2))
        # The ridge on this diagonal must not reach what is kept.
        rational.hessian(sorted(set(left) - {Y}), Budget())
        found = rational.gram(left, right, Budget())
        assert rational.gram(left, right, spent) == found
        for (a, i), (b, j) in itertools.product(enumerate(left), enumerate(right)):
            unit = vectors[i].scale * vectors[j].scale
            assert as_fraction(found[a, b] * unit) == dot(values[i], values[j])


def test_rounding_keeps_the_sign_and_the_direction():
    assert nearest(fmpq(-1, 2**2000)) == -math.ulp(0)
    assert nearest(fmpq(-(2**2000))) == -math.inf
    for value in (Fraction(1, 3), Fraction(1, 10), Fraction(1, 2), Fraction(1, 2**2000)):
        rounded = round_up(fmpq(*value.as_integer_ratio()))
        assert math.nextafter(rounded, 0) < value <= rounded


def test_a_root_is_rounded_up_and_is_zero_only_for_zero():
    assert _root_above(fmpq(0)) == 0
    for square in (fmpq(2), fmpq(1, 3 * 2**3000), fmpq(10**50, 7)):
        assert square <= _root_above(square) ** 2 < square * fmpq(1001, 1000)


def test_a_share_of_the_budget_is_charged_to_the_whole():
    whole = Budget()
    start, part = whole.left, whole.share(4)
    part.spend(start // 4)
    assert whole.left == start - start // 4
    with pytest.raises(WorkLimitError):
        part.spend(1)
