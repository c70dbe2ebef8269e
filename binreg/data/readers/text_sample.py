"""A first look at a text file: its two ends, its encoding and roughly its length."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import chardet

from binreg import limits
from binreg.data.readers import layout
from binreg.data.readers.table import check_length
from binreg.data.readers.text_source import Skim, TextSource
from binreg.errors import UserError
from binreg.spec.data import DataFile

_HEAD_BYTES = 1 << 18
_LETTER = re.compile(rb"[A-Za-z\x80-\xff]")


@dataclass(frozen=True)
class TextSample:
    """The decoded lines at both ends of a text file."""

    source: TextSource
    encoding: str
    lines: list[str]
    last_lines: list[str]
    estimated_lines: float
    has_open_quotes: bool  # whether a line anywhere in the file has an odd number of quotes

    def all_lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.source.open(), self.encoding, "replace", newline="") as stream:
            yield from stream


def read_sample(source: TextSource, file: DataFile) -> TextSample:
    """Guesses the encoding unless the spec gives it, and refuses a file that is not text."""
    with io.BufferedReader(source.open()) as stream:
        head = _head(stream, file)
    check_length(head.count(b"\n") * source.size / max(len(head), 1), file.path)
    skim = Skim(source)
    encoding = file.encoding or _encoding((skim.accented or head) if head.isascii() else head, file)
    lines = _lines(head.decode(encoding, "replace").removeprefix("\ufeff"))
    if lines and "\0" in lines[0]:
        raise _not_text(file)
    last_lines = lines if skim.size == len(head) else _lines(skim.tail.decode(encoding, "replace"))[1:]
    estimated_lines = len(lines) * skim.size / max(len(head), 1)
    return TextSample(source, encoding, lines, last_lines, estimated_lines, skim.has_open_quotes)


def _head(stream: io.BufferedReader, file: DataFile) -> bytes:
    head = stream.read(_HEAD_BYTES)
    if head.count(b"\n") < layout.EDGE_ROWS:
        head += stream.read(3 * _HEAD_BYTES)
    for _ in range(5):  # a few whole rows more, however long they are
        line = stream.readline(limits.LINE_BYTES)
        head += line
        if len(line) == limits.LINE_BYTES and b"\r" not in line:
            raise UserError(f"`{file.path}` has a line of more than {limits.LINE_BYTES:,} bytes.", "Check its format.")
    return head + stream.read(1 if stream.peek(1).startswith(b"\0") else 0)  # the rest of a UTF-16 line end


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _encoding(head: bytes, file: DataFile) -> str:
    """chardet judges by language, so it is shown only the cells with letters. UTF-16 cannot be split into cells."""
    cells = re.split(rb"[,;\t\r\n]", head)
    words = head if b"\0" in head else b"".join(cell + b"\n" for cell in cells if _LETTER.search(cell))
    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(words, encoding_era=era, max_bytes=len(words) + 1, compat_names=False)
    if guess["encoding"] is None:
        raise _not_text(file)
    return guess["encoding"]


def _not_text(file: DataFile) -> UserError:
    return UserError(
        f"`{file.path}` does not read as text.",
        "Give its `encoding`, such as utf-16-le, or its `format` if it is no text file.",
    )
