"""A real server and a real Chromium, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

FAIRVIZ = [sys.executable, "-c", "from fairviz.cli import main; main()"]
SERVE = [*FAIRVIZ, "serve", "--no-browser"]
LINES = ".fv-plot .js-line"


def find_chromium(playwright):
    own = playwright.chromium.executable_path
    return shutil.which("chromium") or (own if Path(own).exists() else None)


def launch(playwright):
    return playwright.chromium.launch(
        executable_path=find_chromium(playwright), args=["--disable-background-networking", "--disable-quic"]
    )


@contextmanager
def server(command=(*SERVE, "--port"), port=None, host="127.0.0.1", environment=None):
    """Yields the address and the process. The port is appended to ``command``."""
    with socket.socket() as probe:
        probe.bind((host, 0))
        port = port or probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as elsewhere:
        process = subprocess.Popen(
            [*command, str(port)],
            cwd=elsewhere,
            stdout=subprocess.DEVNULL,
            env=os.environ | (environment or {}),
        )
        try:
            deadline = time.monotonic() + 60
            while not is_listening(host, port):
                assert process.poll() is None and time.monotonic() < deadline, "the server did not start"
                time.sleep(0.02)
            yield f"http://{host}:{port}", process
        finally:
            process.kill()
            process.wait()


def is_listening(host, port):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0


def settled(page):
    """Wait until the charts show an exact solve and Python is idle."""
    page.wait_for_selector("[data-exact=true] .js-line", state="attached")
    page.wait_for_selector("[data-test-script-state=notRunning]", state="attached")


def idle(page):
    page.wait_for_selector("[data-test-script-state=notRunning]:has(.st-key-hidden_end)", state="attached")


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()


def pick(page, label, option):
    """Choose from a select box."""
    box = page.get_by_role("combobox", name=label).first
    # A scroll closes the list, and its event comes only with the next frame. So let that frame pass first.
    page.wait_for_selector("[data-test-script-state=notRunning]", state="attached")
    box.evaluate(
        "box => new Promise(done => (box.scrollIntoView({block: 'center'}), requestAnimationFrame(done)))"
    )
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()


def upload(page, name, content):
    page.set_input_files("input[type=file]", {"name": name, "mimeType": "text/csv", "buffer": content})


def download(page, button):
    with page.expect_download() as started:
        page.get_by_test_id("stMain").get_by_role("button", name=button).first.click()
    return Path(started.value.path()).read_bytes()


def slider(page):
    return page.get_by_label("Tolerance", exact=True)


def hold_at(page, tau):
    """Drag the slider's thumb, and keep the mouse down."""
    slider(page).scroll_into_view_if_needed()
    box = slider(page).bounding_box()
    start, end = (
        box["x"] + 10.5 + at * (box["width"] - 21) for at in (float(slider(page).input_value()), tau)
    )
    page.mouse.move(start, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(end, box["y"] + box["height"] / 2, steps=6)


def drag_to(page, tau):
    hold_at(page, tau)
    page.mouse.up()
    settled(page)
