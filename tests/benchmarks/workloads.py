"""The benchmark's problems. Dense X is in Fortran order, which is what the peers are best at."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal, sparse, special

from lasso_witness.losses import Logistic, Poisson

# name: n, p, correlation of neighbouring columns, true non-zeros, lam_max / lam
GAUSSIAN = {
    "independent": (500, 5000, 0.0, 50, 20),
    "correlated": (500, 5000, 0.9, 50, 100),
    "wide": (72, 7129, 0.8, 10, 100),
    "tall": (20000, 500, 0.9, 50, 1000),
    "large": (2000, 20000, 0.5, 100, 50),
}
# Small or well-conditioned problems, where a peer reaches the signs in a few sweeps.
EASY = {
    "tiny": (100, 50, 0.5, 5, 20),
    "small": (200, 1000, 0.7, 20, 10),
    "square": (1000, 1000, 0.3, 30, 50),
    "few selected": (300, 20000, 0.0, 10, 5),
    "tall, few selected": (5000, 300, 0.5, 20, 10),
    "narrow": (50000, 50, 0.5, 10, 100),
}
# name: n, p, density, true non-zeros, lam_max / lam
SPARSE = {
    "sparse": (20000, 50000, 1e-3, 500, 20),
    "million": (20000, 1000000, 5e-4, 500, 10),
}
# name: file, response, first predictor, lam_max / lam
REAL = {
    "riboflavin": ("riboflavin.csv.gz", "y", 1, 100),
    "wheat": ("wheat.csv.gz", "yield_env1", 4, 20),
    "gasoline": ("gasoline.csv", "octane", 1, 1000),
}
# More gene data with few rows, for the paths alone.
GENES = {
    "leukemia, squared": ("leukemia.csv.gz", "aml", 1, 100),
    "eyedata": ("eyedata.csv", "y", 1, 100),
}
EASY_REAL = {"diabetes_lars64": ("diabetes_lars64.csv", "y", 1, 100)}
EASY_ONES = [*EASY, *EASY_REAL]
SINGLE = [*GAUSSIAN, *SPARSE, *REAL]
WITH_OPTIONS = ["independent", "wide", "tall", "sparse", "wheat", "narrow"]
PATHS = ["independent", "correlated", "wide", "riboflavin", *GENES]
# With two classes or counts, and an intercept. The fields are those of GAUSSIAN and REAL.
CLASSES = {
    "correlated classes": (500, 5000, 0.9, 20, 30),
    "tall classes": (10000, 200, 0.5, 20, 100),
}
COUNTS = {
    "wide counts": (500, 2000, 0.5, 20, 30),
    "tall counts": (10000, 200, 0.5, 20, 100),
}
REAL_CLASSES = {
    "leukemia": ("leukemia.csv.gz", "aml", 1, 100),
    "wheat classes": ("wheat.csv.gz", "yield_env1", 4, 20),
}
TEXT = {f"we8there, 1/{ratio}": ratio for ratio in (10, 30, 100)}
LOGISTIC = [*REAL_CLASSES, *CLASSES]


@dataclass
class Workload:
    name: str
    X: object
    y: np.ndarray
    ratio: float
    loss: object = None  # None for the squared loss, with no intercept

    def __post_init__(self):
        self.n, self.p = self.X.shape
        residual = self.y if self.loss is None else self.y - self.y.mean()
        self.lam_max = np.abs(self.X.T @ residual).max() / self.n
        self.lam = self.lam_max / self.ratio
        self.lams = self.lam_max * np.geomspace(0.999, 0.01, 100)


def gaussian(rng, n, p, rho):
    draws = rng.standard_normal((p, n))
    draws[1:] *= np.sqrt(1 - rho**2)
    return np.asfortranarray(signal.lfilter([1], [1, -rho], draws, axis=0).T)


def scattered(rng, n, p, density):
    size = round(n * p * density)
    places = rng.integers(n, size=size, dtype=np.int32), rng.integers(p, size=size, dtype=np.int32)
    return sparse.csc_matrix((rng.standard_normal(size), places), shape=(n, p))


def true_signal(rng, X, k):
    truth = np.zeros(X.shape[1])
    truth[rng.choice(len(truth), k, replace=False)] = rng.choice([-1, 1], k) * rng.uniform(1, 2, k)
    return X @ truth


def respond(rng, X, k):
    clean = true_signal(rng, X, k)
    return clean + clean.std() / 5 * rng.standard_normal(len(clean))


def load(name, folder, seed):
    """Return a workload, or None with a message if its data are absent."""
    if name not in REAL | EASY_REAL | GENES | REAL_CLASSES | TEXT:
        return draw(name, np.random.default_rng(seed))
    file = (
        "we8there_counts.csv"
        if name in TEXT
        else (REAL | EASY_REAL | GENES | REAL_CLASSES)[name][0]
    )
    if folder is None or not (Path(folder) / file).exists():
        print(f"Skipping {name}: pass --data with the folder that holds {file}.")
        return None
    table = pd.read_csv(Path(folder) / file)
    if name in TEXT:
        rows, columns, counts = table.to_numpy(np.int32).T
        liked = pd.read_csv(Path(folder) / "we8there_ratings.csv")["overall"].to_numpy() > 3
        X = sparse.csc_matrix((counts.astype(float), (rows, columns)))
        return Workload(name, X, liked.astype(float), TEXT[name], Logistic())
    _, response, first, ratio = (REAL | EASY_REAL | GENES | REAL_CLASSES)[name]
    X, y = table.to_numpy(float)[:, first:], table[response].to_numpy(float)
    X = np.asfortranarray((X - X.mean(0)) / X.std(0))
    if name in REAL_CLASSES:
        return Workload(name, X, (y > 0).astype(float), ratio, Logistic())
    return Workload(name, X, y - y.mean(), ratio)


def draw(name, rng):
    *shape, k, ratio = (GAUSSIAN | EASY | SPARSE | CLASSES | COUNTS)[name]
    X = (scattered if name in SPARSE else gaussian)(rng, *shape)
    if name in CLASSES:
        labels = rng.binomial(1, special.expit(true_signal(rng, X, k)))
        return Workload(name, X, labels.astype(float), ratio, Logistic())
    if name in COUNTS:
        clean = true_signal(rng, X, k)
        counts = rng.poisson(np.exp(1 + clean / clean.std()))
        return Workload(name, X, counts.astype(float), ratio, Poisson())
    return Workload(name, X, respond(rng, X, k), ratio)
