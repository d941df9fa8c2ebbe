"""Notes and progress on standard error, which leaves standard output for results."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from fairviz.system.progress import Progress


def printable(text: str) -> str:
    """A label in a file must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def note(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears once the work has taken two seconds."""
    from tqdm import tqdm

    with tqdm(
        total=1,
        delay=2,
        miniters=0,
        mininterval=0.5,
        leave=False,
        bar_format="{percentage:3.0f}% {bar:25} {elapsed} {desc}",
    ) as bar:

        def report(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(share - bar.n)

        yield report
