"""Populations whose gaps and errors are known, and samples from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import special, stats

from fairviz.inputs.groups import Groups, Rows
from fairviz.numerics.curves import Floats
from fairviz.rules.base import Calibration
from fairviz.rules.blind_rule import calibrate_blind
from fairviz.rules.fitting import calibrate
from fairviz.rules.options import Options

NORMAL_SCORES = np.linspace(-6, 6, 4001)
TRUTH_RANKS = 2000
BLIND_TRUTH_ROWS = 12_000
SEGMENT_SHARES = np.array([0.5, 0.3, 0.2])
SEGMENT_SCALES = np.array([[1.0, 1.0], [1.5, 1.2], [0.7, 0.9]])  # by segment and group
NOISE = 0.5  # of the log of an outcome in money


def _with_outliers(centre: float, spread: float, outlier: float) -> Callable[[Floats], Floats]:
    """One person in a hundred lies far above the rest."""
    return lambda ranks: stats.norm.ppf(ranks, centre, spread) + outlier * (ranks > 0.9901)


# Each group's quantile function.
QUANTILES: dict[str, list[Callable[[Floats], Floats]]] = {
    "normal": [stats.norm(*shape).ppf for shape in ((0, 1), (1, 1.3), (0.4, 0.8), (0.8, 1.1))],
    "skewed": [
        *(stats.gamma(*shape).ppf for shape in ((4, 0, 0.5), (4, 0.5, 0.7), (6, -0.2, 0.4))),
        stats.t(5, 2.8, 0.9).ppf,
    ],
    "lognormal": [stats.lognorm(1).ppf, stats.lognorm(1.25, scale=1.5).ppf],
    "Pareto": [stats.pareto(3).ppf, stats.pareto(2.2, scale=1.3).ppf],
    "outliers": [_with_outliers(0, 1, 5), _with_outliers(1, 1.3, 20)],
}


@cache
def _curves(name: str) -> Floats:
    return np.array([quantile(special.ndtr(NORMAL_SCORES)) for quantile in QUANTILES[name]])


@dataclass(frozen=True)
class Population:
    """``design`` is "plain", "mild weights", "weights", "clusters", "segments", "ties" or "blind"."""

    name: str
    n_groups: int
    design: str = "plain"

    def fit(self, norm: float, n_rows: int, generator: np.random.Generator) -> Calibration:
        rows, options = self.draw(n_rows, generator), Options.checked(norm)
        if self.design == "blind":
            return calibrate_blind(rows, options, None, None)
        return calibrate(rows, options, within_segments=self.design == "segments")

    def draw(self, n_rows: int, generator: np.random.Generator) -> Rows:
        """Outcomes scatter around the scores: by a share of them for money, and otherwise by 1."""
        size, groups = n_rows * self.n_groups, np.repeat(np.arange(self.n_groups), n_rows)
        normal, noise = generator.normal(size=(2, size))
        weights = clusters = segments = probabilities = None
        if self.design == "mild weights":
            weights = generator.uniform(1, 3, size)
        elif self.design == "weights":
            weights = generator.lognormal(0, 0.8, size)
        elif self.design == "clusters":
            # 3.4 much-alike rows to a cluster. One row in ten is in a cluster of the other group.
            homes = np.where(generator.random(size) < 0.1, (groups + 1) % self.n_groups, groups)
            each = round(n_rows / 3.4)
            clusters = homes * each + generator.integers(each, size=size)
            shared = generator.normal(size=(2, each * self.n_groups))[:, clusters]
            normal, noise = 0.9**0.5 * shared + 0.1**0.5 * np.array([normal, noise])
        elif self.design == "segments":
            segments = generator.choice(len(SEGMENT_SHARES), size, p=SEGMENT_SHARES)
        elif self.design == "blind":
            second = special.expit(2 * generator.normal(2.0 * groups - 1))
            probabilities = np.column_stack([1 - second, second])
        scores = self.scores(normal, groups, segments)
        outcomes = scores * np.exp(NOISE * noise - NOISE**2 / 2) if self._is_money else scores + noise
        return Rows(
            scores, self._groups(groups), outcomes, weights, _segments(segments), clusters, probabilities
        )

    def scores(self, normal: Floats, groups: np.ndarray, segments: np.ndarray | None) -> Floats:
        """The scores of people whose ranks are those of the standard ``normal`` values."""
        scores = np.empty(len(normal))
        for group, curve in enumerate(_curves(self.name)[: self.n_groups]):
            scores[groups == group] = np.interp(normal[groups == group], NORMAL_SCORES, curve)
        if self.design == "ties":
            return np.ceil(scores)
        return scores if segments is None else scores * SEGMENT_SCALES[segments, groups]

    def truth(self, calibration: Calibration, tail: float) -> "Truth":
        return _truth(self, calibration, tail)

    def noise_variances(self, scores: Floats) -> Floats:
        return np.expm1(NOISE**2) * scores**2 if self._is_money else np.ones(len(scores))

    @property
    def _is_money(self) -> bool:
        return self.name in ("lognormal", "Pareto")

    def _groups(self, codes: np.ndarray) -> Groups:
        return Groups(codes, tuple(range(self.n_groups)))


def _segments(codes: np.ndarray | None) -> Groups | None:
    return None if codes is None else Groups(codes, tuple(range(len(SEGMENT_SHARES))))


class Truth:
    """A fitted rule's gap and error in the population, without the share ``tail`` of ranks at each end."""

    def __init__(self, population: Population, calibration: Calibration, tail: float) -> None:
        self._calibration, self._is_blind = calibration, population.design == "blind"
        has_segments = population.design == "segments"
        self._shares = SEGMENT_SHARES if has_segments else np.ones(1)
        n_ranks = BLIND_TRUTH_ROWS if self._is_blind else TRUTH_RANKS
        if self._is_blind:
            # People change order, so the ranks are even and the tails are cut off afterwards.
            edges = np.linspace(0, 1, n_ranks + 1)
        else:
            edges = special.ndtr(np.linspace(*special.ndtri([tail, 1 - tail]), n_ranks + 1))
        self._masses = np.diff(edges.clip(tail, 1 - tail)) / (1 - 2 * tail)
        self._shape = (len(self._shares), population.n_groups, n_ranks)
        segments, groups, places = np.indices(self._shape).reshape(3, -1)
        segments = segments if has_segments else None
        scores = population.scores(special.ndtri((edges[1:] + edges[:-1]) / 2)[places], groups, segments)
        probabilities = (
            population.draw(n_ranks, np.random.default_rng(0)).group_probabilities if self._is_blind else None
        )
        labels = calibration.group_index.labels
        self._rows = Rows(
            scores, Groups(groups, labels), None, None, _segments(segments), None, probabilities
        )
        self._raw_error = self._mean(population.noise_variances(scores))
        self._figures = cache(self._compute)

    def gap(self, tau: float) -> float:
        return self._figures(tau)[0]

    def error_change(self, tau: float) -> float:
        return self._figures(tau)[1]

    def extra_error(self, tau: float) -> float:
        return self.error_change(tau) / self._raw_error

    def _compute(self, tau: float) -> tuple[float, float]:
        adjusted, norm = self._calibration.rule(tau).adjust(self._rows), self._calibration.options.norm
        curves = np.sort(adjusted.reshape(self._shape))
        apart = np.abs(curves[:, :, None] - curves[:, None])
        gaps = apart[..., self._masses > 0] if norm == np.inf else (apart**norm @ self._masses) ** (1 / norm)
        return float(gaps.max()), self._mean((adjusted - self._rows.scores) ** 2)

    def _mean(self, values: Floats) -> float:
        return float(self._shares @ (values.reshape(self._shape) @ self._masses).mean(axis=1))


_truth = lru_cache(maxsize=8)(Truth)
