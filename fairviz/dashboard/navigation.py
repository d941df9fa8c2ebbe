"""The frame around every page."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import NoReturn

import streamlit as st

from fairviz.dashboard import actions, browser, server, url, waiting
from fairviz.errors import InputError, SolverError
from fairviz.system.storage import SITE

PAGES = {
    "data": ("Data", ":material/upload_file:"),
    "explore": ("Explore", ":material/tune:"),
    "evidence": ("Evidence", ":material/fact_check:"),
    "compare": ("Compare", ":material/compare_arrows:"),
    "export": ("Export", ":material/download:"),
    "learn": ("Learn", ":material/school:"),
    "studies": ("Studies", ":material/science:"),
    "present": ("Present", ":material/slideshow:"),
}
_STYLE = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
_ICON = Path(__file__).parent / "icon.svg"
_inside = ContextVar("inside the frame", default=False)


class NeedsInputError(Exception):
    """The page cannot go on. ``prompt`` draws what the visitor can do about it."""

    def __init__(self, prompt: Callable[[], object]) -> None:
        self.prompt = prompt


def page(name: str) -> st.Page:
    title, icon = PAGES[name]
    is_home = name == "explore"
    return st.Page(
        SITE / "pages" / f"{name}.py",
        title=title,
        icon=icon,
        url_path="home" if is_home else name,
        default=is_home,
    )


def run() -> None:
    st.set_page_config(page_title="fairviz", layout="wide", page_icon=_ICON)
    # The default page answers only at the root, so /explore needs a page of its own.
    alias = st.Page(_go_home, url_path="explore", title="Explore", visibility="hidden")
    current = st.navigation([*map(page, PAGES), alias], position="top")
    url.enter(current.url_path)
    # st.html loads late, and would let the page show unstyled first.
    st.container(key="hidden_style").markdown(f"<style>{_STYLE}</style>", unsafe_allow_html=True)
    browser.prepare()
    waiting.open_tray()
    server.prepare_run()
    token = _inside.set(True)
    try:
        _run_or_prompt(current.run)
    except (InputError, SolverError) as error:
        actions.show_error(error)
    except MemoryError:
        st.error("This machine ran out of memory. Try fewer rows or fewer groups.", icon=":material/error:")
    except Exception:
        logging.getLogger(__name__).exception("The %s page failed", current.title)
        st.error(
            "fairviz hit a fault of its own. Your data is unharmed; the server's log has the details.",
            icon=":material/error:",
        )
    finally:
        _inside.reset(token)
    actions.drop_clicks()
    url.leave()
    browser.finish()


def end_page(prompt: Callable[[], object] = lambda: None) -> NoReturn:
    """As ``st.stop``, but the frame still finishes."""
    raise NeedsInputError(prompt)


def guard() -> None:
    """Every page calls this first, because a deep link to a fresh server skips app.py."""
    if not _inside.get():
        run()
        st.stop()


def _run_or_prompt(run_page: Callable[[], None]) -> None:
    try:
        run_page()
    except NeedsInputError as ending:
        ending.prompt()


def _go_home() -> None:
    st.switch_page(page("explore"))
