"""From a data set to scores on rows that the base model has not seen."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from fairviz.datasets.dataset import Dataset, Rows, Scored
from fairviz.errors import InputError, count
from fairviz.inputs.checks import check_seed
from fairviz.models.partition import groups_with_weight, split_dataset
from fairviz.models.pooling import SmallGroups, pool_small_groups
from fairviz.models.splitting import (
    CALIBRATION,
    LEFT_OUT,
    TEST,
    TRAINING,
)
from fairviz.rules.fitting import FEWEST_ROWS
from fairviz.system.progress import Progress, silent

MODELS = {
    "given": "Scores as given",
    "linear": "Linear model",
    "forest": "Random forest per group",
    "boosting": "Histogram gradient boosting",
    "paper_boosting": "The paper's gradient boosting",
}
# These models would take hours on millions of rows. The paper's largest study trains on 83,000.
_ROW_BUDGETS = {"forest": 100_000, "paper_boosting": 100_000}
_ROWS_KEPT_PER_GROUP = 1_000


def available_models(dataset: Dataset) -> tuple[str, ...]:
    """The keys of ``MODELS`` that can score this data set."""
    can_train = dataset.features is not None and dataset.outcomes is not None
    return tuple(key for key in MODELS if (dataset.scores is not None if key == "given" else can_train))


def score_dataset(
    dataset: Dataset,
    model: str,
    *,
    seed: int = 42,
    small_groups: SmallGroups = "pool",
    progress: Progress = silent,
) -> Scored:
    """Split the rows, settle small groups, and score with ``model``, a key of ``MODELS``."""
    check_seed(seed)
    if model not in MODELS:
        raise InputError(f"Unknown base model {model!r}: choose from {', '.join(MODELS)}.")
    if model not in available_models(dataset):
        needs = "a column of scores" if model == "given" else "features and an outcome"
        raise InputError(f"“{MODELS[model]}” needs {needs}, which this data set lacks.")

    progress(0, "Splitting rows")
    dataset, parts, members = split_dataset(dataset, seed, small_groups)
    if model != "given":
        dataset = _with_trained_scores(dataset, model, parts == TRAINING, seed, progress)
    assert dataset.scores is not None
    rows = Rows(
        dataset.scores, dataset.groups, dataset.outcomes, dataset.weights, dataset.segments, dataset.clusters
    )
    calibration, test = (rows.take(parts == part) for part in (CALIBRATION, TEST))
    progress(1, "Scored")
    about = replace(dataset.about, notes=dataset.about.notes + _outlier_notes(dataset.scores))
    if model != "given":
        about = replace(about, model_name=MODELS[model])
    everyone = rows.take(dataset.groups.codes >= 0) if dataset.groups.codes.min() < 0 else rows
    return Scored(about, calibration, test, members, dataset.scores, parts, everyone)


def score_in_sample(dataset: Dataset, small_groups: SmallGroups | None) -> Scored:
    """The given scores, with every row used to fit and none held out. Small groups stop it by default."""
    assert dataset.scores is not None
    counted, notes = groups_with_weight(dataset)
    sizes = counted.sizes()
    if len(sizes) < 2:
        raise InputError(
            f"There must be at least two groups, but every row is in {dataset.groups.names[0]!r}."
        )
    if small_groups is None and sizes.min() < FEWEST_ROWS:
        raise InputError(
            f"The group {dataset.groups.names[sizes.argmin()]!r} has {count(sizes.min())}"
            f"{'' if counted is dataset.groups else ' with a weight above zero'}, "
            f"and each needs {FEWEST_ROWS}. "
            "Give --small-groups pool or --small-groups drop."
        )
    parts = np.full(len(dataset.scores), CALIBRATION, np.int8)
    pooling = pool_small_groups(counted, parts, small_groups or "drop", FEWEST_ROWS, tested=False)
    usable = pooling.groups.codes >= 0
    parts[~usable] = LEFT_OUT
    rows = Rows(
        dataset.scores, pooling.groups, dataset.outcomes, dataset.weights, dataset.segments, dataset.clusters
    ).take(usable)
    about = replace(dataset.about, notes=notes + pooling.notes)
    return Scored(about, rows, rows, pooling.members, dataset.scores, parts, rows)


def _outlier_notes(scores: NDArray[np.float64]) -> tuple[str, ...]:
    low, high = np.nanquantile(scores[:: len(scores) // 10_000 + 1], [0.02, 0.98], method="nearest")
    lowest, highest = np.nanmin(scores), np.nanmax(scores)
    if not max(low - lowest, highest - high) > 1000 * (high - low) > 0:
        return ()
    return (
        f"One score is {lowest if low - lowest > highest - high else highest:.4g}, while nearly all lie from "
        f"{low:.4g} to {high:.4g}. It is kept, and can dominate the gap and the error.",
    )


def _with_trained_scores(
    dataset: Dataset, model: str, is_training: NDArray[np.bool_], seed: int, progress: Progress
) -> Dataset:
    from fairviz.models.training import train_and_predict  # scikit-learn takes a second to load

    assert dataset.features is not None and dataset.outcomes is not None
    about, groups, n_training = dataset.about, dataset.groups, int(is_training.sum())
    weights = np.where(is_training, 1.0 if dataset.weights is None else dataset.weights, 0.0)
    if n_training > (budget := _ROW_BUDGETS.get(model, n_training)):
        # Small groups keep their rows, and the weights undo the uneven sampling.
        chances = np.clip(_ROWS_KEPT_PER_GROUP / groups.take(is_training).sizes(), budget / n_training, 1)
        random = np.random.default_rng(seed).spawn(2)[1]  # the first child made the split
        weights *= (random.random(len(weights)) < chances[groups.codes]) / chances[groups.codes]
        note = f"To save time, the model used {np.count_nonzero(weights):,} of {n_training:,} training rows."
        about = replace(about, notes=(*about.notes, note))
    # OpenMP's threads wait on each other, and crawl when other visitors or studies share the cores.
    with threadpool_limits(1, user_api="openmp"):
        scores = train_and_predict(
            model, about.kind, dataset.features, groups, dataset.outcomes, weights, seed, progress
        )
    return replace(dataset, about=about, scores=scores)
