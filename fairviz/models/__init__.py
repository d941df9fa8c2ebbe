"""The split of a data set's rows, and the base models that score them."""

from fairviz.models.scoring import score_dataset

__all__ = ["score_dataset"]
