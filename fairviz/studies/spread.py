"""How results vary over seeds, and where the published draw falls among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairviz.numerics.curves import Floats
from fairviz.studies.trials import FIRST_SEED


@dataclass(frozen=True)
class Quantity:
    name: str
    values: Sequence[float]  # one per seed
    published: float = np.nan


def mean_and_error(values: ArrayLike) -> tuple[Floats, Floats]:
    """The mean over replications, which run along the first axis, and its standard error."""
    values = np.asarray(values)
    return values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(len(values))


def spread_frame(quantities: Sequence[Quantity]) -> pd.DataFrame:
    values = pd.DataFrame([quantity.values for quantity in quantities])
    return pd.DataFrame(
        {
            "Quantity": [quantity.name for quantity in quantities],
            "Published": [quantity.published for quantity in quantities],
            f"Ours, seed {FIRST_SEED}": values[0],
            "Our mean": values.mean(axis=1),
            "Standard deviation": values.std(axis=1),
            "Lowest": values.min(axis=1),
            "Highest": values.max(axis=1),
        }
    )


def spread_verdict(frame: pd.DataFrame, n_seeds: int) -> str:
    compared = frame.dropna(subset="Published")
    inside = compared["Published"].between(compared["Lowest"], compared["Highest"])
    outside = "" if inside.all() else f" Outside it: {'; '.join(compared['Quantity'][~inside])}."
    distances = (compared["Published"] - compared["Our mean"]).abs() / compared["Standard deviation"]
    return (
        f"{inside.sum()} of {len(compared)} published numbers lie within the range of our {n_seeds} seeds, "
        f"and the farthest is {distances.max():.1f} standard deviations from our mean.{outside} "
        "The paper drew once, and one more draw of ours would fall outside that range "
        f"{2 / (n_seeds + 1):.0%} of the time."
    )


def seeds_note(n_seeds: int) -> str:
    return (
        f"Charts show seed {FIRST_SEED}, and the table seeds {FIRST_SEED} to {FIRST_SEED + n_seeds - 1}. "
        "The paper used the same first seed, but our random draws differ from its own."
    )
