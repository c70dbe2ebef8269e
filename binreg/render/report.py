"""A report's folder: its pages, tables and numbers."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from binreg.errors import Problems, UserError
from binreg.figure_results import Drawn
from binreg.render import exports
from binreg.render.labels import Labels
from binreg.render.pages import Pages
from binreg.render.prose import blocks, outline
from binreg.render.prose.functions import Functions
from binreg.render.prose.live import Live, placed
from binreg.render.prose.markdown import Parsed, ProseError, parse, top_heading
from binreg.render.prose.slots import Exhibit
from binreg.render.prose.to_html import HtmlProse
from binreg.render.prose.to_latex import LatexProse
from binreg.render.table import Table
from binreg.render.tables import build_table
from binreg.render.text import authored, capitalised, literal, plain
from binreg.render.unbounded import with_infinite_limits
from binreg.render.wording import series
from binreg.render.words import check_words
from binreg.render.writers import WRITERS, html, latex
from binreg.render.writers.tex_text import foreign_characters, pdftex_glyph, tex
from binreg.results import ModelResult
from binreg.spec.document import Spec
from binreg.table_results import TableData


def write_report(
    spec: Spec,
    folder: Path,
    *,
    results: Mapping[str, ModelResult],
    tables: Mapping[str, TableData],
    figures: Mapping[str, Drawn],
    file_labels: Mapping[str, str],
    provenance: Sequence[tuple[str, str]],
    templates: Path | None = None,
) -> None:
    """Write all but the figures, which must be in `folder` already. `provenance` is printed as headings and texts."""
    exported = [results[name] for name in spec.models]
    results = {result.name: with_infinite_limits(spec, result) for result in exported}
    labels, pages = Labels(spec, file_labels, results.values()), Pages(templates)
    with spec.source.locating():
        check_words(spec)
        live = Live(Functions(spec, labels, results, tables))
        abstract, body = _read_prose(live, labels, results)
        exhibits = {}
        for exhibit, number in live.slots.numbers.items():
            if exhibit.kind == "figure":
                exhibits[exhibit] = blocks.figure(exhibit.name, number, figures[exhibit.name], folder)
            else:
                table = build_table(spec, exhibit.name, labels, results, tables.get(exhibit.name))
                exhibits[exhibit] = _write_table(spec, replace(table, number=number), folder / "tables", pages)
        events = dict.fromkeys(labels.event(result) for result in results.values() if result.event is not None)
        facts = [("Event", series(list(events)))] * bool(events) + [(literal(k), literal(v)) for k, v in provenance]
        report = _Report(spec, live, exhibits, abstract, body, facts)
        _write(folder / "results.csv", exports.results_csv(exported))
        _write(folder / "numbers.tex", exports.macros(live.numbers, results.values()))
        _write(folder / "report.html", report.html(pages))
        _write(folder / "report.tex", paper := report.latex(pages))
        if "pdf" in spec.document.formats:
            from binreg.render.pdf import compile_pdf

            compile_pdf(folder, needs_unicode_fonts=bool(foreign_characters(paper)))


def check_report(spec: Spec) -> None:
    """Raise for the mistakes in prose and labels that can be found without data."""
    problems, labels = Problems(), Labels(spec, {})
    with spec.source.locating():
        with problems.under():
            check_words(spec)
        with problems.under():
            _read_prose(Live(Functions(spec, labels)), labels, {})
        problems.raise_any()


def index_page(folder: Path, reports: Sequence[tuple[str, str]], templates: Path | None = None) -> str:
    """The page that lists a project's reports in `folder`: each is its own folder's name and its title."""
    entries = [
        {"name": name, "href": quote(name), "title": _heading(title), "files": _files(folder / name)}
        for name, title in reports
    ]
    return Pages(templates).html("index.html", str(reports), reports=entries)


def _heading(title: str) -> Markup:
    return Markup(html.markup(authored(title)))


def title_of(spec: Spec) -> str:
    """Without a title of its own, a report is named after what it explains."""
    if spec.document.title:
        return spec.document.title
    labels = Labels(spec, {})
    outcomes = dict.fromkeys(f"“{plain(labels.expression(str(model.outcome_node)))}”" for model in spec.models.values())
    return f"An analysis of {series(list(outcomes), 3)}" if outcomes else capitalised(spec.name.replace("_", " "))


def _files(folder: Path) -> list[tuple[str, str]]:
    kinds = {"report.pdf": "PDF", "report.tex": "LaTeX", "results.csv": "Results as CSV", "changes.html": "Changes"}
    return [(name, kind) for name, kind in kinds.items() if (folder / name).is_file()]


def _write(path: Path, text: str) -> None:
    path.write_bytes(text.encode())


def _read_prose(live: Live, labels: Labels, results: Mapping[str, ModelResult]) -> tuple[Parsed, Parsed]:
    spec, slots = live.spec, live.slots
    abstract = live.markdown("abstract")
    if slots.numbers:
        raise UserError("The abstract cannot hold a table or figure.", "Move it to `report`.", key=("abstract",))
    if body := live.markdown("report").strip("\n"):
        body += outline.appendix(spec, slots, top_heading(body))
    else:
        body = outline.whole_report(spec, slots, labels, results)
    return _parsed(live, "abstract", abstract), _parsed(live, "report", body)


def _parsed(live: Live, key: str, text: str) -> Parsed:
    try:
        return parse(text, live.slots)
    except ProseError as error:
        source = getattr(live.spec.document, key) or ""
        line = source.count("\n", 0, source.find(error.needle)) + 1 if error.needle in source else None
        raise UserError.of([placed(live.spec, (key,), source, replace(error.problems[0], line=line))]) from None


def _write_table(spec: Spec, table: Table, folder: Path, pages: Pages) -> blocks.Block:
    block = blocks.Block(html.fragment(table), latex.fragment(table))
    folder.mkdir(exist_ok=True)
    _write(folder / f"{table.name}.tex", block.latex)
    page = pages.html("table.html", block.html, title=plain(table.title), table=Markup(block.html))
    _write(folder / f"{table.name}.html", page)
    for extension in WRITERS.keys() & {"csv", *spec.document.formats}:
        (folder / f"{table.name}.{extension}").write_bytes(WRITERS[extension](table, spec.document))
    return block


@dataclass(frozen=True)
class _Report:
    spec: Spec
    live: Live
    exhibits: Mapping[Exhibit, blocks.Block]
    abstract: Parsed
    body: Parsed
    provenance: Sequence[tuple[str, str]]

    def _front(self, escape: Any) -> dict[str, Any]:
        """What the templates of both formats are given, each in its own markup."""
        document = self.spec.document
        return {
            "title": escape(authored(title_of(self.spec))),
            "subtitle": escape(authored(document.subtitle or "")),
            "authors": [escape(authored(author)) for author in document.authors],
            "date": escape(authored(document.date or "")),
            "provenance": [(escape(heading), escape(text)) for heading, text in self.provenance],
            "paper": document.paper,
        }

    def html(self, pages: Pages) -> str:
        prose = HtmlProse(self.live.slots, self.exhibits)
        values = self._front(lambda text: Markup(html.markup(text)))
        values |= {"abstract": Markup(prose.render(self.abstract)), "body": Markup(prose.render(self.body))}
        values |= {"contents": prose.contents, "footnotes": list(map(Markup, prose.footnotes))}
        return pages.html("report.html", str(values), plain_title=plain(authored(title_of(self.spec))), **values)

    def latex(self, pages: Pages) -> str:
        prose = LatexProse(self.live.slots, self.exhibits)
        values = self._front(lambda text: tex(text, True))
        values |= {"abstract": prose.render(self.abstract).strip(), "body": prose.render(self.body).strip()}
        foreign = foreign_characters(" ".join(map(str, values.values())))
        glyphs = [(f"{ord(character):04X}", pdftex_glyph(character)) for character in foreign]
        is_wide = any(unicodedata.east_asian_width(character) == "W" for character in foreign)
        return pages.latex("report.tex", glyphs=glyphs, has_ideographs=is_wide, **values)
