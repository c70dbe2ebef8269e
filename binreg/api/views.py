"""A finished table or figure, to display in a notebook or save to a file."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from binreg.api.notebook import styled
from binreg.errors import UserError, suggest
from binreg.figure_results import Drawn
from binreg.formats import FIGURES_ONLY, FORMATS, PICTURES
from binreg.pipeline.files import write_atomically
from binreg.render.document import DrawnFigure, Report
from binreg.render.pdf import refuse_own_tex_template
from binreg.render.report import drawn_figure
from binreg.render.table import Table
from binreg.render.text import plain
from binreg.render.writers import exhibit_file, html, writer_for
from binreg.spec.report import Presentation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from binreg.render.figures.canvas import FinishedFigure


class TableView:
    """A table. It displays itself in a notebook, and prints as plain text."""

    def __init__(self, build: Callable[[], Table], presentation: Presentation, templates: Path | None) -> None:
        self._build, self._presentation, self._templates = build, presentation, templates
        with presentation.catalogue.in_use():
            self._table = build()

    def save(self, path: str | os.PathLike[str], *, trust_templates: bool = False) -> Path:
        """Write it in the format of the path's extension: html, tex, csv, docx, xlsx, md, txt or pdf.

        A PDF is set as the report's is, so TeX runs a project's own report.tex only with `trust_templates`.
        """
        extension = _extension(path, "table", [known for known in FORMATS if known not in FIGURES_ONLY])
        content = self._pdf(trust_templates) if extension == "pdf" else self._file(extension)
        return _write(path, content)

    def _file(self, extension: str) -> bytes:
        if extension == "csv":  # for programs, so it follows no language and no rewording
            return exhibit_file(self._build(), extension)
        with self._presentation.catalogue.in_use():
            return exhibit_file(self._table, extension, self._presentation, self._templates)

    def _pdf(self, trust_templates: bool) -> bytes:
        """A report that holds nothing but the table."""
        if not trust_templates:
            refuse_own_tex_template(self._presentation, self._templates)
        table = self._table
        report = Report(
            name=table.title or table.name,
            title="",
            subtitle="",
            authors=(),
            date="",
            abstract=(),
            body=(table,),
            footnotes=(),
            provenance=(),
            exhibits=(table,),
            named_numbers={},
        )
        with self._presentation.catalogue.in_use():
            content = writer_for("pdf", self._presentation, self._templates).report(report)
        assert content is not None
        return content

    def _repr_html_(self) -> str:
        with self._presentation.catalogue.in_use():
            return styled(html.fragment(self._table))

    def __repr__(self) -> str:
        return self._file("txt").decode("utf-8-sig").rstrip()


class FigureView:
    """A figure with its caption and notes. It displays itself in a notebook."""

    def __init__(
        self,
        name: str,
        place: Callable[[DrawnFigure], DrawnFigure],
        draw: Callable[[], tuple[FinishedFigure, Drawn]],
        presentation: Presentation,
        templates: Path | None,
    ) -> None:
        self._draw, self._presentation, self._templates = draw, presentation, templates
        with presentation.catalogue.in_use():
            figure, drawn = draw()
            self._drawn = place(drawn_figure(name, drawn, cache(partial(_picture, figure))))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write it as the path's extension says: svg, pdf, png, tiff or eps, or with its caption html or tex."""
        extension = _extension(path, "figure", [*PICTURES, "tif", "html", "tex"])
        extension = "tiff" if extension == "tif" else extension
        with self._presentation.catalogue.in_use():
            return _write(path, exhibit_file(self._drawn, extension, self._presentation, self._templates))

    def matplotlib(self) -> Figure:
        """A new matplotlib Figure, which is yours to change. pyplot knows nothing of it."""
        with self._presentation.catalogue.in_use():
            return self._draw()[0]

    def _repr_html_(self) -> str:
        with self._presentation.catalogue.in_use():
            return styled(html.fragment(self._drawn))

    def __repr__(self) -> str:
        return f"<Figure `{self._drawn.name}`: {plain(self._drawn.title or self._drawn.alt)}>"


def _picture(figure: FinishedFigure, extension: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="binreg-") as folder:
        path = Path(folder, f"figure.{extension}")
        figure.save(path)
        return path.read_bytes()


def _extension(path: str | os.PathLike[str], kind: str, known: list[str]) -> str:
    extension = Path(path).suffix.removeprefix(".").lower()
    if extension not in known:
        cause = f"A {kind} cannot be saved as `{extension}`." if extension else "The file's name has no extension."
        raise UserError(cause, suggest(extension, known, "extensions"), file=str(path))
    return extension


def _write(path: str | os.PathLike[str], content: bytes) -> Path:
    file = Path(path).expanduser()
    try:
        write_atomically(Path(os.path.realpath(file)), content)
    except OSError as error:
        fix = "Check its folder, and close the file if another program has it open."
        raise UserError(f"Cannot write the file: {error.strerror}.", fix, file=str(path)) from None
    return file
