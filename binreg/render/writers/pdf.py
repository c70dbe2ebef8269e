"""The report as a PDF: set by Typst, or compiled from its LaTeX."""

from __future__ import annotations

import tempfile
from pathlib import Path

from binreg.render.document import DrawnFigure, Report
from binreg.render.pdf import compile_pdf, uses_latex
from binreg.render.theming import latex_files
from binreg.render.writers.base import Writer
from binreg.render.writers.latex import LatexWriter, picture_path
from binreg.render.writers.tex_text import foreign_characters
from binreg.render.writers.typst.compiling import typeset
from binreg.render.writers.typst.document import Source


class PdfWriter(Writer):
    """Only the way through LaTeX needs a program that pip does not install."""

    def report(self, report: Report) -> bytes:
        if uses_latex(self.presentation, self.templates):
            return self._through_latex(report)
        return typeset(Source(report, self.presentation), self.templates)

    def _through_latex(self, report: Report) -> bytes:
        source = LatexWriter(self.presentation, self.templates).report(report)
        with tempfile.TemporaryDirectory(prefix="binreg-") as temporary:
            folder = Path(temporary)
            (folder / "report.tex").write_bytes(source)
            for exhibit in report.exhibits:
                if isinstance(exhibit, DrawnFigure):
                    path = folder / picture_path(exhibit)
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(exhibit.picture("pdf"))
            theme = self.presentation.theme
            for name, content in latex_files(theme, source.decode()).items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_bytes(content)
            compile_pdf(folder, needs_unicode_fonts=bool(theme.faces or foreign_characters(source.decode())))
            return (folder / "report.pdf").read_bytes()
