"""An evaluation's report, as a file."""

import os
from typing import Literal

from fairviz.evaluation.pipeline import with_other_ties
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.explore_scene import Focus
from fairviz.reports.html_report import report_html
from fairviz.system.storage import atomic_path


def write_report(evaluation: Evaluation, path: str | os.PathLike[str], form: Literal["html", "pptx"]) -> None:
    html = report_html(evaluation, with_other_ties(evaluation), Focus())
    with atomic_path(path) as partial:
        partial.write_text(html, encoding="utf-8")
