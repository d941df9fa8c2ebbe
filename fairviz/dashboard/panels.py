"""Parts that several pages share."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st

from fairviz.dashboard import state, waiting
from fairviz.dashboard.scene_component import slider_scene
from fairviz.dashboard.settings import Settings
from fairviz.dashboard.text import plain
from fairviz.datasets.dataset import About, Dataset
from fairviz.errors import count
from fairviz.evaluation.pipeline import ties_matter, with_other_ties
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.display_tables import DisplayTable
from fairviz.plotting.explore_scene import Focus, explore_scene
from fairviz.plotting.live.scene import TEMPLATES

T = TypeVar("T")

_FEW_ROWS = 6
_BRIEF_TABLE = TEMPLATES.from_string("""
<div class="brief-table" tabindex="0"><table>
<thead><tr>{% for heading in headings %}<th scope="col">{{ heading }}</th>{% endfor %}</tr></thead>
<tbody>{% for row in rows %}<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>{% endfor %}</tbody>
</table></div>
""")


def heading(evaluation: Evaluation, page: str = "", notes: bool = True) -> None:
    """The title, beside all that a reader must know before trusting the page."""
    about = evaluation.about
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title(plain(f"{page} · {about.title}" if page else about.title), anchor=False, width="content")
        if about.weighted_by:
            st.badge(plain(f"Weighted by {about.weighted_by}"), color="violet")
        if evaluation.role == "calibration":
            st.badge("No rows held out", color="orange")
        if notes and about.notes:
            with st.popover(_notes_label(about), type="tertiary"):
                row_account(about)


def remembered(settings: Settings, key: Hashable, build: Callable[[], T], step: str) -> T:
    return state.workspace(settings.scoring.source).view(
        settings, (key, state.rows_chose_tolerance(settings)), build, waiting.spinner(step)
    )


def rival(settings: Settings, evaluation: Evaluation) -> Evaluation | None:
    """What is drawn beside the frontier: a blind rule's usual one, or the other treatment of ties."""
    if settings.scope == "blind":
        return state.fitted(replace(settings, scope="overall"))
    if not ties_matter(evaluation):
        return None
    return remembered(settings, "other ties", lambda: with_other_ties(evaluation), "Comparing with a lottery")


def explorer(settings: Settings, evaluation: Evaluation, focus: Focus, key: str) -> bool:
    """The slider and its charts. Returns whether ties matter enough to show both frontiers."""
    other = rival(settings, evaluation)
    scene = remembered(settings, focus, lambda: explore_scene(evaluation, other, focus), "Drawing the charts")
    slider_scene(scene, key)
    return other is not None and settings.scope != "blind"


def table(columns: DisplayTable | pd.DataFrame, float_format: str | None = None) -> None:
    formats = {
        name: float_format if (np.abs(np.modf(np.asarray(column, float))[0]) > 0).any() else "%,d"
        for name, column in columns.items()
        if column.dtype.kind in "iuf"
    }
    cells = pa.table(columns) if isinstance(columns, dict) else columns
    st.dataframe(
        cells,
        hide_index=True,
        height="content" if len(cells) <= 30 else "auto",
        column_config={
            str(name): st.column_config.NumberColumn(format=form) for name, form in formats.items()
        },
        placeholder="",
    )


def brief_table(columns: DisplayTable) -> None:
    """Of rounded numbers. A few rows need no sorting, and the grid costs a browser half a second to load."""
    if max(map(len, columns.values())) > _FEW_ROWS:
        table(columns)
    else:
        rows = zip(*(map(_spelt, column.tolist()) for column in columns.values()), strict=True)
        st.html(_BRIEF_TABLE.render(headings=columns, rows=rows))


def ready(dataset: Dataset) -> None:
    """What the other pages will work on, once the rows are split."""
    about = dataset.about
    assert about.account is not None
    weighted = f", weighted by {about.weighted_by}" if about.weighted_by else ""
    found = f"{count(about.account.used)} in {count(len(dataset.groups.labels), 'group')}{weighted}"
    st.success(plain(f"Ready: {found}."), icon=":material/check:")
    row_account(about)


def row_account(about: About) -> None:
    assert about.account is not None
    bullets((about.account.sentence, *about.notes))


def bullets(notes: tuple[str, ...]) -> None:
    if notes:
        st.markdown("\n".join(f"- {plain(note)}" for note in notes))


def _spelt(cell: Any) -> str:
    return cell if isinstance(cell, str) else "" if pd.isna(cell) else f"{cell:,.15g}"


def _notes_label(about: About) -> str:
    assert about.account is not None
    left_out, pooled = about.account.n_left_out, len(about.account.pooled)
    changes = [f"{count(left_out)} left out"] * bool(left_out) + [f"{count(pooled, 'group')} pooled"] * bool(
        pooled
    )
    return ", ".join(changes) or "Notes on the data"
