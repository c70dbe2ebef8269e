"""What every format's writer offers."""

from __future__ import annotations

from pathlib import Path

from binreg.render.document import DrawnFigure, Report
from binreg.render.table import Table
from binreg.spec.report import Presentation


class Writer:
    """Each method gives the content of a file, or None where the format has no such file. None touches a build."""

    def __init__(self, presentation: Presentation, templates: Path | None = None) -> None:
        """`templates`: a project's own, which replace binreg's file by file."""
        self.presentation, self.templates = presentation, templates

    def report(self, report: Report) -> bytes | None:
        """The whole report."""
        return None

    def table(self, table: Table) -> bytes | None:
        """One table, with its caption and notes."""
        return None

    def figure(self, figure: DrawnFigure) -> bytes | None:
        """One figure, with its caption and notes."""
        return None
