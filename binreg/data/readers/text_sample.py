"""A first look at a text file: its two ends, its encoding and roughly its length."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa

from binreg import limits
from binreg.data.readers.table import check_length
from binreg.errors import UserError
from binreg.spec.data import DataFile

_HEAD_BYTES, _TAIL_BYTES = 1 << 20, 1 << 16
_BLOCK_BYTES = 1 << 18
# Tables hold too few words to tell the other code pages apart, so those must be stated.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# No Western word has four accents in a row, so that is another alphabet, unless it is a line of dashes.
_GIBBERISH = re.compile(rb"([\x80-\xff])(?!\1{3})[\x80-\xff]{3}")


@dataclass(frozen=True)
class TextSample:
    path: Path
    encoding: str
    lines: list[str]
    last_lines: list[str]
    estimated_lines: float
    has_open_quotes: bool  # whether a line anywhere in the file has an odd number of quotes

    def all_lines(self) -> Iterator[str]:
        with io.TextIOWrapper(pa.input_stream(self.path), self.encoding, "replace", newline="") as stream:
            yield from stream


def read_sample(path: Path, file: DataFile) -> TextSample:
    with io.BufferedReader(pa.input_stream(path)) as stream:
        head = _head(stream, file)
    check_length(head.count(b"\n") * path.stat().st_size / max(len(head), 1), file.path)
    skim = _Skim(path, file)
    encoding = file.encoding or _encoding((skim.accented or head) if head.isascii() else head, file)
    lines = _lines(head.decode(encoding, "replace").removeprefix("\ufeff"))
    if lines and "\0" in lines[0]:
        raise _not_text(file)
    last_lines = lines if skim.size == len(head) else _lines(skim.tail.decode(encoding, "replace"))[1:]
    return TextSample(
        path, encoding, lines, last_lines, len(lines) * skim.size / max(len(head), 1), skim.has_open_quotes
    )


class _Skim:
    """What one quick pass over all the bytes shows."""

    def __init__(self, path: Path, file: DataFile) -> None:
        self.size, self.quotes, self.has_open_quotes = 0, 0, False
        self.tail = b""
        self.accented = b""  # the first lines that are more than ASCII
        most = max(10**8, limits.COMPRESSION_RATIO * path.stat().st_size)
        with pa.input_stream(path) as stream:
            while block := stream.read(_BLOCK_BYTES):
                self._see(block)
                if self.size > most:
                    cause = f"`{file.path}` unpacks to more than {limits.COMPRESSION_RATIO} times its size."
                    raise UserError(cause, "If it is what you expect, unpack it first.")

    def _see(self, block: bytes) -> None:
        if not (self.accented or (block.isascii() and self.tail.isascii())):
            lines = (self.tail + block).rpartition(b"\n")[0]
            self.accented = b"" if lines.isascii() else lines
        self.size, self.tail = self.size + len(block), (self.tail + block[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        if not self.has_open_quotes and (self.quotes % 2 or b'"' in block):
            content, line_end = np.frombuffer(block, np.uint8), "\n" if b"\n" in block else "\r"
            places, ends = (np.flatnonzero(content == ord(mark)) for mark in ('"', line_end))
            self.has_open_quotes = bool(((self.quotes + np.searchsorted(places, ends)) % 2).any())
            self.quotes += len(places)


def _head(stream: io.BufferedReader, file: DataFile) -> bytes:
    head = stream.read(_HEAD_BYTES)
    for _ in range(5):  # a few whole rows more, however long they are
        head += (line := stream.readline(limits.LINE_BYTES))
        if len(line) == limits.LINE_BYTES and b"\r" not in line:
            raise UserError(f"`{file.path}` has a line of more than {limits.LINE_BYTES:,} bytes.", "Check its format.")
    return head + stream.read(1 if stream.peek(1).startswith(b"\0") else 0)  # the rest of a UTF-16 line end


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _encoding(head: bytes, file: DataFile) -> str:
    encoding = chardet.detect(head, max_bytes=len(head) + 1, include_encodings=_ENCODINGS, compat_names=False)[
        "encoding"
    ]
    if encoding is None or (encoding == "cp1252" and _GIBBERISH.search(head)):
        raise _not_text(file)
    return encoding


def _not_text(file: DataFile) -> UserError:
    return UserError(
        f"`{file.path}` is not text in UTF-8, UTF-16 or Western European Windows encoding.",
        "Give its `encoding`, such as cp1251, shift_jis or utf-16-le, or its `format` if it is no text file.",
    )
