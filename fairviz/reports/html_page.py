"""One HTML file, with Plotly and the slider's script inside it."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from fairviz.plotting.live.scene import SCRIPT, STYLE, plotly_script

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def _table_html(frame: pd.DataFrame) -> str:
    """Numbers come already rounded."""
    spelt = frame.map(
        lambda cell: cell if isinstance(cell, str) else "" if pd.isna(cell) else f"{cell:z,.12g}"
    )
    with pd.option_context("display.max_colwidth", None):
        return spelt.to_html(index=False, border=0, escape=True)


_TEMPLATES.globals["table_html"] = _table_html


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(
        plotly=plotly_script(), script=SCRIPT, style=STYLE, **context
    )
