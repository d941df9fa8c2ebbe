"""The report that an analyst sends on."""

from datetime import date

import numpy as np
import pandas as pd

from fairviz.evaluation.impact import WHOLE_GROUP
from fairviz.evaluation.result import Analysis, Position
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.display_tables import group_table, pair_table
from fairviz.plotting.evidence_scene import EvidenceCharts
from fairviz.plotting.explore_scene import TIES_ADVICE, Focus, explore_scene, shown_groups
from fairviz.plotting.formats import NORM_NAMES, number
from fairviz.plotting.glossary import LIMITS, NORM_MEANINGS, TERMS
from fairviz.plotting.impact_charts import impact_charts, impact_of, impact_sentence, impact_table
from fairviz.plotting.live.scene import still
from fairviz.plotting.words import headline, method_words, three_gaps, trade_sentence
from fairviz.reports.html_page import render

MOST_PAIRS = 15


def report_html(analysis: Analysis, other_ties: Analysis | None, tau: float, focus: Focus) -> str:
    position, options, chosen = Position(tau), analysis.settings.options, focus.chosen
    measurement, changes = analysis.measurement(position), impact_of(analysis, tau)
    explorer, pairs = explore_scene(analysis, other_ties, focus), pair_table(analysis, tau, chosen)
    setting = {
        "Measure of the gap": f"{NORM_NAMES[options.norm]}, the {NORM_MEANINGS[options.norm]}, rank by rank",
        "Tolerance": f"ε = {number(measurement.epsilon)}, which is τ = {tau:.3g} of the original gap",
        "Predictions": analysis.settings.scoring.model_name,
        "Adjustment": method_words(options),
    }
    if len(measurement.selection_rates):
        setting["Threshold for selection"] = f"{analysis.settings.threshold:g}"
    shown = shown_groups(analysis, focus.highlighted)
    return render(
        "report.html",
        title=f"Fairness and accuracy: {analysis.title}",
        today=date.today().isoformat(),
        n_groups=len(analysis.names),
        unit=analysis.gap_unit,
        trade=trade_sentence(analysis, measurement, chosen),
        who=impact_sentence(analysis, changes),
        setting=pd.DataFrame(setting.items(), columns=["Choice", "Value"]),
        gaps=_gap_table(analysis, position, chosen),
        gap_notes=_gap_notes(analysis, position, other_ties is not None),
        explorer=explorer,
        settled=explorer.settled(tau),
        evidence=still(EvidenceCharts(analysis, chosen).at(position), arrangement="row"),
        pairs=pairs.head(MOST_PAIRS),
        pairs_note=f"These are the {MOST_PAIRS} widest of {len(pairs):,} pairs."
        if len(pairs) > MOST_PAIRS
        else "",
        impact=still(impact_charts(analysis, changes, shown)),
        changes=impact_table(
            analysis,
            changes[(changes.ranks == WHOLE_GROUP) | changes.group.isin([analysis.names[k] for k in shown])],
        ),
        about=analysis.about,
        groups=group_table(analysis, tau),
        limits=LIMITS,
        terms=TERMS,
    )


def _gap_table(analysis: Analysis, position: Position, chosen: bool) -> pd.DataFrame:
    measurement, uncertainty, held_out = (
        analysis.measurement(position),
        analysis.sweep.uncertainty,
        analysis.held_out,
    )
    rule, like, measure = analysis.rule(position), analysis.raw.gap, accuracy_of(held_out)
    seen, change = uncertainty.gap_interval(rule), uncertainty.error_change_interval(rule)
    asked, reached, _ = three_gaps(analysis, measurement, chosen)
    rows = [
        (asked.label, "", asked.value, "None: it is a choice", asked.meaning),
        (
            reached.label,
            number(analysis.raw.calibration_gap),
            reached.value,
            "None: it is exact for those rows",
            reached.meaning,
        ),
    ]
    cards = headline(analysis, measurement, chosen)
    ends = np.sort(measure.from_error(held_out.raw_error + np.array([change.low, change.high])))
    intervals = {
        cards[held_out.norm == np.inf].label: f"{number(seen.low, like)} to {number(seen.high, like)}",
        measure.label: " to ".join(number(end, np.abs(ends).max()) for end in ends),
    }
    if uncertainty.shortage:
        intervals = dict.fromkeys(intervals, "Too few rows")
    rows += [
        (card.label, card.before, card.value, intervals.get(card.label, ""), card.meaning) for card in cards
    ]
    return pd.DataFrame(rows, columns=["", "Before", "After", "95% interval, after", "What it is"])


def _gap_notes(analysis: Analysis, position: Position, ties_matter: bool) -> list[str]:
    typical, high = analysis.sweep.uncertainty.noise_floor(analysis.rule(position))
    notes = [
        f"Identical groups of these sizes would show a gap of about {number(typical, high)} by chance, "
        f"and up to {number(high)}.",
        analysis.sweep.uncertainty.shortage
        or "Intervals come from resampling the held-out rows within each group. The one on accuracy covers "
        "the change from the unadjusted model.",
    ]
    return [*notes, TIES_ADVICE] if ties_matter else notes
