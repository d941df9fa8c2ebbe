"""The report that an analyst sends on."""

from datetime import date

import numpy as np
import pandas as pd

from fairviz.evaluation.impact import WHOLE_GROUP
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.display_tables import group_table, pair_table
from fairviz.plotting.evidence_scene import EvidenceCharts
from fairviz.plotting.explore_scene import TIES_ADVICE, Focus, explore_scene, shown_groups
from fairviz.plotting.formats import NORM_NAMES, number
from fairviz.plotting.glossary import LIMITS, NORM_MEANINGS, TERMS
from fairviz.plotting.impact_charts import impact_charts, impact_sentence, impact_table
from fairviz.plotting.live.scene import Position, still
from fairviz.plotting.units import gap_unit
from fairviz.plotting.words import headline, method_words, three_gaps, trade_sentence
from fairviz.reports.html_page import render

MOST_PAIRS = 15


def report_html(evaluation: Evaluation, other_ties: Evaluation | None, focus: Focus) -> str:
    tau, options, measurement, changes = (
        evaluation.tau,
        evaluation.options,
        evaluation.after,
        evaluation.by_rank,
    )
    explorer, pairs = explore_scene(evaluation, other_ties, focus), pair_table(evaluation)
    setting = {
        "Measure of the gap": f"{NORM_NAMES[options.norm]}, the {NORM_MEANINGS[options.norm]}, rank by rank",
        "Tolerance": f"ε = {number(measurement.epsilon)}, which is τ = {tau:.3g} of the original gap",
        "Predictions": evaluation.about.model_name,
        "Adjustment": method_words(options),
    }
    if len(measurement.selection_rates):
        setting["Threshold for selection"] = f"{evaluation.sweep.threshold:g}"
    shown = shown_groups(evaluation, focus.highlighted)
    return render(
        "report.html",
        title=f"Fairness and accuracy: {evaluation.about.title}",
        today=date.today().isoformat(),
        n_groups=len(evaluation.names),
        unit=gap_unit(evaluation),
        trade=trade_sentence(evaluation),
        who=impact_sentence(evaluation),
        setting=pd.DataFrame(setting.items(), columns=["Choice", "Value"]),
        gaps=_gap_table(evaluation),
        gap_notes=_gap_notes(evaluation, other_ties is not None),
        explorer=explorer,
        settled=explorer.settled(tau),
        evidence=still(EvidenceCharts(evaluation).at(Position(tau)), arrangement="row"),
        pairs=pairs.head(MOST_PAIRS),
        pairs_note=f"These are the {MOST_PAIRS} widest of {len(pairs):,} pairs."
        if len(pairs) > MOST_PAIRS
        else "",
        impact=still(impact_charts(evaluation, shown)),
        changes=impact_table(
            evaluation,
            changes[
                (changes.ranks == WHOLE_GROUP) | changes.group.isin([evaluation.names[k] for k in shown])
            ],
        ),
        about=evaluation.about,
        groups=group_table(evaluation),
        limits=LIMITS,
        terms=TERMS,
    )


def _gap_table(evaluation: Evaluation) -> pd.DataFrame:
    estimate, sample = evaluation.estimate, evaluation.sample
    like, measure = evaluation.gap_before, accuracy_of(sample)
    asked, reached, _ = three_gaps(evaluation)
    rows = [
        (asked.label, "", asked.value, "None: it is a choice", asked.meaning),
        (
            reached.label,
            number(evaluation.before.calibration_gap),
            reached.value,
            "None: it is exact for those rows",
            reached.meaning,
        ),
    ]
    cards = headline(evaluation)
    intervals = {}
    if estimate:
        changes = np.array([estimate.error_change_low, estimate.error_change_high])
        ends = np.sort(measure.from_error(evaluation.before.error + changes))
        intervals = {
            cards[
                sample.norm == np.inf
            ].label: f"{number(estimate.gap_low, like)} to {number(estimate.gap_high, like)}",
            measure.label: " to ".join(number(end, np.abs(ends).max()) for end in ends),
        }
    rows += [
        (card.label, card.before, card.value, intervals.get(card.label, ""), card.meaning) for card in cards
    ]
    return pd.DataFrame(rows, columns=["", "Before", "After", "95% interval, after", "What it is"])


def _gap_notes(evaluation: Evaluation, ties_matter: bool) -> list[str]:
    if (estimate := evaluation.estimate) is None:
        return [str(evaluation.sweep.shortage)]
    typical, high = estimate.noise_floor, estimate.noise_floor_high
    notes = [
        f"Identical groups of these sizes would show a gap of about {number(typical, high)} by chance, "
        f"and up to {number(high)}.",
        "Intervals come from resampling the held-out rows within each group. The one on accuracy covers "
        "the change from the unadjusted model.",
    ]
    return [*notes, TIES_ADVICE] if ties_matter else notes
