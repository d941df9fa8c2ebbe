"""The results at every group's knots for a step along the solver's path, and at that path's two ends."""

from dataclasses import replace

import numpy as np
from propcache import cached_property

from fairviz.numerics.curves import Floats, blended
from fairviz.numerics.easing import eased, widest_distance
from fairviz.numerics.knot_results import KnotResults
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.solvers.path import Path
from fairviz.system.progress import Progress, silent

# As shares of the gap before adjustment:
PARITY_SLACK = 0.02  # what may remain at ε = 0, where rows of different groups never quite share a rank
PARITY_AIM = 0.018
NOISE = 1e-9

TRIAL_STEPS = np.array([1, 2, 4, 8]) / 32
WORTH_THE_SLACK = 2 / 3  # exact parity gives way to near parity that costs less than this share of it


class KnotSteps:
    """``widest_gap`` is the whole rule's gap before adjustment, of which the slacks are shares."""

    def __init__(self, results: KnotResults, baseline_pairs: Floats, widest_gap: float) -> None:
        self.results, self._grid = results, results.grid
        self._baseline_pairs, self._widest_gap = baseline_pairs, widest_gap

    @property
    def path(self) -> Path:
        return self.results.path

    @cached_property
    def free_gap(self) -> float:
        """The gap with no tolerance to meet."""
        return float(self.free[1].max())

    @cached_property
    def least_epsilon(self) -> float:
        least = float(self.tightest[1].max())
        reached = not self._caps_forbid_parity and least <= PARITY_SLACK * self.scale
        return 0.0 if reached else min(least, self.free_gap)

    def at(self, steps: Floats, rough: bool, eases: bool = False) -> Floats:
        """Results at steps from the solver's least tolerance (0) to the one that binds nobody (1)."""
        return self.read(self.solve(steps, rough), steps, eases)

    def solve(self, steps: Floats, rough: bool, progress: Progress = silent) -> Floats:
        """The solver's curves at those steps, which are empty where the knots do without them."""
        if self._is_straight:
            return np.empty((len(steps), 0))
        least, free = self.path.least_epsilon, self.path.problem.free_gap
        return self.path.solve_many([blended(least, free, step) for step in steps.tolist()], rough, progress)

    def read(self, curves: Floats, steps: Floats, eases: bool = False) -> Floats:
        """The results of those curves."""
        results = self.results
        fading = (1 - steps / self.easing_reach).clip(0)[:, None] if eases else None
        if self._is_straight:
            values = np.array([1 - steps, steps]).T @ np.array([self._parity[0], results.scores])
            if fading is not None:
                closer = results.read(self.path.tightest_curves[None] + self._easing)
                values += fading * (closer - self._parity)
            return results.finished(values)
        if fading is not None:
            change = fading * self._easing
            if results.norm == np.inf:  # where rows well within the tolerance stay put
                harmless = steps[:, None] * (self.free_gap / 4)
                change -= change.clip(-harmless, harmless)
            curves = np.maximum.accumulate(curves + change[:, None], axis=-1)
        return results(curves)

    @property
    def least_gap(self) -> float:
        return float(self.tightest[1].max()) if self._caps_forbid_parity else 0.0

    @property
    def scale(self) -> float:
        return self._widest_gap or self.free_gap

    @cached_property
    def free(self) -> tuple[Floats, Floats]:
        values = self.results.free
        return (
            (values, self._baseline_pairs)
            if values is self.results.scores
            else self.results.with_gaps(values)
        )

    @cached_property
    def tightest(self) -> tuple[Floats, Floats]:
        """The results that come nearest to parity, and their gaps."""
        if self._caps_forbid_parity:
            return self._uneased
        results, aim = self.results, PARITY_AIM * self.scale
        best = self.results.with_gaps(results.of_common(self.path.tightest_curves[0] + self._easing))
        if self._tied.any():
            # Ties overlap in chains, which exact parity flattens for everyone.
            untied = replace(results.terms, keep_ties=False).path(self._grid).solve(0.0)[0]
            near = self.results.with_gaps(
                results.of_common(eased(untied, np.zeros_like(self._tied), results, aim))
            )
            worth = WORTH_THE_SLACK if best[1].max() <= NOISE * self.scale else 1
            if near[1].max() <= aim and results.cost(near[0]) < worth * results.cost(best[0]):
                best = near
        # With raises only, the last of the gap between sparse tails may need everyone lifted to the top.
        is_ruinous = results.limits is not None and results.is_far_dearer(best[0], self._uneased[0])
        return self.narrowest[1] if is_ruinous else best

    @cached_property
    def narrowest(self) -> tuple[float, tuple[Floats, Floats]]:
        """The step whose rows come closest with no easing. Chains of ties can make that other than 0."""
        if not self._tied.any() or self._caps_forbid_parity:
            return 0.0, self._uneased
        tried = self.at(TRIAL_STEPS, rough=True)
        found = [
            (0.0, self._uneased),
            *zip(TRIAL_STEPS.tolist(), map(self.results.with_gaps, tried), strict=True),
        ]
        # A last sliver of gap is not worth a far dearer step.
        enough = min(gaps.max() for _, (_, gaps) in found) + PARITY_SLACK * self.scale
        return next(one for one in reversed(found) if one[1][1].max() <= enough)

    @cached_property
    def _uneased(self) -> tuple[Floats, Floats]:
        """The results of the solver's tightest curves."""
        return self.results.with_gaps(self.results(self.path.tightest_curves[None])[0])

    @cached_property
    def _is_straight(self) -> bool:
        """Whether every knot moves along a straight line, as under the paper's W2 rule."""
        is_pair = len(self._grid.curves) == self.results.norm == 2
        return (
            is_pair
            and self.results.is_unlimited
            and self.results.terms.loss is SQUARED
            and not self._tied.any()
        )

    @cached_property
    def _tied(self) -> np.ndarray:
        return np.any(self._grid.ties, axis=0) & self.results.terms.keep_ties

    @property
    def _caps_forbid_parity(self) -> bool:
        return self.results.limits is not None and self.path.least_epsilon > 0

    @cached_property
    def _parity(self) -> Floats:
        return self.results.read(self.path.tightest_curves[None])

    @cached_property
    def _easing(self) -> Floats:
        """The change that brings the rows to parity with their curves."""
        parity = self.path.tightest_curves[0]
        return eased(parity, self._tied, self.results, PARITY_AIM * self.scale) - parity

    @cached_property
    def easing_reach(self) -> float:
        """The step by which that change has faded away, or 0 if none is needed.

        Under limits the change can be dear, so it is left to the last blend.
        """
        if self._grid.is_exact or self.results.limits is not None or not self.scale:
            return 0.0
        widest = widest_distance(*self._uneased, self.results)
        return 3 * widest / max(self.free_gap, 3 * widest) if widest > PARITY_AIM * self.scale else 0.0
