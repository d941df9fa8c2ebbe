"""What the server does apart from running pages: above all, keep the promises in docs/privacy.md."""

import asyncio
import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import net_util, runtime
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.web.server.server_util import get_url

from fairviz.system.garbage import collect_seldom, import_for_good

SWEEP_SECONDS = 5


def _import_pages() -> None:
    """It takes a second, which can pass while the browser starts."""
    import_for_good(*(f"fairviz.dashboard.{name}" for name in ("panels", "sidebar", "focus")))


_importing = threading.Thread(target=_import_pages, daemon=True)


def skip_component_search() -> None:
    """Streamlit would read every installed package's metadata, for components that these pages never use."""
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """Starts before the first connection is answered."""
    # Streamlit compares an unlisted origin with this machine's addresses, for which it asks the internet.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    MultiPartParser.spool_max_size = sys.maxsize  # or an upload over 1 MB passes through a temporary file
    _importing.start()
    sweeping = asyncio.create_task(_sweep(runtime.get_instance()))
    if not st.get_option("server.headless"):
        address = get_url(st.get_option("browser.serverAddress"))
        asyncio.get_running_loop().run_in_executor(None, webbrowser.open, address)
    yield
    sweeping.cancel()


def prepare_run() -> None:
    # Streamlit collects garbage after every run, so there is little point in looking for it during one.
    collect_seldom()
    # Two threads that import one package can each be handed half of it.
    if _importing.is_alive():
        _importing.join()


async def _sweep(running: Any) -> None:
    """Streamlit lets go of a closed tab's session, and of old downloads, only when another visitor comes."""
    known: dict[str, Any] = {}
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        before, known = known, {one.session.id: one.session for one in running._session_mgr.list_sessions()}
        if expired := before.keys() - known.keys():
            for name in expired:
                before[name].shutdown()
                before.pop(name).session_state.clear()
            gc.collect()  # a file and what was computed from it refer to each other
        running.media_file_mgr.remove_orphaned_files()
