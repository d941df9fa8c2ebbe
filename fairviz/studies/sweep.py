"""A stored replication, read back: one split's results along the tolerance, for one norm."""

from dataclasses import dataclass

import numpy as np

from fairviz.core.curves import Floats
from fairviz.core.distances import pairs
from fairviz.figures.curves import CurveCharts
from fairviz.figures.formats import NORM_NAMES
from fairviz.frontier import Reading
from fairviz.studies.trials import Record


@dataclass(frozen=True, eq=False)
class Sweep:
    norm: float
    names: list[str]
    taus: Floats
    raw: Reading
    readings: list[Reading]
    binding_pairs: list[list[list[int]]]  # per τ, the groups in each pair that holds the rule back
    curves: Floats  # before, and after at τ = 0.5; empty after the first seed

    @property
    def norm_name(self) -> str:
        return NORM_NAMES[self.norm]

    @property
    def norm_slug(self) -> str:
        return f"w{self.norm:g}"

    @property
    def pair_names(self) -> list[str]:
        return [
            f"{self.names[k]} against {self.names[m]}" for k, m in zip(*pairs(len(self.names)), strict=True)
        ]

    @property
    def gaps(self) -> Floats:
        return np.array([reading.gap for reading in self.readings])

    def metric(self, name: str) -> Floats:
        return np.array([reading.metrics[name] for reading in self.readings])

    def at(self, tau: float | None) -> Reading:
        """The reading at the nearest solved τ. None means the unadjusted model."""
        return self.raw if tau is None else self.readings[int(np.abs(self.taus - tau).argmin())]

    def curve_charts(self, unit: str) -> CurveCharts:
        return CurveCharts(self.curves[0], self.names, unit, range(len(self.names)))


def sweeps_by_norm(records: list[Record]) -> dict[float, list[Sweep]]:
    """Each norm's sweeps, in the order of the records."""
    found: dict[float, list[Sweep]] = {}
    for sweep in (_sweep(stored) for record in records for stored in record["sweeps"]):
        found.setdefault(sweep.norm, []).append(sweep)
    return found


def _sweep(stored: Record) -> Sweep:
    return Sweep(
        float(stored["norm"]),
        stored["names"],
        np.array(stored["taus"]),
        _reading(stored["raw"]),
        list(map(_reading, stored["readings"])),
        stored["binding_pairs"],
        np.array(stored["curves"]),
    )


def _reading(stored: Record) -> Reading:
    fields: Record = {name: np.array(v) if isinstance(v, list) else v for name, v in stored.items()}
    return Reading(**fields)
