"""The report that an analyst sends on."""

from datetime import date

import pandas as pd

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.audit_table import MOST_LIVE_GROUPS, audit_table
from fairviz.plotting.cards import headline
from fairviz.plotting.comparison_scene import comparison_scene
from fairviz.plotting.display_tables import group_table, pair_table, segment_table
from fairviz.plotting.evidence_scene import EvidenceCharts, interval_cards
from fairviz.plotting.explore_scene import explore_scene, shown_groups
from fairviz.plotting.figures import chart_of
from fairviz.plotting.glossary import TERMS
from fairviz.plotting.impact_charts import impact_charts, impact_table
from fairviz.plotting.live.scene import Position, still
from fairviz.plotting.sentences import caveats, cost_sentence, verdict_sentence
from fairviz.reports.html_page import render
from fairviz.reports.story import DIGEST_LENGTH, Story

MOST_PAIRS = 15


def report_html(story: Story, other: Evaluation | None) -> str:
    """``other`` has its frontier drawn beside the evaluation's."""
    evaluation, focus, tau = story.evaluation, story.focus, min(story.evaluation.tau, 1.0)
    explorer, pairs = explore_scene(evaluation, other, focus), pd.DataFrame(pair_table(evaluation))
    shown = shown_groups(evaluation, focus.highlighted)
    return render(
        "report.html",
        title=f"Fairness and accuracy: {evaluation.about.title}",
        today=date.today().isoformat(),
        story=story,
        digest_length=DIGEST_LENGTH,
        headline=headline(evaluation),
        summary_charts=still(
            [chart_of(evaluation, name, focus.highlighted) for name in ("difference", "frontier")]
        ),
        verdict=verdict_sentence(evaluation, focus.limit),
        caveats=caveats(evaluation),
        models=story.comparison and comparison_scene(story.comparison),
        explorer=explorer,
        settled=explorer.settled(tau),
        segments=segment_table(evaluation) if story.has_segments else None,
        intervals=interval_cards(evaluation),
        evidence=still(EvidenceCharts(evaluation).at(Position(tau)), arrangement="row"),
        pairs=pairs.head(MOST_PAIRS),
        pairs_note=f"These are the {MOST_PAIRS} widest of {len(pairs):,} pairs." * (len(pairs) > MOST_PAIRS),
        cost=cost_sentence(evaluation),
        # The live audit above has room for only some of many groups.
        audit=audit_table(evaluation) if len(evaluation.names) > MOST_LIVE_GROUPS else None,
        impact=still(impact_charts(evaluation, shown)),
        changes=impact_table(evaluation, shown),
        about=evaluation.about,
        groups=pd.DataFrame(group_table(evaluation)),
        terms=TERMS,
    )
