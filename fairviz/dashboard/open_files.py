"""The files that a visitor has open. Each owns all that comes from it, so closing it leaves nothing."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from fairviz.dashboard import actions, url
from fairviz.dashboard.text import plain
from fairviz.dashboard.workspace import Workspace

# Also starts the names of the settings that say how that file is read.
Slot = Literal["own", "census_file", "rule"]
SLOTS: tuple[Slot, ...] = ("own", "census_file", "rule")

_SERVED_MARK = "s"  # starts a served file's digest, and no other


@dataclass(eq=False)
class OpenFile:
    name: str
    content: bytes = field(repr=False)
    digest: str  # short, since a URL holds it to know the file again
    given: dict[str, Any] = field(default_factory=dict)  # the reading and columns that a command named
    upload_id: str = ""
    workspace: Workspace = field(default_factory=Workspace)
    study_runs: dict[Hashable, Any] = field(default_factory=dict)


_served: dict[Slot, OpenFile] = {}


def serve(name: str, content: bytes, **given: Any) -> OpenFile:
    """Open a file for every visitor, for as long as the server runs."""
    _served["own"] = OpenFile(name, content, _SERVED_MARK + _digest(content + repr(given).encode()), given)
    return _served["own"]


def is_serving() -> bool:
    return bool(_served)


def current(slot: Slot) -> OpenFile | None:
    if slot in _mine():
        return _mine()[slot]
    if slot in _served and not was_lost(slot):
        _claim_settings(slot, _served[slot])
        return _served[slot]
    return None


def was_lost(slot: Slot) -> bool:
    """Whether the settings are for an upload that this session does not have."""
    return slot not in _mine() and any(not known.startswith(_SERVED_MARK) for known in url.read(f"{slot}_id"))


def owning(digest: str) -> OpenFile:
    return next(file for file in (*_mine().values(), *_served.values()) if file.digest == digest)


def open_content(slot: Slot, name: str, content: bytes, upload_id: str = "") -> None:
    """The same file, opened again, finds its settings as they were."""
    _release(slot)
    _mine()[slot] = OpenFile(name, content, _digest(slot.encode() + content), upload_id=upload_id)
    _claim_settings(slot, _mine()[slot])


def close(slot: Slot) -> None:
    _release(slot)
    _forget_settings(slot)
    # An uploader cannot be emptied, only replaced.
    st.session_state[f"closed_{slot}"] = st.session_state.get(f"closed_{slot}", 0) + 1


def uploader(
    slot: Slot, label: str, types: Sequence[str], on_open: Callable[[], None] = lambda: None, **more: Any
) -> None:
    key = f"upload_{slot}_{st.session_state.get(f'closed_{slot}', 0)}"

    def on_change() -> None:
        if upload := st.session_state[key]:
            open_content(slot, upload.name, upload.getvalue(), upload.file_id)
            on_open()
        else:
            close(slot)

    st.file_uploader(label, types, key=key, on_change=on_change, **more)


def close_button(slot: Slot) -> None:
    file = _mine().get(slot)
    if not (file or was_lost(slot)):
        return
    label = f"Close {plain(file.name)}" if file else "Forget that file"
    meaning = "Removes the file, its settings, its pins and all that was computed from it."
    if actions.button(label, f"close_{slot}", icon=":material/close:", type="tertiary", help=meaning):
        close(slot)
        st.rerun()


def _mine() -> dict[Slot, OpenFile]:
    return st.session_state.setdefault("open_files", {})


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _claim_settings(slot: Slot, file: OpenFile) -> None:
    if url.read(f"{slot}_id") not in ([], [file.digest]):
        _forget_settings(slot)
    url.write(f"{slot}_id", file.digest)


def _forget_settings(slot: Slot) -> None:
    url.forget(f"{slot}_", *(url.owned("", digest) for digest in url.read(f"{slot}_id") if digest))


def _release(slot: Slot) -> None:
    file, context = _mine().pop(slot, None), get_script_run_ctx()
    if file is None:
        return
    file.workspace = Workspace()  # its results refer back to it, and would wait for the collector
    # Streamlit keeps its own copy until the session ends, unless the uploader's × removed it.
    if context and file.upload_id:
        context.uploaded_file_mgr.remove_file(context.session_id, file.upload_id)  # type: ignore[attr-defined]
