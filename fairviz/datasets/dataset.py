"""What every data source produces, before and after a base model scores it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fairviz.inputs.groups import FileColumns, Groups, Members, Rows
from fairviz.rules.kinds import ScoreKind

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class About:
    """The words that go with a data set."""

    title: str
    provenance: str
    score_name: str = "score"  # for axes and sentences: "log income"
    kind: ScoreKind = "value"
    notes: tuple[str, ...] = ()  # rows left out, features missing, groups pooled: each with its count
    unit: str = ""  # a currency's symbol, or a word such as "points"
    higher_is_better: bool = True  # for the person scored
    model_name: str = "Scores as given"
    columns: FileColumns | None = None  # when the rows came from the user's file

    @property
    def log_money(self) -> bool:
        """Whether scores and outcomes are natural logs of money."""
        return self.kind == "log_money"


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
    segments: Groups | None = None  # a legitimate factor, such as job family
    clusters: NDArray[np.intp] | None = None  # the person or household behind each row, coded from 0


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores on rows that the base model did not train on. Both parts have every group."""

    about: About
    calibration: Rows
    test: Rows  # the calibration rows themselves, when none are held out
    members: Members
    # Per row of the Dataset, training and left-out rows included, for exports.
    all_scores: NDArray[np.float64]
    parts: NDArray[np.int8]  # an index into PARTS
    everyone: Rows  # all the rows that get an adjusted score, training rows included

    @cached_property
    def sizes(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each group's calibration rows, and its test rows."""
        return self.calibration.groups.sizes(), self.test.groups.sizes()


PARTS = ("training", "calibration", "test", "left out")
