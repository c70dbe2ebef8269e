"""The registry of file formats, by extension. A new format is a module of `render/writers` and an entry here."""

from __future__ import annotations

from typing import NamedTuple


class FileFormat(NamedTuple):
    """Its writer is only named, so that specs can read the registry and a writer loads only when it is asked for."""

    name: str  # as readers know it
    writer: str  # `module:Class`, in `render/writers`
    is_default: bool = False  # written whether or not `formats` names it


FORMATS = {
    "html": FileFormat("HTML", "html:HtmlWriter", is_default=True),
    "tex": FileFormat("LaTeX", "latex:LatexWriter", is_default=True),
    "csv": FileFormat("CSV", "plain:CsvWriter", is_default=True),
    "pdf": FileFormat("PDF", "pdf:PdfWriter"),
    "docx": FileFormat("Word", "word:WordWriter"),
    "xlsx": FileFormat("Excel", "excel:ExcelWriter"),
    "md": FileFormat("Markdown", "plain:MarkdownWriter"),
    "txt": FileFormat("Text", "plain:TextWriter"),
    # Of figures alone, which draw their own pictures.
    "png": FileFormat("PNG", "base:Writer"),
    "tiff": FileFormat("TIFF", "base:Writer"),
    "eps": FileFormat("EPS", "base:Writer"),
}
FIGURES_ONLY = ("png", "tiff", "eps")
PICTURES = ("svg", "pdf", *FIGURES_ONLY)
