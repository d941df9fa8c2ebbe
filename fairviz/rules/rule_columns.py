"""The columns of a table that a rule reads, and the one that it adds."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairviz.errors import InputError, count
from fairviz.inputs.groups import fold
from fairviz.rules.base import Rule
from fairviz.rules.group_index import GroupIndex

RESULT = "adjusted_score"


@dataclass(frozen=True)
class RuleColumns:
    """Several columns in one role are in the rule's order."""

    score: str
    groups: tuple[str, ...]
    segments: tuple[str, ...]  # none unless the rule holds within segments
    probabilities: tuple[str, ...]  # for a blind rule. A blank one's group gets what the others leave.
    result: str

    @classmethod
    def of(
        cls,
        rule: Rule,
        score: str | None = None,
        groups: Sequence[str] = (),
        segments: Sequence[str] = (),
        probabilities: Sequence[str] = (),
        result: str | None = None,
    ) -> "RuleColumns":
        """Those that are not given are the ones that the rule was fitted on."""
        source = rule.calibration
        group_index, segment_index, saved = source.group_index, source.segment_index, source.columns
        if segment_index is not None:
            segments = segment_index.ordered(segments or segment_names(segment_index))
        elif segments:
            raise InputError("This rule was not fitted within segments, so it reads no segment column.")
        if not source.keeps_order:
            usual = saved.probabilities or [f"probability_{name}" for name in group_index.names]
            if probabilities and len(probabilities) != len(usual):
                raise InputError(
                    f"The rule needs a column of probabilities for each of its {count(len(usual), 'group')} "
                    f"({', '.join(group_index.names)}), not {len(probabilities)}."
                )
            by_name = {fold(name): name for name in probabilities or usual}
            if by_name.keys() == set(map(fold, usual)):
                probabilities = [by_name[fold(name)] for name in usual]
        elif probabilities:
            raise InputError("This rule goes by the group itself, so it reads no group probabilities.")
        return cls(
            score or saved.score or "score",
            group_index.ordered(groups or group_index.group_columns),
            tuple(segments),
            tuple(probabilities),
            result or saved.result or RESULT,
        )

    @property
    def read(self) -> tuple[str, ...]:
        """All that it takes to adjust a row."""
        return (
            self.score,
            *(filter(None, self.probabilities) if self.probabilities else self.groups),
            *self.segments,
        )


def segment_names(index: GroupIndex) -> tuple[str, ...]:
    """As in the file, or else the names that exports use."""
    return index.columns or tuple(name.replace("group", "segment") for name in index.group_columns)
