"""One HTML file, with Plotly and the slider's script inside it."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from fairviz.plotting.live.scene import SCRIPT, STYLE

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def render(template: str, **context: Any) -> str:
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return _TEMPLATES.get_template(template).render(plotly=plotly, script=SCRIPT, style=STYLE, **context)
