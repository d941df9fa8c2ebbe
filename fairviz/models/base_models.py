"""The models that can score a data set."""

from dataclasses import dataclass

from fairviz.datasets.dataset import Dataset
from fairviz.errors import InputError

MODELS = {
    "given": "Scores as given",
    "linear": "Linear model",
    "forest": "Random forest per group",
    "boosting": "Histogram gradient boosting",
    "paper_boosting": "The paper's gradient boosting",
}
_SEE_THE_GROUP = ("linear", "forest")  # unless told otherwise


@dataclass(frozen=True)
class BaseModel:
    """Where scores come from: a model to train, or a column that the data set has."""

    key: str = "given"  # of MODELS
    use_group: bool | None = None  # for a model to train; None leaves it to the model
    column: str | None = None  # for "given": one of the data set's other scores

    @classmethod
    def of(cls, model: "str | BaseModel") -> "BaseModel":
        return cls(model) if isinstance(model, str) else model

    @property
    def is_trained(self) -> bool:
        return self.key != "given"

    def check(self, dataset: Dataset) -> None:
        if self.key not in MODELS:
            raise InputError(f"Unknown base model {self.key!r}: choose from {', '.join(MODELS)}.")
        if self.key not in available_models(dataset):
            needs = "a column of scores" if self.key == "given" else "features and an outcome"
            raise InputError(f"“{MODELS[self.key]}” needs {needs}, which this data set lacks.")
        if self.column is not None and self.column not in dataset.other_scores:
            raise InputError(f"This data set has no other score column {self.column!r}.")

    def uses_group(self, dataset: Dataset) -> bool | None:
        """None for the user's own scores."""
        if not self.is_trained:
            return dataset.about.uses_group
        if self.use_group is not None:
            return self.use_group
        assert dataset.features is not None
        return self.key in _SEE_THE_GROUP or any(name in dataset.features for name in dataset.groups.columns)

    def name(self, dataset: Dataset) -> str:
        if not self.is_trained:
            return self.column or dataset.about.model_name
        if self.uses_group(dataset) == BaseModel(self.key).uses_group(dataset):
            return MODELS[self.key]
        plain = MODELS[self.key].removesuffix(" per group")
        return f"{plain}, {'with' if self.use_group else 'without'} the group"


def available_models(dataset: Dataset) -> tuple[str, ...]:
    """The keys of ``MODELS`` that can score this data set."""
    can_train = dataset.features is not None and dataset.outcomes is not None
    return tuple(key for key in MODELS if (dataset.scores is not None if key == "given" else can_train))


def alternatives(dataset: Dataset) -> dict[str, BaseModel]:
    """Every score column, then every model with and without the group, by name."""
    models = []
    for key in available_models(dataset):
        model = BaseModel(key)
        if key == "given":
            models += [model, *(BaseModel(column=name) for name in dataset.other_scores)]
        else:
            models += [model, BaseModel(key, not model.uses_group(dataset))]
    return {model.name(dataset): model for model in models}
