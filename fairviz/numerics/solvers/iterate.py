"""Where the primal-dual method stands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairviz.numerics.curves import Floats, Indices, blended
from fairviz.numerics.distances import pairs
from fairviz.numerics.problem import Problem
from fairviz.numerics.solvers.differences import differences_for
from fairviz.numerics.solvers.pair_choice import FEW_GROUPS

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Iterate:
    """Values and multipliers, a row for each tolerance: solutions, or starts for nearby tolerances."""

    values: Floats
    constraints: Indices  # pairs or, under W∞, groups
    multipliers: Floats  # (rows, constraints, differences)

    @classmethod
    def without_multipliers(cls, problem: Problem, values: Floats) -> "Iterate":
        n_groups = problem.blocks.n_groups
        if problem.norm == np.inf:
            count = n_groups
        else:
            count = len(pairs(n_groups)[0]) if n_groups <= FEW_GROUPS else 0
        width = differences_for(problem, np.arange(count)).masses.shape[-1]
        return cls(values, np.arange(count), np.zeros((len(values), count, width)))

    @classmethod
    def stack(cls, parts: "list[Iterate]") -> "Iterate":
        values, multipliers = [part.values for part in parts], [part.multipliers for part in parts]
        return cls(np.concatenate(values), parts[0].constraints, np.concatenate(multipliers))

    def __getitem__(self, rows: Indices | Mask | slice) -> "Iterate":
        return Iterate(self.values[rows], self.constraints, self.multipliers[rows])

    def widened(self, constraints: Indices) -> "Iterate":
        if np.array_equal(constraints, self.constraints):
            return self
        union = np.union1d(self.constraints, constraints)
        multipliers = np.zeros((len(self.values), len(union), self.multipliers.shape[2]))
        multipliers[:, np.searchsorted(union, self.constraints)] = self.multipliers
        return Iterate(self.values, union, multipliers)

    def blend(self, other: "Iterate", shares: Floats) -> "Iterate":
        one, two = self.widened(other.constraints), other.widened(self.constraints)
        return Iterate(
            blended(one.values, two.values, shares[:, None]),
            one.constraints,
            blended(one.multipliers, two.multipliers, shares[:, None, None]),
        )
