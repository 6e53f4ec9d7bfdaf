"""Time to the exact signs: one penalty, a path, and the homotopy."""

import time
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import lasso_witness as lw

from . import peers
from .report import SCIKIT_LEARN
from .timing import race, seconds


def wrong_signs(coef, exact):
    return np.count_nonzero(np.sign(coef) != np.sign(exact), axis=-1)


def loosest_exact(solver, work, exact, tolerances, to_beat):
    """Return the call at the loosest tolerance with the right signs, if it is in the race."""
    for tol in tolerances:
        start = time.perf_counter()
        if not wrong_signs(solver(work, tol), exact).any():
            return partial(solver, work, tol), time.perf_counter() - start
        # A tighter tolerance only costs more.
        if time.perf_counter() - start > 4 * to_beat:
            break
    return None, np.inf


def exact_calls(solvers, work, exact, tolerances, to_beat=np.inf):
    calls = {}
    for name, solver in solvers.items():
        call, elapsed = loosest_exact(solver, work, exact, tolerances, to_beat)
        if call:
            calls[name], to_beat = call, min(to_beat, elapsed)
    return calls, to_beat


def floor(work, support):
    """One pass over X, and the Gram matrix and factorisation of the support."""
    work.X.T @ work.y
    gram = (block := work.X[:, support]).T @ block
    np.linalg.cholesky(gram.toarray() if sparse.issparse(gram) else gram)


def single(work):
    ours = partial(lw.lasso, work.X, work.y, work.lam)
    fit = ours()
    assert fit.certificate.status == "proved"
    defaults = {name: wrong_signs(f(work, None), fit.coef) for name, f in peers.ITERATIVE.items()}
    calls, to_beat = exact_calls(peers.direct(work), work, fit.coef, [None])
    iterative = dict(reversed(peers.ITERATIVE.items()))
    calls |= exact_calls(iterative, work, fit.coef, peers.TOLERANCES, to_beat)[0]
    extra = {"floor": partial(floor, work, fit.support)}
    extra["default"] = partial(peers.scikit_learn, work, None)
    one = race({"ours": ours, **extra, **calls})
    best = min(calls, key=one.get)
    close = {name: call for name, call in calls.items() if one[name] < 2 * one[best]}
    with threadpool_limits(2):
        two = race({"ours": ours, **close})
    return {
        "workload": work.name,
        "n × p": f"{work.n} × {work.p}",
        "selected": len(fit.support),
        "ours, ms": 1e3 * one["ours"],
        "fastest peer": best,
        "peer / ours": one[best] / one["ours"],
        SCIKIT_LEARN: 1e3 * one["default"],
        "peer / ours, two threads": min(two[name] for name in close) / two["ours"],
        "ours / floor": one["ours"] / one["floor"],
        "wrong signs at defaults": defaults,
    }


def layouts(work):
    """Our time for other ways of holding a dense X, over our time for Fortran order."""
    names = [f"x{j}" for j in range(work.p)]
    whole = pd.DataFrame(work.X, columns=names)
    # This is how read_csv leaves a frame: every column in an array of its own.
    split = pd.DataFrame(dict(zip(names, work.X.T.copy(), strict=True)), copy=False)
    stored = {"C order": np.ascontiguousarray(work.X), "frame": whole, "split frame": split}
    calls = {name: partial(lw.lasso, X, work.y, work.lam) for name, X in stored.items()}
    calls["its to_numpy"] = split.to_numpy
    for call in calls.values():
        call()  # the first use of fresh memory is slow, whatever the layout
    times = race({"Fortran": partial(lw.lasso, work.X, work.y, work.lam), **calls}, budget=0.5)
    ratios = {f"{name} / Fortran": times[name] / times["Fortran"] for name in calls}
    return {"workload": work.name, **ratios}


def options(work):
    """Our time with each of the usual options, over our time with none."""
    weights = np.random.default_rng(0).uniform(0.5, 1.5, work.n)
    fit = partial(lw.lasso, work.X, work.y)
    standard = {"intercept": True, "standardize": True}
    lam = lw.lam_max(work.X, work.y, **standard) / work.ratio
    calls = {
        "intercept": partial(fit, work.lam, intercept=True),
        "weights": partial(fit, work.lam, sample_weight=weights),
        "intercept and standardize": partial(fit, lam, **standard),
    }
    for call in calls.values():
        call()  # an option may have kernels of its own to compile
    times = race({"none": partial(fit, work.lam), **calls}, budget=0.5)
    return {"workload": work.name} | {
        f"{name} / none": times[name] / times["none"] for name in calls
    }


def path(work):
    ours = partial(lw.lasso_path, work.X, work.y, work.lams)
    result = ours()
    assert all(certificate.status == "proved" for certificate in result.certificates)
    lars = partial(peers.lars_knots, work, work.lams[-1])
    lars_wrong = np.count_nonzero(wrong_signs(peers.lars_on_grid(work, lars()), result.coefs))
    to_beat = seconds(lars)
    calls = exact_calls(peers.ITERATIVE_PATHS, work, result.coefs, peers.TOLERANCES[3:], to_beat)[0]
    calls["lars_path"] = lars
    defaults = {
        f"{name} at its defaults": partial(solver, work, None)
        for name, solver in peers.ITERATIVE_PATHS.items()
    }
    # A slow peer needs time for several laps, or a busy moment would count against it.
    one = race({"ours": ours, **calls, **defaults}, budget=3.0)
    best = min(calls, key=one.get)
    row = {"workload": work.name, "ours, ms": 1e3 * one["ours"], "fastest exact peer": best}
    row |= {"peer / ours": one[best] / one["ours"]}
    row |= {f"{name}, ms": 1e3 * one[name] for name in defaults}
    wrong = {n: np.count_nonzero(wrong_signs(call(), result.coefs)) for n, call in defaults.items()}
    return row | {"penalties with wrong signs": {"lars_path": lars_wrong} | wrong}


def homotopy(work):
    row = {"workload": work.name}
    for title, lam_min in (("to lam_max/100", work.lams[-1]), ("to 0", 0.0)):
        ours = partial(lw.homotopy, work.X, work.y, lam_min=lam_min)
        times = race({"ours": ours, "peer": partial(peers.lars_knots, work, lam_min)})
        row[f"lars_path / ours, {title}"] = times["peer"] / times["ours"]
    return row


def threads(work, with_path):
    """Our time on two threads over our time on one, taking turns."""
    row = {"workload": work.name, "two threads / one, one lam": "", "two threads / one, path": ""}
    jobs = {"two threads / one, one lam": partial(lw.lasso, work.X, work.y, work.lam)}
    if with_path:
        jobs["two threads / one, path"] = partial(lw.lasso_path, work.X, work.y, work.lams)
    for title, job in jobs.items():
        best = {1: np.inf, 2: np.inf}
        for count in (1, 2) * 3:
            with threadpool_limits(count):
                best[count] = min(best[count], race({count: job}, budget=0.3)[count])
        row[title] = best[2] / best[1]
    return row
