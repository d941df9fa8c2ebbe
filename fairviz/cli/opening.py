"""A command's table and limits, as its flags describe them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairviz.cli.flags import reading_of
from fairviz.datasets.dataset import About
from fairviz.errors import InputError
from fairviz.plotting.units import units_for
from fairviz.rules.kinds import implied_kind
from fairviz.rules.options import Options
from fairviz.system.progress import Progress, portion
from fairviz.tables.reading import read_table
from fairviz.tables.roles import Columns
from fairviz.tables.table import Table

Flags = Mapping[str, Any]


def open_table(file: Path, columns: Columns, flags: Flags, progress: Progress) -> Table:
    progress(0, "Reading the file")
    wanted = (columns.score, *columns.groups)
    return read_table(file, progress=portion(progress, 0, 0.35), wanted=wanted, **reading_of(flags))


def segment_columns(within: tuple[str, ...], by: tuple[str, ...]) -> tuple[str, ...]:
    if within and by:
        raise InputError("A rule that holds within segments is shown by those segments. Leave out --by.")
    return within or by


def held_gap(flag: str, typed: str | None, options: Options) -> float | None:
    """A gap on the measured scale, from a number on that scale or a percentage as reports show it."""
    if typed is None:
        return None
    try:
        number = float(typed.removesuffix("%"))
    except ValueError:
        raise InputError(f"{flag} must be a number, or a percentage such as 5%, not {typed!r}.") from None
    if not typed.endswith("%") or number < 0:
        return number
    kind = options.kind or implied_kind(options.link, options.loss) or "value"
    gap = units_for(About("", "", kind=kind), options.link).gap
    if not gap.unit.startswith(("%", "percent")):
        raise InputError(
            f"This rule measures its gap in the score's units, so {flag} cannot be a percentage."
        )
    return float(gap.held(number))
