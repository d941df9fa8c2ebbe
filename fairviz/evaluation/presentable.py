"""What every result can do with itself. The imports wait, so that measuring needs no plotting library."""

import os
from typing import Any


class Presentable:
    def to_html(self: Any, path: str | os.PathLike[str]) -> None:
        """Write the report: one file that works offline and keeps the live slider.

        A comparison's report goes on to describe its leading model.

        Parameters
        ----------
        path : str or path
        """
        from fairviz.reports.writing import write_report

        write_report(self, path, "html")

    def to_pptx(self: Any, path: str | os.PathLike[str]) -> None:
        """Write seven or eight slides with editable charts, each titled with its finding.

        Parameters
        ----------
        path : str or path
        """
        from fairviz.reports.writing import write_report

        write_report(self, path, "pptx")

    def _repr_html_(self: Any) -> str:
        from fairviz.plotting.notebook import notebook_html

        return notebook_html(self)
