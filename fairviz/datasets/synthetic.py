"""Simulated data whose true conditional mean is known."""

from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairviz.datasets.dataset import About, Dataset
from fairviz.errors import InputError
from fairviz.inputs.checks import check_seed
from fairviz.inputs.groups import MAX_GROUPS, Groups
from fairviz.numerics.links import sigmoid
from fairviz.rules.kinds import ScoreKind

MAX_ROWS = 5_000_000
_N_FEATURES = 5
_MAX_EFFECT = 1e6
_MAX_LOG_MEAN = 30  # NumPy cannot draw counts much larger than e^30 exactly
_MAX_LOGIT = 30  # keeps every probability strictly inside (0, 1)


@dataclass(frozen=True)
class _Process:
    title: str
    intercept: float  # of the first group
    slopes: tuple[tuple[float, ...], ...]  # groups take these in turn
    correlation: float = 0.0  # between neighbouring features
    kind: ScoreKind = "value"
    score_name: str = "prediction"
    origin: str = "Wang, Zhang and Wong's process"
    labels: tuple[str, ...] = ()


_TWO_SLOPES = ((2, 1, 0.5, 0, 0), (1, 2, 0.5, 0, 0))
_DEFINITIONS = {
    "mean_shift": _Process("Mean shift (DGP1)", 1, _TWO_SLOPES, correlation=0.5),
    "tail_shift": _Process("Tail shift (DGP2)", 1, _TWO_SLOPES, correlation=0.5),
    "three_groups": _Process("Three groups", 1, ((1, 1, 0.5, 0, 0),), labels=("Low", "Middle", "High")),
    "classification": _Process(
        "Classification", 0, ((0.5, 0.5, 0.3, 0, 0),), kind="probability", score_name="probability"
    ),
    "counts": _Process(
        "Counts",
        0.5,
        ((0.4, 0.3, 0.2, 0, 0),),
        kind="mean",
        score_name="expected count",
        origin="a Poisson process that is not in the paper",
    ),
}


@dataclass(frozen=True)
class Simulation:
    """Settings for one draw. Start from ``PROCESSES`` and change them with ``dataclasses.replace``."""

    process: str
    n_rows: int
    seed: int = 42
    shares: tuple[float, ...] = (0.5, 0.5)  # one per group, in any unit
    shift: float = 2.0  # the step between neighbouring groups' intercepts
    tail_bump: float = 0.0  # added in the last group where the first feature exceeds 1
    noise: float = 1.0  # standard deviation; see has_noise

    def __post_init__(self) -> None:
        if self.process not in _DEFINITIONS:
            raise InputError(f"Unknown process {self.process!r}: choose from {', '.join(_DEFINITIONS)}.")
        if not 1 <= self.n_rows <= MAX_ROWS:
            raise InputError(f"A simulation has 1 to {MAX_ROWS:,} rows, not {self.n_rows:,}.")
        if not 2 <= len(self.shares) <= MAX_GROUPS or not all(0 < share < np.inf for share in self.shares):
            raise InputError(f"Give a positive share for each of 2 to {MAX_GROUPS} groups.")
        if not all(abs(effect) <= _MAX_EFFECT for effect in (self.shift, self.tail_bump, self.noise)):
            raise InputError(f"The shift, tail bump and noise must be numbers within ±{_MAX_EFFECT:,.0f}.")
        if self.noise < 0:
            raise InputError("The noise cannot be negative.")
        check_seed(self.seed)

    @property
    def title(self) -> str:
        return _DEFINITIONS[self.process].title

    @property
    def has_noise(self) -> bool:
        """Whether ``noise`` matters: a binary outcome or a count has the spread its mean implies."""
        return _DEFINITIONS[self.process].kind == "value"


PROCESSES = {
    settings.process: settings
    for settings in (
        Simulation("mean_shift", 2_000),
        Simulation("tail_shift", 2_000, tail_bump=3.0),
        Simulation("three_groups", 3_000, shares=(0.2, 0.3, 0.5)),
        Simulation("classification", 4_000),
        Simulation("counts", 4_000, shift=0.5),
    )
}


def simulate(settings: Simulation) -> Dataset:
    """Draw a data set whose ``scores`` are the true conditional means."""
    process, n_groups = _DEFINITIONS[settings.process], len(settings.shares)
    random = np.random.default_rng(settings.seed)
    shares = np.divide(settings.shares, sum(settings.shares))
    codes = random.choice(n_groups, settings.n_rows, p=shares).astype(np.int8)
    columns = random.standard_normal((_N_FEATURES, settings.n_rows))
    for j in range(1, _N_FEATURES):  # gives Σ_jk = correlation^|j−k| in place
        columns[j] = process.correlation * columns[j - 1] + np.sqrt(1 - process.correlation**2) * columns[j]

    predictor = process.intercept + float(settings.shift) * codes
    for column, slopes in zip(columns, np.resize(process.slopes, (n_groups, _N_FEATURES)).T, strict=True):
        predictor += column * slopes[codes]
    predictor[(codes == n_groups - 1) & (columns[0] > 1)] += settings.tail_bump
    means, outcomes = _means_and_outcomes(predictor, process.kind, settings.noise, random)

    labels = process.labels if len(process.labels) == n_groups else _plain_labels(n_groups)
    features = pd.DataFrame(columns.T, columns=[f"x{j + 1}" for j in range(_N_FEATURES)], copy=False)
    features["group"] = pd.Categorical.from_codes(codes, labels)  # so that every model sees the group
    provenance = f"Simulated from {process.origin}: {settings.n_rows:,} rows, seed {settings.seed}."
    about = About(process.title, provenance, process.score_name, process.kind, uses_group=True)
    return Dataset(
        about, Groups(codes, labels, ("group",)), features, outcomes, scores=means, is_simulated=True
    )


def _means_and_outcomes(
    predictor: NDArray[np.float64], kind: ScoreKind, noise: float, random: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    if kind == "probability":
        means = sigmoid(predictor.clip(-_MAX_LOGIT, _MAX_LOGIT))
        return means, (random.random(len(means)) < means).astype(float)
    if kind == "mean":
        if np.abs(predictor).max() > _MAX_LOG_MEAN:
            raise InputError("These counts are too extreme to simulate: use a smaller shift or tail bump.")
        means = np.exp(predictor)
        return means, random.poisson(means).astype(float)
    return predictor, random.normal(predictor, noise)


def _plain_labels(n_groups: int) -> tuple[str, ...]:
    marks = ascii_uppercase[:n_groups] if n_groups <= len(ascii_uppercase) else range(1, n_groups + 1)
    return tuple(f"Group {mark}" for mark in marks)
