"""From a data set to scores on rows that the base model has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairviz.datasets.dataset import CALIBRATION, TEST, TRAINING, About, Dataset, Scored
from fairviz.errors import InputError, count
from fairviz.inputs.groups import Members, Rows
from fairviz.models.base_models import BaseModel
from fairviz.models.partition import Partition, measurable_groups, partition_rows
from fairviz.models.pooling import SmallGroups
from fairviz.numerics.curves import Floats
from fairviz.rules.fitting import FEWEST_ROWS
from fairviz.system.progress import Progress, portion, silent

# These models would take hours on millions of rows. The paper's largest study trains on 83,000.
_ROW_BUDGETS = {"forest": 100_000, "paper_boosting": 100_000}
_ROWS_KEPT_PER_GROUP = 1_000


def score_dataset(
    dataset: Dataset,
    model: str | BaseModel,
    *,
    seed: int = 42,
    small_groups: SmallGroups = "pool",
    hold_out: bool | None = None,
    keep_training: bool = False,
    progress: Progress = silent,
) -> Scored:
    """Split the rows, settle small groups, and score the rows with a base model.

    Parameters
    ----------
    dataset : Dataset
        From a simulation, a bundled table, Census records or the user's table.
    model : str or BaseModel
        ``"given"``, ``"linear"``, ``"forest"``, ``"boosting"`` or ``"paper_boosting"``. A ``BaseModel``
        can also give or deny the model the group, or name another score column.
    seed : int, default 42
        Decides the split and the model's random draws.
    small_groups : {"pool", "drop"}, default "pool"
        What to do with groups that have too few calibration rows.
    hold_out : bool, optional
        Whether to keep test rows apart. If not, they join the calibration rows and the rule is measured
        in sample. By default they are kept apart, unless that would cost a small file its groups.
    keep_training : bool, default False
        Set training rows aside even for given scores, so as to compare them with a trained model or to
        estimate groups.
    progress : callable, optional
        Called with the share that is done, and the name of the step.

    Returns
    -------
    Scored
        The calibration and test rows, and in ``about.account`` what became of every row.
    """
    progress(0, "Splitting rows")
    keep_training = keep_training or BaseModel.of(model).is_trained
    return score_partition(
        partition_rows(dataset, seed, small_groups, hold_out, keep_training), model, progress
    )


def score_partition(partition: Partition, model: str | BaseModel, progress: Progress = silent) -> Scored:
    dataset, model = partition.dataset, BaseModel.of(model)
    model.check(dataset)
    about = replace(dataset.about, model_name=model.name(dataset), uses_group=model.uses_group(dataset))
    if model.is_trained:
        scores, about = _trained_scores(partition, model.key, about, progress)
    elif model.column is not None:
        scores = dataset.other_scores[model.column]
    else:
        assert dataset.scores is not None
        scores = dataset.scores
    # A saved rule must name these scores' own column, or it would adjust another model's.
    if about.columns and (column := dataset.model_column if model.is_trained else model.column):
        about = replace(about, columns=replace(about.columns, score=column))
    rows = Rows(
        scores,
        dataset.groups,
        dataset.outcomes,
        dataset.weights,
        dataset.segments,
        dataset.clusters,
        dataset.group_probabilities,
    )
    about = replace(about, notes=about.notes + _outlier_notes(scores))
    progress(1, "Scored")
    return _divided(about, rows, partition.parts, partition.members, partition.holds_out)


def score_alternatives(
    dataset: Dataset,
    models: Sequence[str | BaseModel] | None = None,
    *,
    seed: int = 42,
    small_groups: SmallGroups = "pool",
    hold_out: bool | None = None,
    progress: Progress = silent,
) -> dict[str, Scored]:
    """Several models' scores on the same rows and split, by name. By default, the data's score columns."""
    models = models or [BaseModel(column=name) for name in (None, *dataset.other_scores)]
    trains = any(BaseModel.of(model).is_trained for model in models)
    partition, results = partition_rows(dataset, seed, small_groups, hold_out, trains), {}
    for number, model in enumerate(models):
        share = portion(progress, number / len(models), (number + 1) / len(models))
        scored = score_partition(partition, model, share)
        results[scored.about.model_name] = scored
    return results


def score_in_sample(dataset: Dataset, small_groups: SmallGroups | None) -> Scored:
    """The given scores, with no rows held out. Small groups stop it by default."""
    sizes = measurable_groups(dataset).sizes()
    if small_groups is None and len(sizes) > 1 and sizes.min() < FEWEST_ROWS:
        usable = (
            "" if sizes.sum() == len(dataset.groups.codes) else " with an outcome and a weight above zero"
        )
        raise InputError(
            f"The group {dataset.groups.names[sizes.argmin()]!r} has {count(sizes.min())}{usable}, "
            f"and each needs {FEWEST_ROWS}. Give --small-groups pool or --small-groups drop."
        )
    return score_dataset(dataset, "given", small_groups=small_groups or "drop", hold_out=False)


def can_estimate_groups(dataset: Dataset) -> bool:
    """Whether ``with_group_probabilities`` has anything to go on."""
    return dataset.group_probabilities is not None or dataset.features is not None


def with_group_probabilities(scored: Scored, dataset: Dataset, seed: int = 42) -> Scored:
    """The same rows with the user's probabilities, or else those of a classifier of the training rows."""
    rows = scored.all_rows
    if rows.group_probabilities is not None:
        return scored
    if dataset.features is None:
        raise InputError(
            "A rule without the group needs each person's group probabilities: name their columns, "
            "or features to estimate them from."
        )
    from fairviz.models.training import estimate_group_probabilities  # scikit-learn takes a second to load

    weights = _training_weights(scored.parts, rows.weights)
    probabilities = estimate_group_probabilities(dataset.features, rows.groups, weights, seed)
    rows = replace(rows, group_probabilities=probabilities)
    return _divided(scored.about, rows, scored.parts, scored.members, scored.test is not scored.calibration)


def _divided(about: About, rows: Rows, parts: NDArray[np.int8], members: Members, holds_out: bool) -> Scored:
    def where(marked: NDArray[np.bool_]) -> Rows:
        return rows if marked.all() else rows.take(np.flatnonzero(marked))

    calibration = where(parts == CALIBRATION)
    test = where(parts == TEST) if holds_out else calibration
    adjusted = (rows.groups.codes >= 0) & (True if rows.weights is None else rows.weights > 0)
    everyone = calibration if np.count_nonzero(adjusted) == len(calibration.scores) else where(adjusted)
    if everyone.outcomes is not None and np.isnan(everyone.outcomes).any():
        everyone = replace(everyone, outcomes=None)
    return Scored(about, calibration, test, members, rows, parts, everyone)


def _outlier_notes(scores: Floats) -> tuple[str, ...]:
    low, high = np.nanquantile(scores[:: len(scores) // 10_000 + 1], [0.02, 0.98], method="nearest")
    lowest, highest = np.nanmin(scores), np.nanmax(scores)
    if not max(low - lowest, highest - high) > 1000 * (high - low) > 0:
        return ()
    return (
        f"One score is {lowest if low - lowest > highest - high else highest:.4g}, while nearly all lie from "
        f"{low:.4g} to {high:.4g}. It is kept, and can dominate the gap and the error.",
    )


def _training_weights(parts: NDArray[np.int8], weights: Floats | None) -> Floats:
    if not (is_training := parts == TRAINING).any():
        raise InputError("No rows were set aside for training. Split them with keep_training=True.")
    return np.where(is_training, 1.0 if weights is None else weights, 0.0)


def _trained_scores(
    partition: Partition, model: str, about: About, progress: Progress
) -> tuple[Floats, About]:
    from fairviz.models.training import train_and_predict  # scikit-learn takes a second to load

    dataset, is_training = partition.dataset, partition.parts == TRAINING
    groups, n_training = dataset.groups, int(is_training.sum())
    weights = _training_weights(partition.parts, dataset.weights)
    if n_training > (budget := _ROW_BUDGETS.get(model, n_training)):
        # Small groups keep their rows, and the weights undo the uneven sampling.
        chances = np.clip(_ROWS_KEPT_PER_GROUP / groups.take(is_training).sizes(), budget / n_training, 1)
        random = np.random.default_rng(partition.seed).spawn(2)[1]  # the first child made the split
        weights *= (random.random(len(weights)) < chances[groups.codes]) / chances[groups.codes]
        note = f"To save time, the model used {np.count_nonzero(weights):,} of {n_training:,} training rows."
        about = replace(about, notes=(*about.notes, note))
    return train_and_predict(model, dataset, bool(about.uses_group), weights, partition.seed, progress), about
