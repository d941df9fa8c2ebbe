"""What every data source produces, before and after a base model scores it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from fairviz.datasets.account import RowAccount
from fairviz.inputs.groups import FileColumns, Groups, Members, Rows
from fairviz.numerics.curves import Floats, Indices
from fairviz.rules.kinds import ScoreKind

if TYPE_CHECKING:
    import pandas as pd

MODEL_SCORE = "model_score"
PARTS = ("training", "calibration", "test", "left out")
TRAINING, CALIBRATION, TEST, LEFT_OUT = range(len(PARTS))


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
    account: RowAccount | None = None  # always there once the rows are split
    weighted_by: str | None = None  # the weights' column, if the analysis is weighted
    uses_group: bool | None = None  # whether the model saw the group; unknown for the user's own scores

    @property
    def log_money(self) -> bool:
        """Whether scores and outcomes are natural logs of money."""
        return self.kind == "log_money"


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that can be scored. All values are finite, except that a row may lack its outcome (NaN)."""

    about: About
    groups: Groups
    features: "pd.DataFrame | None" = None
    outcomes: Floats | None = None
    weights: Floats | None = None
    scores: Floats | None = None  # the user's own, a bundled model's, or a simulation's true mean
    is_calibration: NDArray[np.bool_] | None = None  # the user's own split of their scores
    segments: Groups | None = None  # a legitimate factor, such as job family
    clusters: Indices | None = None  # the person or household behind each row, coded from 0
    other_scores: Mapping[str, Floats] = field(default_factory=dict)  # of other models, by column
    group_probabilities: Floats | None = None  # a column for each of the groups' labels
    model_column: str = MODEL_SCORE  # for the scores of a model trained here; no column of the user's
    is_simulated: bool = False  # its true means are then measured on the same rows as any model
    outcome_amounts: Floats | None = None  # the money itself, where outcomes are its logs
    table_mask: NDArray[np.bool_] | None = None  # the source table's rows that are here, if it had others


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores on rows that the base model did not train on. Both parts have every group."""

    about: About
    calibration: Rows
    test: Rows  # the calibration rows themselves, when none are held out
    members: Members
    # Per row of the Dataset, training and left-out rows included. A group that was left out has the code -1.
    all_rows: Rows
    parts: NDArray[np.int8]  # an index into PARTS
    everyone: Rows  # all the rows that get an adjusted score; without outcomes if any lacks one

    @property
    def all_scores(self) -> Floats:
        return self.all_rows.scores

    @cached_property
    def sizes(self) -> tuple[Indices, Indices]:
        """Each group's calibration rows, and its test rows."""
        return self.calibration.groups.sizes(), self.test.groups.sizes()
