"""What every data source produces, before and after a base model scores it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from fairviz.inputs.groups import Groups, Rows

if TYPE_CHECKING:
    import pandas as pd

# What a score is. A "mean" is an expected count; a "ranking" only orders rows, as a decile does.
ScoreKind = Literal["value", "probability", "logit", "mean", "log_mean", "ranking"]


@dataclass(frozen=True)
class About:
    """The words that go with a data set."""

    title: str
    provenance: str
    score_name: str = "score"  # for axes and sentences: "log income"
    kind: ScoreKind = "value"
    log_money: bool = False  # scores are natural logs of dollars, so changes read as percentages
    notes: tuple[str, ...] = ()  # rows left out, features missing, groups pooled: each with its count


@dataclass(frozen=True, eq=False)
class Dataset:
    """Complete rows: each has a group, and a finite outcome, score and weight where there are any."""

    about: About
    groups: Groups
    features: "pd.DataFrame | None" = None
    outcomes: NDArray[np.float64] | None = None
    weights: NDArray[np.float64] | None = None
    scores: NDArray[np.float64] | None = None  # the user's own, or a simulation's true mean
    is_calibration: NDArray[np.bool_] | None = None  # the user's own split of their scores


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores on rows that the base model did not train on. Both parts have every group."""

    about: About
    calibration: Rows
    test: Rows
    members: tuple[tuple[Hashable, ...], ...]  # per group, the original labels it stands for
    # Per row of the Dataset, training and left-out rows included, for exports.
    all_scores: NDArray[np.float64]
    parts: NDArray[np.int8]  # an index into PARTS

    @cached_property
    def sizes(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each group's calibration rows, and its test rows."""
        return self.calibration.groups.sizes(), self.test.groups.sizes()


PARTS = ("training", "calibration", "test", "left out")
