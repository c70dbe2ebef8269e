"""A table as LaTeX with booktabs rules: a fragment that a manuscript can \\input."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from binreg.render.table import Cell, ColumnHeading, Row, Table, with_depths
from binreg.render.wording import say
from binreg.render.writers.layout import BARS_WIDTH, INDENT, TIGHT, TablePage, paginate, unbroken
from binreg.render.writers.tex_text import caption, label, provisions, tex
from binreg.render.writers.widths import aligned_widths, width

_SIZES = {10: r"\small", 9: r"\footnotesize", 8: r"\scriptsize"}
_POINT_MACROS = [
    r"\def\dec#1#2#3{\decsplit{#1}{#2}#3\relax}% ems to the left and right of the decimal point, and the number",
    r"\def\decsplit#1#2#3.#4\relax{\makebox[#1em][r]{#3}\makebox[#2em][l]{.#4}}%",
]
_AMS_COMMAND = re.compile(r"\\(text\{|math[bc]|boldsymbol|operatorname|[dt]frac)")
_FEWEST_BARS = 7  # fewer are no wider, or they would be slabs
_FLOATS_IN_A_ROW = 8  # LaTeX holds back only so many


def fragment(table: Table) -> str:
    """One or more floats or long tables, under a comment that names the packages that they need."""
    pages = paginate(table)
    lines = []
    for index, page in enumerate(pages):
        setting = _Typesetter(page, is_first=index == 0)
        body = setting.longtable() if page.is_long else setting.float()
        lines += [r"\begin{landscape}", *body, r"\end{landscape}"] if page.sideways else body
        if (index + 1) % _FLOATS_IN_A_ROW == 0:
            lines.append(r"\clearpage")
    return _with_packages(lines)


def tabular(table: Table) -> str:
    """The `tabular` alone, for a manuscript that has its own float, caption and notes."""
    page = replace(unbroken(replace(table, notes=())), lead=0)
    return _with_packages(_Typesetter(page, is_first=True, is_bare=True).tabular())


def _with_packages(lines: Sequence[str]) -> str:
    text = "\n".join(lines)
    packages = ["booktabs"]
    if "{longtable}" in text:
        packages.append("longtable")
    if "{landscape}" in text:
        packages.append("pdflscape")
    if _AMS_COMMAND.search(text):
        packages += ["amsmath", "amssymb"]
    return "\n".join([rf"% Needs \usepackage{{{','.join(packages)}}}", *provisions(text), text, ""])


class _Typesetter:
    def __init__(self, page: TablePage, is_first: bool, is_bare: bool = False) -> None:
        self.page, self.table, self.is_first, self.is_bare = page, page.table, is_first, is_bare
        self.label = label("table", self.table.name, self.table.report)
        self.aligned = [aligned_widths(self.table.column(index)) for index in range(len(self.table.columns))]

    def tabular(self) -> list[str]:
        rows = [*self._head(), *self._body(can_break=False), r"\bottomrule"]
        return [rf"\begin{{tabular}}{{{self._columns()}}}", *rows, r"\end{tabular}%"]

    def float(self) -> list[str]:
        return [
            r"\begin{table}[!htbp]",
            r"\centering",
            self._caption() if self.is_first else rf"{self._continued()}\par",
            r"\smallskip",
            *self._setup(),
            r"\sbox0{%",
            *self.tabular(),
            "}%",
            r"% In a narrower text than binreg's own it shrinks to fit, if graphicx is loaded.",
            r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\begin{minipage}{\wd0}",
            r"\usebox0",
            *self._notes(),
            r"\end{minipage}",
            r"\end{table}",
        ]

    def longtable(self) -> list[str]:
        across = rf"\multicolumn{{{len(self.table.columns) + 1}}}"
        continued = rf"{across}{{c}}{{\makebox[0pt]{{{self._continued()}}}}} \\[1ex]"
        room = rf"\ifdim{self.page.width:.1f}em>\linewidth\linewidth\else{self.page.width:.1f}em\fi"
        notes = [rf"\noindent\hfil\begin{{minipage}}{{{room}}}", *self._notes(), r"\end{minipage}\par"]
        return [
            r"\begingroup",
            *self._setup(),
            r"\setlength{\LTcapwidth}{\linewidth}\setlength{\LTpost}{0pt}\setcounter{LTchunksize}{200}",
            rf"\begin{{longtable}}{{{self._columns()}}}",
            " & ".join(rf"\hspace{{{own:.2f}em}}" for own in (self.page.stub, *self.page.widths)) + r" \kill",
            self._caption() + r" \\" if self.is_first else continued,
            *self._head(),
            r"\endfirsthead",
            continued,
            *self._head(),
            r"\endhead",
            r"\midrule",
            rf"{across}{{r@{{}}}}{{\textit{{{tex(say('exhibits.continued_overleaf'))}}}}} \\",
            r"\endfoot",
            r"\bottomrule",
            r"\endlastfoot",
            *self._body(can_break=True),
            r"\end{longtable}",
            *([] if self.is_first else [r"\addtocounter{table}{-1}"]),
            *(notes if self.table.notes else []),
            r"\endgroup\bigskip",
        ]

    def _caption(self) -> str:
        return caption("table", self.table.name, self.table.report, self.table.title)

    def _continued(self) -> str:
        return rf"\small\tablename~\ref{{{self.label}}} {tex(say('exhibits.continued'))}"

    def _setup(self) -> list[str]:
        spacing = rf"\setlength{{\tabcolsep}}{{{self.page.gap / 2:.2f}em}}"
        if self.page.is_tight:
            spacing += rf"\def\arraystretch{{{TIGHT}}}"
        return [f"{_SIZES[self.page.size]}{spacing}%", *_POINT_MACROS]

    def _columns(self) -> str:
        lead = (
            rf"@{{\hspace{{{self.page.lead + self.page.gap / 2:.1f}em}}\hspace{{\tabcolsep}}}}"
            if self.page.lead
            else ""
        )
        return f"@{{}}l{lead}{'c' * len(self.table.columns)}@{{}}"

    def _notes(self) -> list[str]:
        size = _SIZES[max(self.page.size - 1, 8)]
        note = rf"{size}\raggedright\textit{{{tex(say('exhibits.notes'))}}} {tex(self.table.note, True)}\par"
        return [r"\par\medskip", note] if self.table.notes else []

    def _head(self) -> Iterator[str]:
        yield r"\toprule"
        header, last = self.table.header(), len(self.table.columns)
        for headings in header:
            stub = _boxed(self.table.stub, self.page.stub, "b", r"\raggedright") if headings is header[-1] else ""
            yield " & ".join([stub, *map(self._heading, headings)]) + r" \\"
            if rules := [
                rf"\cmidrule({'l' if h.start + h.span == last else 'lr'}){{{h.start + 2}-{h.start + h.span + 1}}}"
                for h in headings
                if h.ruled
            ]:
                yield "".join(rules)
        yield r"\midrule"

    def _heading(self, heading: ColumnHeading) -> str:
        room = self.page.spanned(heading.start, heading.span)
        text = _boxed(heading.text, room, "b", r"\centering")
        if heading.span == 1:
            return text
        edge = "@{}" if heading.start + heading.span == len(self.table.columns) else ""
        return rf"\multicolumn{{{heading.span}}}{{c{edge}}}{{{text}}}"

    def _body(self, can_break: bool) -> Iterator[str]:
        for number, section in enumerate(self.table.sections):
            if number:
                yield r"\midrule"
            for (row, depth), following in zip(with_depths(section), [*section[1:], None], strict=True):
                yield f"{self._row(row, depth)} {self._row_end(row, following, can_break)}"

    def _row_end(self, row: Row, following: Row | None, can_break: bool) -> str:
        """A heading or an estimate stays on the page of the row beneath it, and a group of rows ends in a gap."""
        keeps_next = not row.cells or (following is not None and following.kind == "under")
        ends_group = following is not None and not keeps_next and (row.kind == "under" or _starts_group(row, following))
        end = r"\\*" if can_break and keeps_next else r"\\"
        if ends_group or row.kind == "panel":
            end += "[0.2ex]" if self.page.is_tight else "[0.5ex]"
        return end

    def _row(self, row: Row, depth: int) -> str:
        text = _boxed(row.printed_label, self.page.label_width(row), "t", r"\raggedright")
        if not row.cells:
            return rf"\multicolumn{{{len(self.table.columns) + 1}}}{{@{{}}l@{{}}}}{{{text}}}"
        if depth and text.startswith(r"\parbox"):  # a label wraps into the empty lines beside its standard errors
            text = rf"\raisebox{{0pt}}[\height][\dimexpr\depth-{depth}\normalbaselineskip]{{{text}}}"
        indent = rf"\hspace{{{INDENT:g}em}}" if row.indented and text else ""
        return " & ".join([indent + text, *(self._cell(cell, index) for index, cell in row.spanning())])

    def _cell(self, cell: Cell, index: int) -> str:
        room = self.page.widths[index]
        if cell.span > 1:
            return self._heading(ColumnHeading(cell.text, index, cell.span, ruled=False))
        if cell.bars:
            step = BARS_WIDTH / max(len(cell.bars), _FEWEST_BARS)
            bars = (rf"\rule{{{0.8 * step:.3f}em}}{{{0.02 + 0.7 * bar:.2f}em}}" for bar in cell.bars)
            return rf"\kern{0.2 * step:.3f}em".join(bars)
        if not cell.is_aligned:
            return _boxed(cell.text, room, "t", r"\centering")
        (left, right), (before, after) = self.aligned[index][cell.align], cell.halves()
        if cell.align != "pair" and after.startswith(".") and not self.is_bare:
            return rf"\dec{{{left:.2f}}}{{{right:.2f}}}{{{tex(cell.text)}}}"
        rest = rf"\makebox[{right:.2f}em][l]{{{tex(after)}}}" if right else ""
        return rf"\makebox[{left:.2f}em][r]{{{tex(before)}}}{rest}"


def _starts_group(row: Row, following: Row) -> bool:
    return not following.cells or (row.indented and not following.indented)


def _boxed(text: str, room: float, edge: str, alignment: str) -> str:
    """The text, wrapped if it is wider than its room."""
    if width(text) <= room + 0.01:
        return tex(text)
    return rf"\parbox[{edge}]{{{room:.1f}em}}{{{alignment}\strut {tex(text, True)}\strut}}"
