"""The exact tiers' integer arithmetic, against Python's own integers and fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from exact_view import as_fraction
from flint import fmpq
from oracle import dot, fractions

from lasso_witness._model.problem import read_problem
from lasso_witness._proof.exact.budget import Budget, WorkLimitError
from lasso_witness._proof.exact.dependence import _root_above
from lasso_witness._proof.exact.integers import (
    IntegerMatrix,
    IntegerVector,
    nearest,
    numbers,
    round_up,
)
from lasso_witness._proof.exact.rational import RationalProblem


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
