"""The report as a PDF, compiled from its LaTeX."""

from __future__ import annotations

import tempfile
from pathlib import Path

from binreg.render.document import DrawnFigure, Report
from binreg.render.pdf import compile_pdf
from binreg.render.writers.base import Writer
from binreg.render.writers.latex import LatexWriter, picture_path
from binreg.render.writers.tex_text import foreign_characters


class PdfWriter(Writer):
    """It needs a TeX engine."""

    def report(self, report: Report) -> bytes:
        source = LatexWriter(self.presentation, self.templates).report(report)
        with tempfile.TemporaryDirectory(prefix="binreg-") as temporary:
            folder = Path(temporary)
            (folder / "report.tex").write_bytes(source)
            for exhibit in report.exhibits:
                if isinstance(exhibit, DrawnFigure):
                    path = folder / picture_path(exhibit)
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(exhibit.picture("pdf"))
            compile_pdf(folder, needs_unicode_fonts=bool(foreign_characters(source.decode())))
            return (folder / "report.pdf").read_bytes()
