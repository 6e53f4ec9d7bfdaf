"""Trials for designs with finitely many possible rows, in which exact ties really occur.

Every quantity that is within its rounding error of a tie is set to the tie before it is used.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._model.operators import as_operator
from .._model.rounding import rounding_level
from .._support.arrays import Floats, Indices, Mask, Matrix, to_dense
from .._theory.restricted import DependentColumnsError, factor
from .covariances import other_columns, require_drawable
from .trials import Draws, Population, Sampler

MAX_SUPPORT_ENTRIES = 10**8
_BYTES_AT_ONCE = 2**22
# Above this smallest eigenvalue of the support's correlations, normal equations lose few digits.
_WELL_CONDITIONED = 1e-3


@dataclass(frozen=True)
class _SupportFit:
    """``d`` and ``c`` of a column are its products with the two ``probes``."""

    full_rank: Mask
    error: Floats
    shrinkage: Floats
    probes: Floats  # (count, 2, rows)
    blur: Floats  # (count, 2): the rounding error of each product, for entries of size 1

    def draws(self, products: Floats, sizes: Floats | float) -> Draws:
        d, c = products[:, 0], products[:, 1]
        tied = np.abs(np.abs(d) - 1) <= self.blur[:, :1] * sizes
        d[tied] = np.sign(d[tied])
        c[np.abs(c) <= self.blur[:, 1:] * sizes] = 0.0
        return Draws(self.full_rank, self.error, self.shrinkage, c, d)


def _fit_support(columns: Floats, signs: Floats, noise: Floats, n: int) -> _SupportFit:
    """Solve on the support; ``columns`` has shape (count, k, rows) and ``noise`` (count, rows)."""
    count, k, rows = columns.shape
    gram = columns @ columns.mT
    lengths = np.sqrt(np.einsum("ijj->ij", gram))[..., None]
    lengths[lengths == 0] = 1.0
    gram /= lengths * lengths.mT
    spectrum = np.linalg.eigvalsh(gram)
    easy = spectrum[:, 0] > _WELL_CONDITIONED
    gram[~easy] = np.eye(k)
    right = np.stack([np.broadcast_to(signs, (count, k)), (columns @ noise[..., None])[..., 0]], 2)
    solved = (np.linalg.solve(gram, right / lengths) / lengths).mT
    probes = solved @ columns
    condition = spectrum[:, -1] / np.maximum(spectrum[:, 0], _WELL_CONDITIONED)
    full_rank = np.ones(count, dtype=bool)
    for trial in np.flatnonzero(~easy):
        try:
            basis, inverse = factor(columns[trial].T, np.arange(k))
        except DependentColumnsError:
            full_rank[trial] = False
            continue
        inner = np.stack([signs @ inverse, noise[trial] @ basis])
        solved[trial], probes[trial] = inner @ inverse.T, inner @ basis.T
        condition[trial] = np.linalg.norm(inverse * lengths[trial], axis=1).sum()
    sizes = np.stack([np.linalg.norm(probes[:, 0], axis=1), np.linalg.norm(noise, axis=1) / n], 1)
    probes[:, 1] = (noise - probes[:, 1]) / n
    blur = 4 * rounding_level(rows, k) * math.sqrt(n) * condition[:, None] * sizes
    return _SupportFit(full_rank, solved[:, 1], n * solved[:, 0], probes, blur)


def _random_bytes(count: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    return rng.integers(2**64, size=-(-count // 8), dtype="<u8").view(np.uint8)[:count]


def random_signs(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Draw independent entries ±1, at one random bit each."""
    size = math.prod(shape)
    bits = np.unpackbits(_random_bytes(-(-size // 8), rng), count=size).view(np.int8)
    return (2 * bits - 1).astype(np.float64).reshape(shape)


class RademacherSampler(Sampler):
    """The columns off the support stay packed, eight entries to a byte."""

    def __init__(self, p: int, signal: Floats) -> None:
        require_drawable(p)
        self.others, self.signal, self.population = p - len(signal), signal, Population()

    def width(self, n: int, lam: float | None) -> int:
        """Count the support's entries and two numbers for each other column."""
        if n * len(self.signal) > MAX_SUPPORT_ENTRIES:
            msg = (
                f"n·k is {n * len(self.signal)}, but a Rademacher trial holds that many numbers "
                f"and is limited to {MAX_SUPPORT_ENTRIES}. A Gaussian design takes any n."
            )
            raise ValueError(msg)
        return n * (len(self.signal) + 3) + 2 * self.others

    def draw(self, n: int, count: int, rng: np.random.Generator) -> Draws:
        """Draw the support's columns, then multiply the others into the two probes."""
        from .packed_signs import add_products

        columns = random_signs((count, len(self.signal), n), rng)
        fit = _fit_support(columns, np.sign(self.signal), rng.standard_normal((count, n)), n)
        products, table = np.zeros((count, self.others, 2)), np.empty((256, 2))
        step = 8 * max(1, _BYTES_AT_ONCE // max(1, count * self.others))
        for start in range(0, n, step):
            probes = np.ascontiguousarray(fit.probes[..., start : start + step])
            shape = count, -(-probes.shape[2] // 8), self.others
            packed = _random_bytes(math.prod(shape), rng).reshape(shape)
            add_products(packed, probes, products, table)
        return fit.draws(products.mT, 1.0)


class ResampledSampler(Sampler):
    """A row drawn m times acts as one row scaled by √m, so the cost stops growing with n."""

    def __init__(self, pilot: Matrix, support: Indices, signal: Floats) -> None:
        self.pilot, self.signal = pilot, signal
        self.columns = other_columns(pilot.shape[1], support)
        self.on_support = np.ascontiguousarray(to_dense(pilot[:, support]))
        self.sizes = as_operator(pilot).maxima()[self.columns]
        rows = len(self.on_support)
        try:
            factor(self.on_support, support)
        except DependentColumnsError as dependent:
            self.population = Population(math.nan, dependent.column)
            return
        fit = _fit_support(self.on_support.T[None], np.sign(signal), np.zeros((1, rows)), rows)
        d = fit.draws((fit.probes[0] @ pilot)[None][..., self.columns], self.sizes).d[0]
        variance = float(np.median(as_operator(self.on_support).norms())) ** 2 / rows
        self.population = Population.worst_of(d, self.columns, variance)

    def _rows(self, n: int) -> int:
        return n if 4 * n < len(self.on_support) else len(self.on_support)

    def width(self, n: int, lam: float | None) -> int:
        """Count the support's entries and two numbers for each column."""
        return self._rows(n) * (len(self.signal) + 3) + 2 * int(self.pilot.shape[1])

    def draw(self, n: int, count: int, rng: np.random.Generator) -> Draws:
        """Draw the rows by number if they are few, and otherwise how often each one occurs."""
        total, rows, signs = len(self.on_support), self._rows(n), np.sign(self.signal)
        noise = rng.standard_normal((count, rows))
        if rows < total:
            chosen = rng.integers(total, size=(count, n))
            fit = _fit_support(self.on_support[chosen].mT, signs, noise, n)
            layout = np.repeat(chosen, 2, axis=0).ravel(), n * np.arange(2 * count + 1)
            probes = csr_array((fit.probes.ravel(), *layout), shape=(2 * count, total))
        else:
            weights = np.sqrt(rng.multinomial(n, np.full(total, 1 / total), size=(count, 1)))
            fit = _fit_support(self.on_support.T * weights, signs, noise, n)
            probes = (fit.probes * weights).reshape(2 * count, total)
        products = to_dense(probes @ self.pilot).reshape(count, 2, -1)
        return fit.draws(products[..., self.columns], self.sizes)
