"""A study's figures as HTML and its tables as CSV."""

from itertools import groupby
from pathlib import Path

from fairviz.plotting.live.scene import still
from fairviz.reports.html_page import render
from fairviz.studies.catalogue import Study
from fairviz.studies.origin import origin_of
from fairviz.studies.runner import StudyResult
from fairviz.system.storage import atomic_path
from fairviz.tables.export import frame_csv


def write_study(study: Study, result: StudyResult, folder: Path) -> list[Path]:
    contents = {f"{table.key}.csv": frame_csv(table.frame) for table in result.tables}
    for figure, panels in groupby(result.charts, lambda chart: "-".join(chart.key.split("-")[:2])):
        page = render(
            "charts.html",
            title=study.title,
            charts=still(list(panels)),
            notes=[*result.notes, origin_of(result)],
        )
        contents[f"{figure}.html"] = page.encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        with atomic_path(folder / name) as partial:
            partial.write_bytes(content)
    return [folder / name for name in contents]
