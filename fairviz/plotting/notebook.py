"""The live scene as a notebook's output."""

import base64
import gzip
import html
from functools import cache

from fairviz.evaluation.comparison import Comparison
from fairviz.evaluation.pipeline import with_other_ties
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.comparison_scene import comparison_scene
from fairviz.plotting.explore_scene import Focus, explore_scene
from fairviz.plotting.formats import tau_text
from fairviz.plotting.live.scene import SCRIPT, STYLE, TEMPLATES, plotly_script

HEIGHT = 780


def notebook_html(result: Evaluation | Comparison) -> str:
    """A frame that holds everything, so it works offline, after reopening, and beside any other output."""
    result = result.at_every_step()
    if isinstance(result, Comparison):
        scene, title, is_exact = comparison_scene(result), result.first.about.title, False
    else:
        scene, title = explore_scene(result, with_other_ties(result), Focus()), result.about.title
        is_exact = result.sweep.has_exact_steps
    settled = scene.settled(min(result.tau, 1.0))
    page = TEMPLATES.get_template("notebook.html").render(
        title=title,
        is_exact=is_exact,
        tau=tau_text(settled["tau"]),
        payload=scene.payload,
        settled=settled,
        plotly=_packed_plotly(),
        script=SCRIPT,
        style=STYLE,
    )
    return (
        f'<iframe title="{html.escape(title)}" sandbox="allow-scripts allow-downloads" '
        f'style="width: 100%; height: {HEIGHT}px; border: 0" srcdoc="{html.escape(page)}"></iframe>'
    )


@cache
def _packed_plotly() -> str:
    """Every output holds a copy, which this makes a third of the size."""
    return base64.b64encode(gzip.compress(plotly_script().encode(), 4, mtime=0)).decode()
