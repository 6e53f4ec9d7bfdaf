"""Faults in the loops over X (F5), and in the quick reading of its names."""

from . import edits

SUMS, SPARSE, OPERATORS = "_model/dense_sums.py", "_model/sparse_sums.py", "_model/operators.py"

TESTS = "model/test_operators.py::"
EXACT = TESTS + "test_the_dense_kernels_are_exact_on_integers"

# fmt: off
MUTANTS = [
    *edits(SUMS, EXACT,
        ("squares by columns lack the weights", "square_sums, weights[i],", "square_sums, 1.0,"),
        ("squares by rows lack a weight", "d * d * wd", "d * d"),
        ("the last rows are not surveyed", "len(rows)):\n        for j", "0):\n        for j"),
        ("the last columns are not combined", "range(whole, len(used))", "range(0)"),
        ("a row's sum keeps its last term", "total += coef", "total = coef"),
        ("a column keeps its mean", "wc * (xc - sc)", "wc * xc"),
        ("a mean is taken out late", "wa * (xa - sa)", "wa * xa - wa * sa"),
        ("the last columns keep their means", "(columns[j, i] - shift[j])", "columns[j, i]"),
        ("rows keep their means", "(rows[i, j] - shift[j])", "rows[i, j]"),
        ("a band is short", "_BAND):\n                out[", "_BAND - 1):\n                out["),
        ("the last rows are left", "len(rows)):\n        for place", "0):\n        for place"),
        ("the Gram matrix keeps the last run", "+= first[step]", "= first[step]"),
        ("rows of the Gram matrix are skipped", "size, SUM_ROWS)", "size, 2 * SUM_ROWS)"),
        ("runs overlap", "min(start + _RUN, length)", "length"),
        ("the Gram matrix is not mirrored", "= gram[row, unsigned(column)]", "= 0.0"),
    ),
    *edits(OPERATORS, EXACT,
        ("the fit lacks its intercept", " + coef[-1]", ""),
        ("two blocks are taken for one", " and left is right", ""),
        ("negative coefficients are skipped", "np.flatnonzero(coef)", "np.flatnonzero(coef > 0)"),
    ),
    *edits(OPERATORS, TESTS + "test_a_column_past_the_last_is_refused",
        ("any column is copied", "self._numbers[columns]", "columns"),
    ),
    *edits(SUMS, TESTS + "test_a_huge_entry_shows_in_a_row_of_no_weight",
        ("weighing comes before squaring", "a * a * wa", "a * wa * a"),
    ),
    *edits(SPARSE, TESTS + "test_the_sparse_kernels_are_exact_on_integers",
        ("a product takes in the next column", "rows, entry), stop - entry)", "rows, entry), 99)"),
        ("squares take in the next column", "weight, stop - entry)", "weight, 99)"),
        ("squares in lanes lack the weights", "own * own * weight", "own * own"),
        ("the last squares lack the weights", " * weights[row] if", " if"),
        ("the last entries are skipped", "range(in_lanes, len(products))", "range(0)"),
        ("steps overlap", "range(start, stop, _STEP)", "range(start, stop, _STEP - 1)"),
        ("the weights go unused", "weights, vector, True)", "weights, vector, False)"),
        ("a crossing keeps its last term", "other])] += value", "other])] = value"),
    ),
    *edits(SPARSE, TESTS + "test_a_huge_sparse_entry_shows_in_its_own_column_alone",
        ("lanes are weighed before they are squared", "own * own * weight", "own * weight * own"),
    ),
    *edits(OPERATORS, TESTS + "test_the_sparse_kernels_are_exact_on_integers",
        ("sparse shifts are mixed up", "filled.repeat(self.n)", "np.tile(filled, self.n)"),
        ("crossings are added to what was there", "        out[:] = 0.0\n", ""),
    ),
    *edits("_support/labels.py", "support/test_column_names.py",
        ("any range starts at zero", "columns.start == 0 and ", ""),
        ("any range has steps of one", " and columns.step == 1", ""),
        ("a missing label is text", " and not index.hasnans", ""),
    ),
]
# fmt: on
