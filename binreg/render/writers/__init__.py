"""A table in each format. A new format is one more entry in `WRITERS`, and one in the spec's `Format`."""

from __future__ import annotations

from collections.abc import Callable

from binreg.render.table import Table
from binreg.render.writers import plain
from binreg.spec.report import Presentation


def _word(table: Table, look: Presentation) -> bytes:
    from binreg.render.writers.word import document

    return document(table, look.paper)


def _excel(table: Table, look: Presentation) -> bytes:
    from binreg.render.writers.excel import workbook

    return workbook(table)


# HTML and LaTeX are not here: the report itself is made of them.
WRITERS: dict[str, Callable[[Table, Presentation], bytes]] = {
    "csv": lambda table, _: plain.comma_separated(table).encode("utf-8-sig"),  # Excel needs the mark to read UTF-8
    "md": lambda table, _: plain.markdown(table).encode(),
    "txt": lambda table, _: plain.text(table).encode(),
    "docx": _word,
    "xlsx": _excel,
}
