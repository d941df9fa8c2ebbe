"""What the solver is asked for, apart from the curves and the tolerance."""

from dataclasses import dataclass

from fairviz.numerics.change_limits import ChangeLimits
from fairviz.numerics.curves import Floats
from fairviz.numerics.fit_grid import FitGrid
from fairviz.numerics.losses import Loss
from fairviz.numerics.solvers.path import Path


@dataclass(frozen=True, eq=False)
class Terms:
    norm: float
    loss: Loss
    targets: Floats | None  # from outcomes, at the grid's ranks; None with plug-in cost
    bounds: tuple[float, float]
    limits: ChangeLimits | None
    keep_ties: bool

    def path(self, grid: FitGrid) -> Path:
        curves = grid.curves
        limits = None if self.limits is None else self.limits.around_measured(curves)
        return Path(
            curves,
            grid.shares,
            self.norm,
            self.loss,
            self.targets,
            self.bounds,
            self.keep_ties,
            grid.masses,
            limits,
        )
