"""Faults in the proof for the logistic, Poisson and Huber losses."""

from . import Mutant


def tests(file, *names):
    return " ".join(f"proof/test_smooth_{file}.py::test_{name}" for name in names)


def in_file(file, *faults):
    return [Mutant(name, file, old, new, caught_by) for name, old, new, caught_by in faults]


EXP = tests("losses", "exp_keeps_within_its_derived_error", "exp_beyond_its_range")
ROW = tests("losses", "the_bounds_hold_for_the_worst_exp_allowed")
HUBER_ROW = tests("losses", "huber_s_bounds")
PRECISE = tests(
    "losses", "precise_residuals_are_within_their_error", "precise_residuals_give_up_out_of_range"
)
DRIFT = tests("bounds", "the_drift_covers_underflow", "the_drift_and_the_residual_error")
RANGE = tests(
    "bounds", "no_residual_error_is_claimed_out_of_range", "nothing_is_claimed_near_overflow"
)
EIGENVALUE = tests("bounds", "the_eigenvalue_s_allowance_for_rounding", "the_eigenvalue_bound")
ENCLOSURE = tests("bounds", "the_enclosure_must_lie_inside_the_window", "the_enclosure")
REFINED = tests("bounds", "the_refined_points")
REFINED_WINDOW = tests("bounds", "a_refined_point_must_lie_inside_the_window")
UNITS = tests("verdicts", "a_response_in_extreme_units")
ROUNDED = tests("verdicts", "a_response_that_scaling_rounds_proves_nothing")
NO_WEIGHT = tests("verdicts", "a_row_of_no_weight_may_hold_anything")
BASELINE = tests("verdicts", "a_baseline_needs_an_enclosure", "lam_max_and_the_fit_there_are_exact")
TIE = tests("verdicts", "a_tie_that_is_not_linear_is_undecided")
SHORTCUTS = tests("verdicts", "the_squared_loss_s_shortcuts_refuse_another_loss")
FRACTIONS = tests("verdicts", "fractions_are_taken_on_no_trust")
FLAT = tests(
    "verdicts",
    "an_intercept_in_a_gap_of_the_data",
    "a_claim_beyond_a_flat_stretch_is_as_far_as_it_is",
    "a_tied_column_that_only_outliers_use_can_move",
    "rows_exactly_on_their_kinks",
)
CAMPAIGN = tests("verdicts", "a_slice_of_the_campaign")

MUTANTS = [
    *in_file(
        "_model/rigorous.py",
        ("log 2 has one part", " - power * _LOG_TWO[1]", "", EXP),
        ("the series is short", "range(13, -1, -1)", "range(10, -1, -1)", EXP),
        ("the reduction rounds down", "np.rint(x /", "np.floor(x /", EXP),
        ("exp is cut off too high", "-700.0, 710.0", "-690.0, 710.0", EXP),
        ("exp is cut off too low", "-700.0, 710.0", "-700.0, 709.0", EXP),
        ("exp is not cut off", "x = np.clip(x, *_EXP_RANGE)", "pass", EXP),
        ("exp's error is too small", "2.0**-46", "2.0**-48", EXP),
        ("exp's underflow is too small", "2.0**-1000", "2.0**-1020", EXP),
        ("a slope's error is too small", "4 * EXP_ERROR", "EXP_ERROR / 2", ROW),
        ("the window is wide", "0.125, 0.875", "0.134, 0.875", ROW),
        ("the floor is high", "0.875, 1.14", "0.883, 1.14", ROW),
        ("the ceiling is low", "0.875, 1.14", "0.875, 1.133", ROW),
        ("the floor ignores underflow", "curvatures - UNDERFLOW", "curvatures", ROW),
        ("the ceiling ignores underflow", "+ 2 * UNDERFLOW", "+ UNDERFLOW", ROW),
        ("a class's error ignores exp", "_RELATIVE_ERROR * sizes", "0 * sizes", ROW),
        ("a class's error ignores underflow", "sizes + UNDERFLOW", "sizes", ROW),
        ("a count's error ignores exp", "(means + np.abs(residuals))", "np.abs(residuals)", ROW),
        ("a count's error ignores y", "(means + np.abs(residuals))", "means", ROW),
        ("a count's error ignores underflow", " + UNDERFLOW, means", ", means", ROW),
        ("Huber's residual is exact", "_RELATIVE_ERROR * np.abs(residuals)", "0 * gaps", HUBER_ROW),
        ("Huber's floor ignores the window", "predictions) + window)", "predictions))", HUBER_ROW),
        ("Huber's floor ignores rounding", " * (1 + _RELATIVE_ERROR)", "", HUBER_ROW),
        ("Huber's ceiling is local", "np.ones_like(predictions)", "curvatures", HUBER_ROW),
        ("the grid costs nothing", "step + 2 * fmpq", "2 * fmpq", PRECISE),
        ("a ball has no radius", "(radius + UNDERFLOW)", "(UNDERFLOW)", PRECISE),
        ("a ball may overflow", " and largest < math.inf", "", PRECISE),
        ("the classes are swapped", "if label else", "if not label else", PRECISE),
        ("the mean at zero is wrong", "return fmpq(1, 2)", "return fmpq(1)", PRECISE),
        ("Huber's exact residual is not cut off", "max(-delta, min(delta, gap))", "gap", REFINED),
    ),
    *in_file(
        "_model/response.py",
        (
            "counts may be rounded",
            "np.array_equal(times_power(counts, exponent), y)",
            "True",
            ROUNDED,
        ),
        (
            "Huber's data may be rounded",
            "np.array_equal(times_power(scaled, exponent), given)",
            "True",
            ROUNDED,
        ),
        (
            "counts are rescaled without an intercept",
            "is Poisson and options.intercept",
            "is Poisson",
            tests("verdicts", "counts_are_not_rescaled_without_an_intercept"),
        ),
        ("delta is not rescaled", "min(scaled[0], sys.float_info.max)", "delta", UNITS),
        ("Huber's offset is not rescaled", "is None else rest", "is None else offset", UNITS),
        (
            "Huber's unit ignores the offset",
            "exponent_of(given[1:])",
            "exponent_of(y)",
            tests("verdicts", "a_tiny_response_beside_an_ordinary_offset"),
        ),
        (
            "an offset of no weight counts",
            "np.where(weights > 0, offset, 0.0)",
            "offset",
            NO_WEIGHT,
        ),
        ("a count of no weight counts", "(Squared, Huber, Poisson)", "(Squared, Huber)", NO_WEIGHT),
    ),
    *in_file(
        "_model/scaled.py",
        ("the ridge ignores the counts' unit", "+= y_exponent - residual_exponent", "+= 0", UNITS),
        ("a rounded response is in range", "&= response.faithful", "&= True", ROUNDED),
    ),
    *in_file(
        "_proof/floating/smooth.py",
        ("the Hessian ignores weights", "scaled.weigh(curvatures)", "curvatures", EIGENVALUE),
        (
            "the Hessian has twice the ridge",
            "+= scaled.ridge[columns]",
            "+= 2 * scaled.ridge[columns]",
            EIGENVALUE,
        ),
        ("a peak ignores rounding", ".ravel() * GROW", ".ravel()", DRIFT),
        (
            "a peak is the last strip's",
            "np.maximum(peaks, to_dense",
            "np.maximum(0, to_dense",
            DRIFT,
        ),
        ("a peak ignores negative entries", "sizes = abs(block", "sizes = (block", DRIFT),
        ("a peak counts rows of no weight", "block * self.counted[rows]", "block", NO_WEIGHT),
        ("predictions ignore the offset", "predictions += scaled.offset", "pass", DRIFT),
        (
            "a row of no weight has a prediction",
            "predictions[:, ~self.counted] = 0.0",
            "pass",
            NO_WEIGHT,
        ),
        (
            "the drift ignores underflow",
            "len(point.columns)] + FLOOR",
            "len(point.columns)]",
            DRIFT,
        ),
        ("the drift ignores the offset", "terms += np.abs(scaled.offset).max()", "pass", DRIFT),
        ("the drift lets terms cancel", "np.abs(point.coefs) @", "point.coefs @", DRIFT),
        ("the drift ignores the support's size", "(point.coefs != 0).sum(axis=1)", "0", DRIFT),
        ("the drift ignores its own rounding", "* terms * GROW", "* terms", DRIFT),
        ("the residual error ignores the slopes", "slopes.errors + ceiling", "ceiling", DRIFT),
        ("the residual error ignores the drift", " + ceiling * drift[:, None]", "", DRIFT),
        ("the residual error takes the floor", "+ ceiling * drift", "+ floor * drift", DRIFT),
        ("the residual error ignores its own rounding", "[:, None]) * GROW", "[:, None])", DRIFT),
        ("the residual error holds out of range", "valid = scaled.in_range & ", "valid = ", RANGE),
        ("any penalty is large enough", " & (point.lams >= SMALLEST_LAM)", "", RANGE),
        ("any residual is small enough", "+ error < _LARGEST", "+ error < math.inf", RANGE),
        ("any curvature is small enough", "max() < _LARGEST:", "max() < math.inf:", RANGE),
        ("any drift is small enough", " & (drift < window)", "", RANGE),
        (
            "a penalty that was cut off is kept",
            "valid &= ~cut_off | (",
            "valid &= True | (",
            tests("verdicts", "a_penalty_past_the_cut_off_is_not_taken_for_the_cut_off"),
        ),
        (
            "a curvature may overflow",
            " and local.steepest[0] < math.inf",
            "",
            tests("verdicts", "a_curvature_that_overflows_is_undecided"),
        ),
        (
            "the steepest curvature is a floor",
            "steepest = ceiling.max",
            "steepest = floor.max",
            DRIFT,
        ),
        ("claims share the highest floor", "floors.min(axis=0)", "floors.max(axis=0)", EIGENVALUE),
        (
            "claims share the least support",
            "np.logical_or.reduce",
            "np.logical_and.reduce",
            EIGENVALUE,
        ),
        ("the eigenvalue holds out of range", "if not scaled.in_range or (k", "if (k", ROUNDED),
        (
            "the eigenvalue ignores rounding",
            "gram_rounding(scaled.n, k) * top",
            "2.0**-70 * top",
            EIGENVALUE,
        ),
        ("the eigenvalue's rounding is not scaled", "k) * top", "k)", EIGENVALUE),
        (
            "the eigenvalue's scale ignores rounding",
            "shares.max()) * GROW",
            "shares.max())",
            EIGENVALUE,
        ),
        ("the eigenvalue ignores underflow", "* GROW, FLOOR)", "* GROW, 0.0)", EIGENVALUE),
        (
            "the leverage is one column's",
            "claims.support @ shares**2",
            "(claims.support * shares**2).max(axis=1)",
            ENCLOSURE,
        ),
        ("the leverage ignores its own rounding", "* GROW + FLOOR", "+ FLOOR", ENCLOSURE),
        ("products are exact", "scaled.product_error * claims", "0 * claims", ENCLOSURE),
        ("residuals are exact", " + local.residual_error", "", ENCLOSURE),
        (
            "the radius takes sigma's root",
            "rho / sigma * GROW",
            "rho / np.sqrt(sigma) * GROW",
            ENCLOSURE,
        ),
        ("the radius ignores its own rounding", "rho / sigma * GROW", "rho / sigma", ENCLOSURE),
        ("the dual radius ignores curvature", "np.sqrt(local.steepest) * ", "", ENCLOSURE),
        ("the dual radius ignores products", " + product_error) * GROW", ") * GROW", ENCLOSURE),
        (
            "the dual radius ignores its own rounding",
            "product_error) * GROW",
            "product_error)",
            ENCLOSURE,
        ),
        ("the window ignores the drift", "(local.drift + self", "(self", ENCLOSURE),
        ("the window ignores the radius", " + self._leverage(claims) * coef_radius", "", ENCLOSURE),
        ("the window ignores rounding", "* GROW < local.window", "< local.window", ENCLOSURE),
        (
            "rounding cannot hide a kink",
            "local.window / 2",
            "math.inf",
            tests("bounds", "curvature_is_not_claimed_where_rounding_hides_the_kink"),
        ),
    ),
    *in_file(
        "_proof/exact/smooth.py",
        (
            "an estimate may leave the window",
            "np.abs(predictions - centres) + ",
            "",
            REFINED_WINDOW,
        ),
        ("a prediction rounds exactly", " + np.spacing(np.abs(predictions))", "", REFINED_WINDOW),
        ("an enclosure may leave the window", " + basis.leverage * radius", "", REFINED_WINDOW),
        ("the distance ignores curvature", "* steepness + ", "+ ", REFINED),
        ("the distance ignores its own rounding", "steepest) * GROW", "steepest)", REFINED),
        ("the distance ignores noise", " + estimate.noise", "", REFINED),
        ("the noise is one row's", "math.sqrt(scaled.total) * GROW", "GROW", REFINED),
        ("exact predictions ignore the offset", " + self._offset", "", REFINED),
        ("the baseline ignores the intercept", "if values:", "if False:", BASELINE),
        ("the baseline ignores weights", "total / rational.total", "total / problem.n", BASELINE),
    ),
    *in_file(
        "_proof/exact/refinement.py",
        (
            "an exact start is not judged",
            "previous.noise and not taken",
            "False",
            tests("verdicts", "a_solution_that_is_a_float_is_refined_too"),
        ),
        ("rho ignores noise", "len(coefs) * noise", "0 * noise", REFINED),
        ("rho has one column's noise", "len(coefs) * noise", "noise", REFINED),
        ("an empty support has exact products", "rho == estimate.noise == 0", "rho == 0", TIE),
    ),
    *in_file(
        "_proof/exact/rational.py",
        (
            "the exact ridge ignores the counts' unit",
            " * self.prediction_unit / self.residual_unit",
            "",
            UNITS,
        ),
        (
            "the thresholds ignore the counts' unit",
            "factor / self.residual_unit",
            "factor / self.prediction_unit",
            UNITS,
        ),
    ),
    *in_file(
        "_proof/exact/tiers.py",
        ("a baseline may have an offset", "self._scaled.offset is None and ", "", TIE),
        ("a baseline may have columns", " and signs.keys() <= {self.problem.p}", "", CAMPAIGN),
        ("a baseline needs no enclosure", " and radius < np.inf", "", BASELINE),
        (
            "ties need no curvature",
            "if not self.floating.is_curved(",
            "if False and self.floating.is_curved(",
            FLAT,
        ),
        ("the counts' unit shifts the intercept", " if self.problem.squared else 0", "", UNITS),
    ),
    *in_file(
        "_proof/exact/huber.py",
        ("a rounded response has overshoots", " or not scaled.in_range", "", ROUNDED),
        (
            "overshoots ignore the offset",
            "if scaled.offset is not None:",
            "if False:",
            tests("verdicts", "a_flat_fit_with_an_offset"),
        ),
        (
            "fractions need not be stationary",
            "self._residuals).any():",
            "self._residuals) is None:",
            FRACTIONS,
        ),
        (
            "fractions need not be a corner",
            "not relations.keys().isdisjoint(selected)",
            "False",
            FRACTIONS,
        ),
        ("a ridge lets coefficients move", "if problem.options.ridge:", "if False:", FLAT),
        (
            "a row on its kink cannot overshoot",
            "overshoots.items() if not size",
            "overshoots.items() if False",
            FLAT,
        ),
        (
            "an overshoot has no limit",
            "overshoots.items() if size}",
            "overshoots.items() if False}",
            FLAT,
        ),
        (
            "a relation ignores units",
            " * unit.get(i, 1) / unit.get(j, 1)",
            "",
            tests("verdicts", "a_flat_fit_with_an_offset"),
        ),
    ),
    *in_file(
        "_proof/exact/solution_set.py",
        (
            "a flat intercept is unique",
            "variables <= self._tableau.rows.keys() | self._tableau.banned",
            "not self.groups",
            FLAT,
        ),
        (
            "a claim must use every overshoot",
            "self._tableau.banned | self._hidden",
            "self._tableau.banned",
            tests("verdicts", "a_claim_need_not_use_an_overshoot"),
        ),
        (
            "a claim may pass a kink",
            "< tableau.error(j) for j in self._hidden",
            "is None for j in self._hidden",
            FLAT,
        ),
    ),
    *in_file(
        "_proof/exact/stationary.py",
        (
            "any loss has linear equations",
            "if not rational.problem.squared:\n            msg",
            "if False:\n            msg",
            SHORTCUTS,
        ),
    ),
    *in_file(
        "_proof/verifier.py",
        (
            "any loss has a rough Gram matrix",
            "self.problem.squared and enclosure",
            "enclosure",
            SHORTCUTS,
        ),
    ),
]
