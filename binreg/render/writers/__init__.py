"""The document tree in each file format. `binreg.formats` lists the writers."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from binreg.errors import UserError, suggest
from binreg.formats import FORMATS, PICTURES
from binreg.render.document import DrawnFigure
from binreg.render.table import Table
from binreg.render.writers.base import Writer
from binreg.spec.report import Presentation


def writer_for(extension: str, presentation: Presentation, templates: Path | None = None) -> Writer:
    """The format's writer, whose module is imported only now."""
    if extension not in FORMATS:
        raise UserError(f"There is no format `{extension}`.", suggest(extension, FORMATS, "formats"))
    module, _, name = FORMATS[extension].writer.partition(":")
    return getattr(import_module(f"{__name__}.{module}"), name)(presentation, templates)


def exhibit_file(
    exhibit: Table | DrawnFigure,
    extension: str,
    presentation: Presentation | None = None,
    templates: Path | None = None,
) -> bytes:
    """One table or figure as the content of a file. It needs no build folder."""
    if isinstance(exhibit, DrawnFigure) and extension in PICTURES:
        return exhibit.picture(extension)
    writer = writer_for(extension, presentation or Presentation(), templates)
    if isinstance(exhibit, Table):
        kind, content = "table", writer.table(exhibit)
    else:
        kind, content = "figure", writer.figure(exhibit)
    if content is None:
        raise UserError(f"A {kind} cannot be written as `{extension}`.", "Choose another format, such as `html`.")
    return content
