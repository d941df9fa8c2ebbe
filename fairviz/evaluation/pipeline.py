"""The two ways to an evaluation: fit on scored rows, or measure a rule that exists."""

from dataclasses import replace

from fairviz.datasets.dataset import About, Scored
from fairviz.errors import InputError
from fairviz.evaluation.result import Evaluation
from fairviz.evaluation.sweep import Sweep
from fairviz.inputs.checks import present_groups
from fairviz.inputs.groups import Rows
from fairviz.rules.base import Calibration, Rule
from fairviz.rules.blind_rule import calibrate_blind
from fairviz.rules.declared import DEFAULT_TAU, Scope
from fairviz.rules.fitting import calibrate
from fairviz.rules.kinds import default_threshold, implied_kind, scale_of, score_kind
from fairviz.rules.options import Options, check_confidence
from fairviz.rules.provenance import ScoreWords
from fairviz.rules.quantile_rule import QuantileCalibration
from fairviz.system.progress import Progress, silent


def fit_and_evaluate(
    scored: Scored,
    options: Options,
    *,
    scope: Scope = "overall",
    tau: float | None = None,
    epsilon: float | None = None,
    default_tau: float = DEFAULT_TAU,
    threshold: float | None = None,
    confidence: float = 0.95,
    progress: Progress = silent,
) -> Evaluation:
    """Fit on the calibration rows and measure on the test rows.

    With no tolerance, τ is ``default_tau`` or the nearest in reach. 1 is the quickest, if ``at`` will follow.
    """
    about, rows = scored.about, scored.calibration
    scale_of(about.kind, options.link)
    if scope == "within" and rows.segments is None:
        raise InputError("To hold the tolerance within segments, name the column that holds them.")
    options, words = (
        replace(options, kind=about.kind),
        ScoreWords(about.score_name, about.unit, about.higher_is_better),
    )
    calibration: Calibration
    if scope == "blind":
        calibration = calibrate_blind(
            replace(rows, segments=None), options, scored.members, about.columns, words, progress
        )
    else:
        calibration = calibrate(rows, options, scored.members, about.columns, scope == "within", words)
    calibration.find_least_epsilon(progress)
    if tau is None and epsilon is None:
        tau = max(default_tau, calibration.least_tau)
    sweep = Sweep(
        calibration,
        calibration.matched(scored.test),
        about,
        default_threshold(about.kind, scored.everyone.scores) if threshold is None else threshold,
        check_confidence(confidence),
        in_sample=scored.test is scored.calibration,
        scored=scored,
    )
    return Evaluation.of(sweep, calibration.rule(tau, epsilon, progress=progress))


def evaluate(
    rule: Rule,
    rows: Rows,
    about: About | None = None,
    *,
    threshold: float | None = None,
    confidence: float = 0.95,
) -> Evaluation:
    """Measure a rule on rows as a caller labels them. The kind of score is the rule's, or else worked out."""
    calibration, options = rule.calibration, rule.calibration.options
    rows = calibration.matched(rows)
    present_groups(rows.sorted_groups)
    kind = score_kind(options.kind or implied_kind(options.link, options.loss), rows.scores, rows.outcomes)
    if about is None:
        words = calibration.words
        about = About(
            "Your scores",
            "Scores given in Python.",
            words.name,
            unit=words.unit,
            higher_is_better=words.higher_is_better,
        )
    about = replace(about, kind=kind)
    threshold = default_threshold(kind, rows.scores) if threshold is None else threshold
    return Evaluation.of(Sweep(calibration, rows, about, threshold, check_confidence(confidence)), rule)


def ties_matter(evaluation: Evaluation) -> bool:
    return isinstance(source := evaluation.calibration, QuantileCalibration) and source.ties_matter


def with_other_ties(evaluation: Evaluation) -> Evaluation | None:
    """The same under the other treatment of ties, where that makes a difference. For its frontier."""
    sweep, source = evaluation.sweep, evaluation.calibration
    if sweep.scored is None or not ties_matter(evaluation):
        return None
    options = replace(source.options, ties="split" if source.options.ties == "keep" else "keep")
    return fit_and_evaluate(sweep.scored, options, default_tau=1.0, threshold=sweep.threshold)
