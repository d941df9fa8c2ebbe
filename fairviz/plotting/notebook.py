"""The live scene as a notebook's output."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from fairviz.evaluation.pipeline import with_other_ties
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.comparison_scene import comparison_scene
from fairviz.plotting.explore_scene import Focus, explore_scene
from fairviz.plotting.formats import tau_text
from fairviz.plotting.live.scene import SCRIPT, STYLE, TEMPLATES, plotly_script

if TYPE_CHECKING:
    from fairviz.evaluation.comparison import Comparison

HEIGHT = 780


def notebook_html(result: Evaluation | Comparison) -> str:
    """A frame that holds everything, so it works offline, after reopening, and beside any other output."""
    if not isinstance(result, Evaluation):
        scene, title = comparison_scene(result), result.first.about.title
    else:
        scene, title = explore_scene(result, with_other_ties(result), Focus()), result.about.title
    settled = scene.settled(min(result.tau, 1.0))
    page = TEMPLATES.get_template("notebook.html").render(
        title=title,
        tau=tau_text(settled["tau"]),
        payload=scene.payload,
        settled=settled,
        plotly=plotly_script(),
        script=SCRIPT,
        style=STYLE,
    )
    return (
        f'<iframe title="{html.escape(title)}" sandbox="allow-scripts allow-downloads" '
        f'style="width: 100%; height: {HEIGHT}px; border: 0" srcdoc="{html.escape(page)}"></iframe>'
    )
