"""One chart at a time, as a ``Chart`` or as a plain Plotly figure."""

from dataclasses import replace
from typing import TYPE_CHECKING

from fairviz.errors import InputError
from fairviz.evaluation.comparison import Comparison
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.chart import Chart, as_text
from fairviz.plotting.comparison_scene import comparison_chart
from fairviz.plotting.explore_scene import ExploreCharts, Focus
from fairviz.plotting.formats import tau_text
from fairviz.plotting.wording import subject_of

if TYPE_CHECKING:
    import plotly.graph_objects as go

TITLES = {
    "curves": "Quantile curves",
    "difference": "Difference",
    "densities": "Densities",
    "frontier": "Frontier",
    "segments": "Segments",
}


def chart_of(evaluation: Evaluation, chart: str, highlighted: tuple[int, ...] = ()) -> Chart:
    if not isinstance(chart, str) or chart not in TITLES:
        raise InputError(f"chart must be one of {', '.join(map(repr, TITLES))}, not {chart!r}.")
    (found,) = ExploreCharts(evaluation, None, Focus(highlighted, charts=(TITLES[chart],))).of(evaluation)
    return replace(found, subject=subject_of(evaluation))


def figure_of(evaluation: Evaluation, chart: str) -> "go.Figure":
    return _plain(chart_of(evaluation, chart), evaluation.tau)


def comparison_figure(comparison: Comparison) -> "go.Figure":
    return _plain(comparison_chart(comparison), comparison.tau)


def _plain(chart: Chart, tau: float) -> "go.Figure":
    """With the title and legend that a scene would write in HTML, and free to zoom."""
    import plotly.graph_objects as go  # a report needs only ``chart_of``

    title = {
        "text": as_text(f"{chart.title} at τ = {tau_text(tau)}"),
        "subtitle": {"text": as_text(chart.subject)},
    }
    figure = go.Figure(chart.figure()).update_xaxes(fixedrange=False).update_yaxes(fixedrange=False)
    return figure.update_layout(
        title=title,
        template="plotly_white",
        showlegend=True,
        dragmode="zoom",
        paper_bgcolor="white",
        margin={"l": 20, "r": 20, "t": 80, "b": 20},
        height=max(450, chart.least_height + 100),
    )
