"""Watching a page paint."""

import sys
from pathlib import Path

from playwright.sync_api import Browser, Page

# A message posted from an animation frame arrives after that frame is painted.
_WATCH = """
window.watch = { input: 0, paints: [] };
for (const type of ["pointermove", "pointerup"])
  addEventListener(type, (event) => (watch.input = event.timeStamp), true);
let waiting = false;
const channel = new MessageChannel();
channel.port1.onmessage = () => watch.paints.push(performance.now());
new MutationObserver((changes) => {
  if (waiting || !changes.some(({ target }) => target.closest?.(".scatterlayer"))) return;
  waiting = true;
  requestAnimationFrame(() => ((waiting = false), channel.port2.postMessage(0)));
}).observe(document, { subtree: true, attributeFilter: ["d", "transform"] });
"""


def plain_app(name: str) -> list[str]:
    script = Path(__file__).parent / "plain_apps" / f"{name}.py"
    quiet = "--server.headless true --server.address 127.0.0.1 "
    quiet += "--browser.gatherUsageStats false --server.fileWatcherType none"
    return [sys.executable, "-m", "streamlit", "run", str(script), *quiet.split(), "--server.port"]


def watched_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    page.add_init_script(_WATCH)
    return page


def wait_for_chart(page: Page) -> None:
    page.wait_for_function("watch.paints.length")


def input_to_paint(page: Page, quiet_ms: int) -> float:
    """Milliseconds from the last input to the last paint that it caused."""
    page.wait_for_function(
        f"watch.paints.at(-1) > watch.input && performance.now() - watch.paints.at(-1) > {quiet_ms}",
        polling=50,
    )
    return page.evaluate("watch.paints.at(-1) - watch.input")
