"""Notes and progress on standard error, which leaves standard output for results."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from fairviz.system.progress import Progress

_SECONDS_PER_TICK = 0.5


def printable(text: str) -> str:
    """A label in a file must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def note(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


def show(lines: Iterable[str]) -> None:
    click.echo("\n".join(map(printable, lines)))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears once the work has taken two seconds, and whose clock runs on during a long step."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own would load multiprocessing
    layout, finished = "{percentage:3.0f}% {bar:25} {elapsed} {desc}", threading.Event()
    with tqdm(total=1, desc="Starting", delay=2, miniters=0, leave=False, bar_format=layout) as bar:

        def report(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.n = max(bar.n, share)

        def tick() -> None:
            while not finished.wait(_SECONDS_PER_TICK):
                bar.update(0)

        (clock := threading.Thread(target=tick, daemon=True)).start()
        try:
            yield report
        finally:
            finished.set()
            clock.join()
