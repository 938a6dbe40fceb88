"""The distribution of a weighted sum of independent posteriors.

Each posterior is sampled on a lattice whose step is the same for all of a student's
categories, and the lattices are convolved. The result is then shifted and stretched to the
exact mean and sd, which removes the lattice's leading error. Nothing is drawn at random.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.grading.posterior import Ability

_SHORTEST_STEP, _LONGEST_STEP = 0.0001, 0.004
_SIZES = np.array([128, 192, 256, 384, 512, 768, 1024, 2048, 4096, 8192])
_BLOCK = 256


class WeightedSum:
    """For each student, the sum of their abilities times `shares` (students by abilities)."""

    def __init__(self, abilities: Sequence[Ability], shares: Floats) -> None:
        self._abilities, self._shares = abilities, shares
        self.mean = self._weighted([ability.figure("mean") for ability in abilities]).sum(axis=1)
        self._sds = self._weighted([ability.figure("sd") for ability in abilities])
        self.sd: Floats = np.sqrt((self._sds**2).sum(axis=1))

    @cached_property
    def window(self) -> tuple[Floats, Floats]:
        """The lowest and the highest sum that have any chance worth counting."""
        low, high = (
            self._weighted([each.posterior.window[end][each.rows] for each in self._abilities]).sum(
                axis=1
            )
            for end in (0, 1)
        )
        return low, high

    def spread(self, probabilities: Sequence[float], limits: Floats) -> tuple[Floats, Floats]:
        """Return the quantiles, and the chance of being under each of a student's `limits`."""
        low, high = self.window
        width = high - low
        # A student's lattice depends on their own scores alone, never on a classmate's.
        parts = (self._shares > 0).sum(axis=1)
        is_far_out = max(abs(each - 0.5) for each in probabilities) > 0.48
        needed = np.maximum(width / self._steps(), 16 * parts) * (3 if is_far_out else 1) + parts
        needed = np.maximum(needed, limits.shape[1])
        sizes = _SIZES[np.minimum(np.searchsorted(_SIZES, needed), len(_SIZES) - 1)] * (width > 0)
        quantiles = np.full((len(width), len(probabilities)), np.nan)
        under = np.full(limits.shape, np.nan)
        for size in set(sizes.tolist()) - {0}:
            alike = np.flatnonzero(sizes == size)
            for rows in np.split(alike, range(_BLOCK, len(alike), _BLOCK)):
                lattice = self._lattice(rows, size, width[rows] / (size - parts[rows]))
                mean, stretch = self.mean[rows, None], self.sd[rows, None] / lattice.sd
                quantiles[rows] = mean + stretch * (lattice.quantiles(probabilities) - lattice.mean)
                under[rows] = lattice.under(lattice.mean + (limits[rows] - mean) / stretch)
        under[limits <= low[:, None]] = 0
        under[limits >= high[:, None]] = 1
        return np.clip(quantiles, low[:, None], high[:, None]), under

    def _weighted(self, figures: list[Floats]) -> Floats:
        return self._shares * np.array(figures).T

    def _steps(self) -> Floats:
        """Return the longest step that each student's lattice can have.

        A posterior that is cut off at 0 or 1 has a sharp edge, which only the other posteriors
        blur. The step must resolve that blur.
        """
        blur = np.sqrt(np.maximum(self.sd[:, None] ** 2 - self._sds**2, 0))
        is_cut_off = np.column_stack(
            [each.posterior.is_cut_off[each.rows] for each in self._abilities]
        )
        steps = np.minimum(np.where(blur > 1e-7, blur / 8, np.inf), self.sd[:, None] / 12)
        longest: Floats = np.where(is_cut_off & (self._shares > 0), steps, np.inf).min(axis=1)
        return longest.clip(_SHORTEST_STEP, _LONGEST_STEP)

    def _lattice(self, students: Ints, size: int, step: Floats) -> "_Lattice":
        spectrum = np.ones((len(students), size // 2 + 1), dtype=complex)
        length = np.ones(len(students), dtype=np.intp)
        for (posterior, rows), shares in zip(
            self._abilities, self._shares[students].T, strict=True
        ):
            rows = rows[students]
            low, high = (end[rows] for end in posterior.window)
            own_step = np.divide(step, shares, out=high - low, where=shares > 0)
            cells = np.maximum(np.ceil((high - low) / own_step - 1e-9), 1).astype(np.intp)
            # The lattice lines up with the end of the scale that the density is piled against.
            start = np.where(posterior.mode[rows] < 0.5, low, high - cells * own_step)
            edges = start[:, None] + own_step[:, None] * np.arange(cells.max() + 1)
            np.minimum(np.maximum(edges, low[:, None], out=edges), high[:, None], out=edges)
            masses = posterior.density((edges[:, 1:] + edges[:, :-1]) / 2, rows)
            masses *= np.diff(edges)
            masses /= (posterior.area[rows])[:, None]
            spectrum *= np.fft.rfft(masses, size)
            length += cells - 1
        return _Lattice(np.fft.irfft(spectrum, size), length)


class _Lattice:
    """Masses on the cells 0 to 1, 1 to 2 and so on, of which each row uses `length`."""

    def __init__(self, masses: Floats, length: Ints) -> None:
        self._length = length[:, None]
        self._cumulative = np.zeros((len(masses), masses.shape[1] + 1))
        np.cumsum(masses, axis=1, out=self._cumulative[:, 1:])
        total = self._cumulative[:, -1:].copy()
        self._cumulative /= total
        centres = np.arange(masses.shape[1]) + 0.5
        self.mean: Floats = np.einsum("ij,j->i", masses, centres)[:, None] / total
        square = np.einsum("ij,j->i", masses, centres**2)[:, None] / total
        self.sd: Floats = np.sqrt(square - self.mean**2 - 1 / 12)  # Sheppard's correction

    def under(self, position: Floats) -> Floats:
        """Return the mass under each position, by a cubic through the nearest four edges."""
        position = np.clip(position, 0, self._length)
        first = np.clip(position.astype(np.intp) - 1, 0, self._length - 3)
        rows = np.arange(len(position))[:, None]
        a, b, c, d = (self._cumulative[rows, first + offset] for offset in range(4))
        u = position - first
        cubic = a + u * (
            b - a + (u - 1) / 2 * (c - 2 * b + a + (u - 2) / 3 * (d - 3 * c + 3 * b - a))
        )
        return np.clip(cubic, 0, 1)  # type: ignore[no-any-return]

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        """Return the position with each probability under it."""
        cell = np.column_stack(
            [(self._cumulative >= each).argmax(axis=1) - 1 for each in probabilities]
        )
        rows = np.arange(len(cell))[:, None]
        mass = self._cumulative[rows, cell + 1] - self._cumulative[rows, cell]
        position: Floats = cell + (probabilities - self._cumulative[rows, cell]) / mass
        for _ in range(2):
            position -= (self.under(position) - probabilities) / mass
        return position
