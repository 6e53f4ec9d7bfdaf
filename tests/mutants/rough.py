"""Faults in the Gram matrix of coded columns (C1), and in its eigenvalue bound (C2)."""

from . import edits

CODES, ROUGH = "_model/coded_gram.py", "_proof/floating/rough.py"
TESTS = "proof/test_rough_bound.py"

# fmt: off
MUTANTS = [
    *edits(CODES, TESTS,
        ("codes may overflow", "LEVELS = 32_000", "LEVELS = 32_760"),
        ("C1 without spare room", "0.51 *", "0.5 *"),
        ("C1 without the root of m", "math.sqrt(min(n, STRIP))", "1"),
        ("a unit may vanish", "_LEAST_SHARE * norm[j]", "0.0"),
        ("codes lack the weights", "entries[i] * roots[i]", "entries[i]"),
        ("every strip is the first", "block[j, top:]", "block[j]"),
        ("a register is filled with old entries", "line[i] = 0.0", "pass"),
        ("only the last strip counts", "out[row, column] +=", "out[row, column] ="),
        ("a product takes one unit twice", "units[row] * units[column]", "units[row] * units[row]"),
        ("the diagonal is skipped", "_PANEL, i + 4)", "_PANEL, i)"),
        ("rows of a tile are skipped", "i + 4, SUM_ROWS)", "i + 4 - SUM_ROWS, SUM_ROWS)"),
        ("arrays need not match", "raise ValueError(msg)", "return"),
    ),
    *edits(ROUGH, TESTS,
        ("C2 ignores the coding", " - math.sqrt(k) * coding_error(n)", ""),
        ("C2 without the root of k", "math.sqrt(k) * ", ""),
        ("C2 without GROW", " / GROW", ""),
        ("C2 squares a negative number", "if not of_codes > least:", "if not of_codes > 0:"),
        ("the old matrix is added to", "size + 3] = 0.0", "size + 3] *= old > 0"),
        ("old columns lose their ridge", "size)\n        return 0", "size)\n        return old"),
        ("weights are not rooted", "np.sqrt(scaled.weigh(np.ones(scaled.n)))",
         "scaled.weigh(np.ones(scaled.n))"),
        ("the rough matrix is not mirrored", "mirror(self._gram, size)", "pass"),
    ),
    *edits(ROUGH, "proof/test_faulty_search.py::test_a_rough_gram_matrix_proves_only_what_is_true",
        ("the enclosure needs no bound", "np.array([sigma])", "np.array([sigma or 0.1])"),
    ),
]
# fmt: on
