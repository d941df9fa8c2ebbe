"""The ``fairviz`` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import gc
import signal
import sys

import click

from fairviz.cli.apply_command import apply
from fairviz.cli.check_command import check
from fairviz.cli.fit_command import fit
from fairviz.cli.report_command import report
from fairviz.cli.reproduce import reproduce
from fairviz.cli.serve import serve
from fairviz.cli.sql_command import sql
from fairviz.cli.terminal import note
from fairviz.errors import InputError, SolverError
from fairviz.system.garbage import collect_seldom


@click.group(
    invoke_without_command=True,
    commands=[serve, fit, apply, report, check, sql, reproduce],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="fairviz")
@click.pass_context
def command(context: click.Context) -> None:
    """Explore the trade between fairness and accuracy. With no command, open the dashboard."""
    if context.invoked_subcommand is None:
        context.invoke(serve)
    elif context.invoked_subcommand != "serve":
        collect_seldom()  # imports make many objects and no garbage


def main() -> None:
    # Exiting by exception lets a half-written output remove itself.
    for stop in signal.Signals:
        if (
            stop.name in ("SIGTERM", "SIGHUP", "SIGQUIT") and signal.getsignal(stop) != signal.SIG_IGN
        ):  # nohup
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    status = run(sys.argv[1:])
    gc.freeze()  # or Python would search every library for garbage as it exits
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """The exit status. A failure is one line on standard error."""
    status = 1
    try:
        return command.main(arguments, "fairviz", standalone_mode=False) or 0
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except click.Abort:
        message, status = "Interrupted.", 130
    except (InputError, SolverError) as error:
        message = str(error)
    except OSError as error:
        message = f"{error.strerror}: {error.filename}" if error.filename else str(error)
    except MemoryError:
        message = "This machine ran out of memory."
    except Exception as error:
        message = f"fairviz hit a fault of its own ({type(error).__name__}: {error})."
    note([f"Error: {' '.join(message.split())}"])
    return status
