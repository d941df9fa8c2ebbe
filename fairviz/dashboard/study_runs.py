"""Studies run in the background, so that they carry on while the visitor is on another page."""

import logging
import threading
import weakref
from collections.abc import Hashable
from dataclasses import dataclass, field

import streamlit as st

from fairviz.dashboard import actions, panels
from fairviz.dashboard.open_files import OpenFile
from fairviz.dashboard.text import plain
from fairviz.errors import InputError
from fairviz.studies.runner import Request, StudyResult, StudyTable, run_study, stored_study
from fairviz.tables.export import frame_csv

# A study of built-in data is one for all visitors, and outlasts a reload.
_SHARED: dict[Hashable, "StudyRun"] = {}


class _StoppedError(Exception):
    pass


@dataclass(eq=False)
class StudyRun:
    share: float = 0.0
    step: str = "Starting"
    result: StudyResult | None = None
    failure: str = ""
    ended: threading.Event = field(default_factory=threading.Event)
    _stopping: bool = False

    def stop(self) -> None:
        self._stopping = True

    def work(self, key: str, request: Request, fresh: bool, store: bool) -> None:
        try:
            self.result = run_study(key, request, fresh=fresh, store=store, progress=self._report)
        except _StoppedError:
            self.failure = f"Stopped after {self.step}."
        except InputError as error:
            self.failure = str(error)
        except Exception:
            logging.getLogger(__name__).exception("The study %s failed", key)
            self.failure = "The study hit a fault of fairviz's own. The server's log has the details."
        finally:
            self.ended.set()

    def _report(self, share: float, step: str) -> None:
        self.share, self.step = share, step
        if self._stopping:
            raise _StoppedError


def study_result(key: str, request: Request, file: OpenFile | None) -> StudyResult | None:
    """The button and the progress, then the result if there is one. ``file`` holds the request's records."""
    runs, name = _SHARED if file is None else file.study_runs, (key, request.quick)
    run = runs.get(name)
    if run and not run.ended.is_set():
        _show_progress(run)
        return None
    result = (run and run.result) or (stored_study(key, request) if file is None else None)
    label, look = ("Run again", "secondary") if result else ("Run the study", "primary")
    if actions.button(label, "run_study", type=look):
        runs[name] = run = StudyRun()
        if file:
            weakref.finalize(file, run.stop)
        arguments = key, request, result is not None, file is None
        threading.Thread(target=run.work, args=arguments, daemon=True).start()
        st.rerun()
    if run and run.failure:
        st.warning(plain(run.failure))
    elif result is None:
        st.info("This study has not been run on this machine yet.")
    return result


def show_table(table: StudyTable) -> None:
    st.subheader(plain(table.title), anchor=False)
    panels.table(table.frame, "%.4g")
    # Below the table, since its toolbar covers what is above.
    actions.download("CSV", f"{table.key}.csv", lambda _: frame_csv(table.frame), type="tertiary")


@st.fragment(run_every=0.5)
def _show_progress(run: StudyRun) -> None:
    if run.ended.is_set():
        st.rerun()
    st.progress(run.share, plain(f"{run.step}. It carries on if you leave this page."))
    st.button("Stop the study", key="stop_study", on_click=run.stop)
