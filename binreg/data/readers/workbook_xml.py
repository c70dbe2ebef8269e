"""What the workbook library does not tell of a sheet: formulas without a result, and OpenDocument's merged cells."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, is_zipfile

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_FORMULA = re.compile(rb"[<:]f[ >/]")
_MERGE_OR_FORMULA = re.compile(rb"""number-rows-spanned=["'](?!1["'])|:formula=""")


@dataclass
class SheetMarkup:
    """Rows and columns count from 0."""

    uncalculated: dict[int, list[int]] = field(default_factory=dict)  # by column, the rows of formulas with no result
    merges: list[tuple[int, int, int]] = field(default_factory=list)  # top row, column and bottom row


def read_markup(path: Path, sheet: str) -> SheetMarkup:
    """Binary workbooks are written only by programs that calculate, and the library knows their merged cells."""
    if is_zipfile(path):
        with ZipFile(path) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return _excel(archive, sheet)
            if "content.xml" in archive.namelist():
                return _open_document(archive.read("content.xml"), sheet)
    return SheetMarkup()


def _excel(archive: ZipFile, sheet: str) -> SheetMarkup:
    """openpyxl saves no result. XlsxWriter saves 0 for each, and asks for them to be calculated on opening."""
    book = fromstring(archive.read("xl/workbook.xml"))
    content = archive.read(_sheet_part(archive, book, sheet))
    if not _FORMULA.search(content):
        return SheetMarkup()
    empty: dict[int, list[int]] = {}
    zeros: dict[int, list[int]] = {}
    calculated, row = set(), -1
    for _, element in iterparse(BytesIO(content)):
        if not element.tag.endswith("}row"):
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            column = _column_number(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            if cell.find("{*}f") is None:
                continue
            result = cell.findtext("{*}v")
            if result == "0":
                zeros.setdefault(column, []).append(row)
            elif result or cell.get("t") in ("str", "inlineStr"):  # a formula may give empty text
                calculated.add(column)
            else:
                empty.setdefault(column, []).append(row)
        element.clear()
    is_pending = any(own.get("fullCalcOnLoad") in ("1", "true") for own in book.iterfind("{*}calcPr"))
    placeholders = {column: rows for column, rows in zeros.items() if is_pending and column not in calculated}
    return SheetMarkup(placeholders | empty)


def _sheet_part(archive: ZipFile, book: Element, sheet: str) -> str:
    entry = {own.get("name"): own for own in book.iterfind("{*}sheets/{*}sheet")}[sheet]
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {own.get("Id"): own.attrib["Target"] for own in links}[link].removeprefix("/")
    parts = {name.lower(): name for name in archive.namelist()}
    return parts.get(f"xl/{target}".lower()) or parts[target.lower()]


def _column_number(address: str) -> int:
    number = 0
    for letter in address.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _open_document(content: bytes, sheet: str) -> SheetMarkup:
    markup, row = SheetMarkup(), 0
    if not _MERGE_OR_FORMULA.search(content):
        return markup
    for _, element in iterparse(BytesIO(content)):
        if element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}name") == sheet:
                return markup
            markup, row = SheetMarkup(), 0
        elif element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                if (spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    markup.merges.append((row, column, row + spanned - 1))
                if cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
                    markup.uncalculated.setdefault(column, []).append(row)
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            element.clear()
    return SheetMarkup()
