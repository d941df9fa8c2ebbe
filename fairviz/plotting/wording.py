"""The small phrases that say which rows, ranks and measure a number comes from."""

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.formats import NORM_NAMES, sentence_case


def norm_name(evaluation: Evaluation) -> str:
    return NORM_NAMES[evaluation.options.norm]


def is_within_segments(evaluation: Evaluation) -> bool:
    return evaluation.calibration.segment_index is not None


def is_blind(evaluation: Evaluation) -> bool:
    return not evaluation.calibration.keeps_order


def selected(evaluation: Evaluation) -> str:
    """What being at or above the threshold is for the person."""
    return "selected" if evaluation.about.higher_is_better else "flagged"


def on_rows(evaluation: Evaluation, what: str) -> str:
    """A label that says where ``what`` was measured: "Held-out gap"."""
    forms = {"held-out": "Held-out {}", "choosing": "{} on the choosing rows", "calibration": "In-sample {}"}
    return sentence_case(forms[evaluation.role].format(what))


def measured_rows(evaluation: Evaluation) -> str:
    """For the middle of a sentence: "8,606 held-out rows"."""
    kinds = {
        "held-out": "held-out rows",
        "choosing": "rows that chose the tolerance",
        "calibration": "rows that the rule was fitted on",
    }
    return f"{len(evaluation.sample):,} {kinds[evaluation.role]}"


def all_rows(evaluation: Evaluation) -> str:
    """The rows of ``evaluation.everyone``: "all 34,425 rows"."""
    return f"all {len(evaluation.sweep.of_everyone.sample):,} rows"


def subject_of(evaluation: Evaluation) -> str:
    """What a picture must say of itself once it has left the page."""
    parts = [
        evaluation.about.title,
        f"{norm_name(evaluation)} gap" + " within segments" * is_within_segments(evaluation),
        "without using the group" * is_blind(evaluation),
        "weighted" * (evaluation.sample.rows.weights is not None),
    ]
    return " · ".join(filter(None, parts))
