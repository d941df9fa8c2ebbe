"""A stored replication, read back: one split's results along the tolerance, for one norm."""

from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.measurement import Measurement
from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pairs
from fairviz.plotting.curve_charts import CurveCharts
from fairviz.plotting.formats import NORM_NAMES
from fairviz.studies.trials import Record


@dataclass(frozen=True, eq=False)
class RecordedPath:
    norm: float
    names: list[str]
    taus: Floats
    raw: Measurement
    measurements: list[Measurement]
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
        return np.array([measurement.gap for measurement in self.measurements])

    def metric(self, name: str) -> Floats:
        return np.array([measurement.metrics[name] for measurement in self.measurements])

    def at(self, tau: float | None) -> Measurement:
        """The measurement at the nearest solved τ. None means the unadjusted model."""
        return self.raw if tau is None else self.measurements[int(np.abs(self.taus - tau).argmin())]

    def curve_charts(self, unit: str) -> CurveCharts:
        return CurveCharts(self.curves[0], self.names, unit, range(len(self.names)))


def paths_by_norm(records: list[Record]) -> dict[float, list[RecordedPath]]:
    """Each norm's paths, in the order of the records."""
    found: dict[float, list[RecordedPath]] = {}
    for path in (_recorded(stored) for record in records for stored in record["paths"]):
        found.setdefault(path.norm, []).append(path)
    return found


def _recorded(stored: Record) -> RecordedPath:
    return RecordedPath(
        float(stored["norm"]),
        stored["names"],
        np.array(stored["taus"]),
        _measurement(stored["raw"]),
        list(map(_measurement, stored["measurements"])),
        stored["binding_pairs"],
        np.array(stored["curves"]),
    )


def _measurement(stored: Record) -> Measurement:
    fields: Record = {name: np.array(v) if isinstance(v, list) else v for name, v in stored.items()}
    return Measurement(**fields)
