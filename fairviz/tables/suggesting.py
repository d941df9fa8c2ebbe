"""Guessing what each column of a table is for."""

import re
from collections.abc import Iterable
from functools import cache

import pyarrow.compute as pc

from fairviz.inputs.groups import MAX_GROUPS, fold
from fairviz.tables.cells import as_text
from fairviz.tables.table import Table

CALIBRATION_WORDS = ("calibration", "calib", "cal", "train", "training", "fit")
TEST_WORDS = ("test", "holdout", "held-out", "heldout", "hold-out", "validation", "valid", "val", "eval")

# In order of preference. The odd ones are the names in the Census and in common benchmark tables.
_GROUPS = ("group", "race", "ethnicity", "sex", "gender", "rac1p", "sensitive", "protected")
_SCORES = (
    "score",
    "prediction",
    "predicted",
    "pred",
    "yhat",
    "probability",
    "proba",
    "prob",
    "logit",
    "risk",
)
_OUTCOMES = (
    "outcome",
    "target",
    "label",
    "actual",
    "observed",
    "truth",
    "y",
    "recid",
    "default",
    "defaulted",
)
_THINGS_TO_PREDICT = ("pincp", "income", "salary", "wage", "price", "g3", "zfygpa", "grade", "gpa")
# Never assumed to be weights, but no features either. A plain "weight" may be a body's or a parcel's.
_SURVEY_WEIGHTS = ("sample weight", "survey weight", "pwgtp", "wgtp", "wgt", "fnlwgt")
_IDENTIFIERS = {"id", "uuid", "index", "row", "serialno", "unnamed"}


class Profile:
    """What a sample of a table says about its columns. A column is picked for one role at most."""

    def __init__(self, table: Table) -> None:
        self._sample = table.sample(5_000)
        self._free = list(table.columns)
        self._numeric = cache(self._sample.is_numeric)
        self._distinct = cache(lambda name: pc.count_distinct(as_text(self._sample.column(name))).as_py())

    def pick_split(self) -> str | None:
        def is_split(name: str) -> bool:
            words = {fold(str(label)) for label in self._sample.groups([name]).labels}
            return len(words) > 1 and words <= {*CALIBRATION_WORDS, *TEST_WORDS}

        return self._pick(name for name in self._free if self._distinct(name) < 10 and is_split(name))

    def pick_score(self) -> str | None:
        named = (name for name in self._named(_SCORES) if not _IDENTIFIERS & set(name_words(name)))
        return self._pick(filter(self._numeric, named))

    def pick_group(self) -> str | None:
        outcomes = self._named(_OUTCOMES)
        by_contents = sorted((name for name in self._free if name not in outcomes), key=self._numeric)
        candidates = [*self._named(_GROUPS), *by_contents]
        return self._pick(
            n for n in candidates if 2 <= self._distinct(n) <= MAX_GROUPS and not self._is_id(n)
        )

    def pick_outcome(self, *, required: bool) -> str | None:
        """Beside a score, only a plainly named column is taken for its outcome."""
        candidates = self._named(_OUTCOMES)
        if required:
            candidates += self._named(_THINGS_TO_PREDICT) + self._free[::-1]
        usable = (name for name in candidates if self._numeric(name) or 2 <= self._distinct(name) <= 3)
        return self._pick(name for name in usable if not self._is_id(name))

    def features(self, outcome: str) -> tuple[str, ...]:
        """What is left, less identifiers, weights and columns named as if derived from the outcome."""
        return tuple(
            name
            for name in self._free
            if self._distinct(name) > 1
            and not self._is_id(name)
            and " ".join(name_words(name)) not in _SURVEY_WEIGHTS
            and not set(name_words(outcome)) < set(name_words(name))
        )

    def _is_id(self, name: str) -> bool:
        unique_text = not self._numeric(name) and self._distinct(name) > max(self._sample.n_rows / 2, 10)
        return (
            unique_text
            or (name == "column 1" and not self._sample.cells.column_names[0].strip())
            or bool(_IDENTIFIERS & set(name_words(name)))
        )

    def _named(self, words: tuple[str, ...]) -> list[str]:
        """Columns called just one of the words, then those with one in their name."""
        exact = [name for word in words for name in self._free if name_words(name) == [word]]
        return exact + [name for word in words for name in self._free if word in name_words(name)]

    def _pick(self, candidates: Iterable[str]) -> str | None:
        name = next(iter(candidates), None)
        if name is not None:
            self._free.remove(name)
        return name


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
