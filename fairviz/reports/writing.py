"""A result's report or slides, as bytes or as a file."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from fairviz.errors import InputError
from fairviz.evaluation.comparison import Comparison
from fairviz.evaluation.monitoring import Check
from fairviz.evaluation.pipeline import with_other_ties
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.explore_scene import Focus
from fairviz.reports.check_report import check_html
from fairviz.reports.html_report import report_html
from fairviz.reports.story import Story
from fairviz.system.progress import Progress, portion, silent
from fairviz.system.storage import atomic_path, check_suffix

Form = Literal["html", "pptx"]
Result = Evaluation | Comparison | Check

_SUFFIXES = {"html": ("an HTML report", ".html", ".htm"), "pptx": ("a slide deck", ".pptx")}


def report_bytes(
    result: Result,
    form: Form,
    *,
    other: Evaluation | None = None,
    focus: Focus = Focus(),  # noqa: B008
    options: Mapping[str, Evaluation] | None = None,
    progress: Progress = silent,
) -> bytes:
    """A comparison's report describes its leading model.

    ``other`` is the usual rule, beside a blind one. ``options`` are the scenarios to weigh, by name.
    """
    if isinstance(result, Check):
        if form != "html":
            raise InputError("A check is written as HTML or JSON, not as slides.")
        return check_html(result).encode()
    if form == "html":
        result = result.at_every_step()
    comparison = result if isinstance(result, Comparison) else None
    evaluation = result.results[result.leader] if isinstance(result, Comparison) else result
    evaluation.prepare_sketches(portion(progress, 0, 0.7))
    progress(0.7, "Resampling, and drawing the charts")
    story = Story(evaluation, comparison, options or {}, other, focus)
    if form == "html":
        return report_html(story, other or with_other_ties(evaluation)).encode()
    from fairviz.reports.slides import slides_pptx  # python-pptx is slow to import

    return slides_pptx(story)


def write_report(result: Result, path: str | os.PathLike[str], form: Form, **more: Any) -> None:
    check_suffix(path, *_SUFFIXES[form])
    with atomic_path(path) as partial:
        partial.write_bytes(report_bytes(result, form, **more))
