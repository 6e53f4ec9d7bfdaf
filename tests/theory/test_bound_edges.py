"""At the edge of its domain a formula gives a meaningful number or an error."""

import itertools
import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

from lasso_witness import bounds


@pytest.mark.parametrize("options", [{}, {"noise": 1, "lam": 0.1}])
def test_one_column_off_the_support_has_no_threshold(options):
    with pytest.raises(ValueError, match=r"log\(p - k\), which is 0"):
        bounds.gaussian_sample_size(10, 9, **options)
    assert bounds.gaussian_sample_size(10, 8, **options) > 8


@pytest.mark.parametrize("variance", [0, 1e-6])
def test_success_is_never_promised_with_fewer_rows_than_true_columns(variance):
    found = bounds.gaussian_thresholds(np.diag([1] * 5 + [variance] * 20), range(5))
    assert found.n_upper == pytest.approx(5)
    assert found.theta_upper == pytest.approx(1 / (2 * math.log(20)))
    assert repr(found).isascii()


def test_chernoff_bounds_match_long_decimals_at_extreme_arguments():
    shifts = [-0.999, -0.3, -2e-4, -1e-200, 0, 1e-200, 1e-5, 2e-4, 0.5, 1e308]
    for shift, mean, limit in itertools.product(shifts, [0, 1e-300, 7, 1e300], [1e-110, 1, 1e9]):
        with localcontext(prec=450):
            t = Decimal(shift)
            exponent = ((1 + t) * (1 + t).ln() - t) * Decimal(mean) / Decimal(limit)
        bound = bounds.matrix_chernoff_lower if shift < 0 else bounds.matrix_chernoff_upper
        found = bound(abs(shift), dimension=1, mean=mean, limit=limit, log=True)
        assert found == pytest.approx(-float(exponent), rel=1e-10, abs=1e-300)


def test_hoeffding_takes_the_largest_count_of_terms():
    assert bounds.hoeffding(2e-153, n=1e308, log=True) == pytest.approx(math.log(2) - 200)
