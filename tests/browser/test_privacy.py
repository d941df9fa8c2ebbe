"""The claims of docs/privacy.md and docs/hosting.md, against a real server on a loopback address."""

import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
import websocket
from playwright.sync_api import expect

from fairviz.cli.serve import host_flags
from tests import awkward
from tests.browser.harness import SERVE, download, go_to, server, settled, upload


@pytest.fixture
def watched(tmp_path):
    (log := tmp_path / "log").touch()
    command = [sys.executable, str(Path(__file__).with_name("watched_server.py"))]
    with server(command, environment={"WATCH_LOG": str(log)}) as (address, _):
        yield address, log


def is_accepted(address, **headers):
    try:
        websocket.create_connection(f"ws://{urlsplit(address).netloc}/_stcore/stream", 60, **headers).close()
    except websocket.WebSocketBadStatusException:
        return False
    return True


def wait_for(log, *events):
    deadline = time.monotonic() + 60
    while not all(event in log.read_text() for event in events):
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)


def test_an_unlisted_origin_is_refused_without_a_lookup(watched):
    address, log = watched
    assert not is_accepted(address, origin="http://elsewhere.invalid")
    assert is_accepted(address)
    assert "looked up" not in log.read_text()


@pytest.mark.parametrize("ending", ["tab", "button"])
def test_an_upload_stays_in_memory_and_is_freed_with_no_other_visitor(open_page, watched, ending):
    address, log = watched
    content = pd.concat([awkward.plain()] * 50).to_csv(index=False).encode()
    assert len(content) > 2**20
    page = open_page(f"{address}/data")
    upload(page, "large.csv", content)
    page.get_by_role("button", name="Explore this data").click()
    settled(page)
    go_to(page, "Export")
    download(page, "Parquet")
    assert log.read_text() == ""
    if ending == "tab":
        page.close()
        wait_for(log, "file freed", "upload freed")
    else:
        page.get_by_role("button", name="Close large.csv").click()
        expect(page.get_by_text("Open a file and choose its columns")).to_be_visible()
        wait_for(log, "file freed")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a second loopback address")
def test_a_named_host_accepts_that_name_alone():
    with server([*SERVE, "--host", "127.0.0.2", "--port"], host="127.0.0.2") as (address, _):
        assert is_accepted(address)
        assert not is_accepted(address, host="rebound.invalid", origin="http://rebound.invalid")


def test_listening_everywhere_accepts_any_name():
    flags = host_flags("0.0.0.0")
    assert flags[:2] == ["--server.address", "0.0.0.0"]
    app = str(Path(__file__).parents[2] / "app.py")
    on_loopback = [sys.executable, "-m", "streamlit", "run", app, "--server.headless", "true", *flags[2:]]
    with server([*on_loopback, "--server.address", "127.0.0.1", "--server.port"]) as (address, _):
        assert is_accepted(address, host="classroom.invalid", origin="http://classroom.invalid")
