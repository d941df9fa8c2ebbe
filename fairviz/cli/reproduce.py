"""``fairviz reproduce``."""

from pathlib import Path

import click

from fairviz.cli.terminal import note, progress_bar
from fairviz.studies.catalogue import STUDIES


@click.command()
@click.argument("study", required=False, type=click.Choice(list(STUDIES)), metavar="[STUDY]")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write to."
)
@click.option("--quick", is_flag=True, help="Fewer replications.")
@click.option("--workers", type=click.IntRange(1, 256), help="By default, one per core.")
@click.option(
    "--census",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Census person file for the ACS studies.",
)
@click.option("--fresh", is_flag=True, help="Ignore stored replications.")
def reproduce(
    study: str | None, out: Path, quick: bool, workers: int | None, census: Path | None, fresh: bool
) -> None:
    """Run the paper's studies, writing figures as HTML and tables as CSV.

    STUDY is one of {studies}. By default, all run.
    """
    from fairviz.datasets.census_file import read_census_file
    from fairviz.reports.study_files import write_study
    from fairviz.studies.origin import origin_of
    from fairviz.studies.runner import CensusTable, Request, run_study

    out.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        progress(0, "Reading the Census file")
        people = CensusTable(census.name, read_census_file(census, census.name)) if census else None
    request = Request(quick, people)
    for key in [study] if study else STUDIES:
        note([STUDIES[key].title])
        with progress_bar() as progress:
            result = run_study(key, request, workers=workers or -1, fresh=fresh, progress=progress)
        note(f"  {line}" for line in (origin_of(result), *result.notes))
        for path in write_study(STUDIES[key], result, out):
            click.echo(path)


reproduce.help = str(reproduce.help).format(studies=", ".join(STUDIES))
