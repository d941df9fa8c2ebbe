"""What a rule says about itself, which changes none of its results."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.numerics.curves import SortedGroup


@dataclass(frozen=True)
class ScoreWords:
    name: str = "score"
    unit: str = ""  # a currency's symbol, or a word such as "points"
    higher_is_better: bool = True  # for the person scored


@dataclass(frozen=True)
class Provenance:
    """All None for a rule that was read from a version 1 file."""

    made_at: str | None = None  # when it was fitted, in UTC
    data_digest: str | None = None
    fairviz_version: str | None = None  # as a file records it

    @classmethod
    def of(cls, groups: Sequence[SortedGroup], with_outcomes: bool) -> "Provenance":
        digest = hashlib.sha256()
        for group in groups:
            digest.update(len(group).to_bytes(8, "little"))
            for values in (group.scores, group.weights, group.outcomes if with_outcomes else None):
                if values is not None:
                    digest.update(np.ascontiguousarray(values, "<f8").data)
        return cls(time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime()), digest.hexdigest())
