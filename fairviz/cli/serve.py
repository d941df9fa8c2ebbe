"""``fairviz serve``."""

import os

import click


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free port from 8501.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--host",
    help="Serve other machines too, which reach this one by this name or address. There is no login.",
)
def serve(port: int | None, no_browser: bool, host: str | None) -> None:
    """Serve the dashboard, by default to this machine only."""
    # The matrices are small, and visitors already have a thread each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from streamlit.web import cli

    from fairviz.system.storage import SITE

    flags = ["--server.address", host or "127.0.0.1", "--browser.gatherUsageStats", "false"]
    flags += ["--server.port", str(port)] if port else []
    flags += ["--server.headless", "true"] if no_browser else []
    flags += ["--server.allowedHosts", host, "--browser.serverAddress", host] if host else []
    cli.main(["run", str(SITE / "app.py"), *flags], "streamlit", standalone_mode=False)
