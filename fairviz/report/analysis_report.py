"""The report that an analyst sends on."""

from datetime import date

import numpy as np
import pandas as pd

from fairviz.analysis.result import Analysis, Moment
from fairviz.figures.formats import NORM_NAMES, number
from fairviz.figures.glossary import LIMITS, NORM_MEANINGS, TERMS
from fairviz.figures.measures import measure_of
from fairviz.figures.words import headline, method_words, three_gaps, trade_sentence
from fairviz.impact import WHOLE_GROUP
from fairviz.live.scene import still
from fairviz.report.page import render
from fairviz.views.evidence import EvidenceCharts
from fairviz.views.explore import TIES_ADVICE, Focus, explore_scene, shown_groups
from fairviz.views.impact import impact_charts, impact_of, impact_sentence, impact_table
from fairviz.views.tables import group_table, pair_table

MOST_PAIRS = 15


def report_html(analysis: Analysis, other_ties: Analysis | None, tau: float, focus: Focus) -> str:
    moment, options, chosen = Moment(tau), analysis.settings.options, focus.chosen
    reading, changes = analysis.reading(moment), impact_of(analysis, tau)
    explorer, pairs = explore_scene(analysis, other_ties, focus), pair_table(analysis, tau, chosen)
    setting = {
        "Measure of the gap": f"{NORM_NAMES[options.norm]}, the {NORM_MEANINGS[options.norm]}, rank by rank",
        "Tolerance": f"ε = {number(reading.epsilon)}, which is τ = {tau:.3g} of the original calibration gap",
        "Predictions": analysis.settings.scoring.model_name,
        "Adjustment": method_words(options),
    }
    if len(reading.selection_rates):
        setting["Threshold for selection"] = f"{analysis.settings.threshold:g}"
    shown = shown_groups(analysis, focus.highlighted)
    return render(
        "report.html",
        title=f"Fairness and accuracy: {analysis.title}",
        today=date.today().isoformat(),
        n_groups=len(analysis.names),
        unit=analysis.gap_unit,
        trade=trade_sentence(analysis, reading, chosen),
        who=impact_sentence(analysis, changes),
        setting=pd.DataFrame(setting.items(), columns=["Choice", "Value"]),
        gaps=_gap_table(analysis, moment, chosen),
        gap_notes=_gap_notes(analysis, moment, other_ties is not None),
        explorer=explorer,
        settled=explorer.settled(tau),
        evidence=still(EvidenceCharts(analysis, chosen).at(moment), arrangement="row"),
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


def _gap_table(analysis: Analysis, moment: Moment, chosen: bool) -> pd.DataFrame:
    reading, uncertainty, held_out = analysis.reading(moment), analysis.sweep.uncertainty, analysis.held_out
    rule, like, measure = analysis.rule(moment), analysis.raw.gap, measure_of(held_out)
    seen, change = uncertainty.gap_interval(rule), uncertainty.error_change_interval(rule)
    asked, reached, _ = three_gaps(analysis, reading, chosen)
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
    cards = headline(analysis, reading, chosen)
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


def _gap_notes(analysis: Analysis, moment: Moment, ties_matter: bool) -> list[str]:
    typical, high = analysis.sweep.uncertainty.noise_floor(analysis.rule(moment))
    notes = [
        f"Identical groups of these sizes would show a gap of about {number(typical, high)} by chance, "
        f"and up to {number(high)}.",
        analysis.sweep.uncertainty.shortage
        or "Intervals come from resampling the held-out rows within each group. The one on accuracy covers "
        "the change from the unadjusted model.",
    ]
    return [*notes, TIES_ADVICE] if ties_matter else notes
