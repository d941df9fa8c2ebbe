"""``fairviz serve``."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from fairviz.cli.flags import EXISTING, column, measuring_flags, reading_flags
from fairviz.cli.terminal import note, progress_bar
from fairviz.system.garbage import import_for_good

_EVERY_ADDRESS = ("0.0.0.0", "::")


@click.command()
@click.argument("file", type=EXISTING, required=False)
@column("--score", "scores", multiple=True, help="The scores to adjust. Repeat it to compare models.")
@column("--group", "groups", multiple=True, help="The groups. Repeat it to cross columns.")
@measuring_flags
@reading_flags
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free port from 8501.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--host",
    help="Serve other machines too, which reach this one by this name or address, or by any with 0.0.0.0. "
    "There is no login.",
)
def serve(file: Path | None, port: int | None, no_browser: bool, host: str | None, **named: Any) -> None:
    """Serve the dashboard, by default to this machine only. It opens on FILE, which survives reloads."""
    if file is None and any(value not in (None, ()) for value in named.values()):
        raise click.UsageError("Give the FILE that those options describe.")
    # The matrices are small, and visitors already have a thread each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import_for_good("streamlit.web.cli")
    from streamlit.web import cli

    from fairviz.system.storage import SITE

    if file:
        from fairviz.dashboard.uploads import serve_table

        reading = {name: named.pop(name) for name in ("sheet", "header", "decimal")}
        score, *others = named.pop("scores") or [None]
        roles = {"score": score, "other_scores": tuple(others), "segments": named.pop("by")} | named
        with progress_bar() as progress:
            progress(0, "Reading the file")
            serve_table(file, {role: names for role, names in roles.items() if names}, **reading)
        note([f"Everyone who can reach this server can see and download {file.name}."] if host else [])
    flags = [*host_flags(host), "--browser.gatherUsageStats", "false"]
    flags += ["--server.port", str(port)] if port else []
    flags += ["--server.headless", "true"] if no_browser else []
    with suppress(click.Abort):  # Ctrl-C is how a server is meant to end
        cli.main(["run", str(SITE / "app.py"), *flags], "streamlit", standalone_mode=False)


def host_flags(host: str | None) -> list[str]:
    """Where to listen is one thing, and the names by which visitors may call is another."""
    if host is None:
        return ["--server.address", "127.0.0.1"]
    import socket

    allowed, shown = ("*", socket.gethostname()) if host in _EVERY_ADDRESS else (host, host)
    flags = ["--server.address", host, "--browser.serverAddress", shown]
    return (
        flags
        if "STREAMLIT_SERVER_ALLOWED_HOSTS" in os.environ
        else [*flags, "--server.allowedHosts", allowed]
    )
