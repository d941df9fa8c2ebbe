"""Smoothed densities, read off quantile curves so that their cost is free of the row count."""

import numpy as np

from fairviz.numerics.curves import Floats, percentiles_of

GRID_POINTS = 120


class Smoother:
    """A Gaussian kernel on a fixed grid, so that every frame of a drag is smoothed alike."""

    def __init__(self, curves: Floats, extremes: tuple[float, float], domain: tuple[float, float]) -> None:
        spread = np.median(np.subtract(*percentiles_of(curves, [75, 25]))) / 1.34
        low, high = extremes
        width = (high - low) or 1.0
        # Silverman's rule, kept wide enough for the grid to resolve it.
        bandwidth = max(0.9 * spread * min(curves.shape[1], 500) ** -0.2, 1.5 * width / GRID_POINTS)
        first, last = np.clip([low - 2.5 * bandwidth, high + 2.5 * bandwidth], *domain)
        self.grid = np.linspace(first, last, GRID_POINTS)
        # What would spill out of the domain is reflected back in.
        sources = np.array([self.grid, *(2 * end - self.grid for end in domain if np.isfinite(end))])[:, None]
        self._kernel = np.exp(-(((self.grid[:, None] - sources) / bandwidth) ** 2) / 2).sum(axis=0)
        self._kernel /= bandwidth * np.sqrt(2 * np.pi)

    def density(self, curve: Floats) -> Floats:
        places = (curve - self.grid[0]) / (self.grid[1] - self.grid[0])
        places = places[(places >= 0) & (places < GRID_POINTS - 1 + 1e-9)]
        cells = places.astype(np.intp)
        onward = np.bincount(cells, places - cells, GRID_POINTS)
        mass = np.bincount(cells, minlength=GRID_POINTS) - onward
        mass[1:] += onward[:-1]
        return self._kernel @ mass / len(curve)
