"""``streamlit run app.py`` with Streamlit's outside lookups mocked, and a log of what it does with files."""

import os
import sys
import tempfile
import weakref
from pathlib import Path

from streamlit import net_util
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.web import cli

from fairviz.dashboard import open_files, server
from fairviz.system.storage import SITE


def log(event):
    with Path(os.environ["WATCH_LOG"]).open("a") as file:
        print(event, file=file)


def logging_calls(owner, name, event):
    real = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **more: (log(event), real(*arguments, **more))[1])


class WatchedFile(open_files.OpenFile):
    def __init__(self, *arguments, **more):
        super().__init__(*arguments, **more)
        weakref.finalize(self, log, "file freed")


if __name__ == "__main__":
    net_util.get_external_ip = net_util.get_internal_ip = lambda: log("looked up an address")
    logging_calls(tempfile.SpooledTemporaryFile, "rollover", "spooled to disk")
    logging_calls(MemoryUploadedFileManager, "remove_session_files", "upload freed")
    open_files.OpenFile, server.SWEEP_SECONDS = WatchedFile, 0.2
    flags = [
        "--server.headless",
        "true",
        "--server.disconnectedSessionTTL",
        "1",
        "--server.port",
        sys.argv[1],
    ]
    cli.main(["run", str(SITE / "app.py"), *flags], "streamlit")
