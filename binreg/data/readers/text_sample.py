"""The two ends of a text file, which show its encoding and roughly its length."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import pyarrow as pa

from binreg import limits
from binreg.errors import UserError
from binreg.spec.data import DataFile

_HEAD_BYTES, _TAIL_BYTES = 1 << 20, 1 << 16
_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")
# In order of preference. Tables hold too few words to tell the other code pages apart, so those must be stated.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_GIBBERISH = re.compile(r"[\x80-\u2122]{4}")


@dataclass(frozen=True)
class TextSample:
    encoding: str
    lines: list[str]
    last_lines: list[str]
    estimated_lines: float


def read_sample(path: Path, file: DataFile) -> TextSample:
    with io.BufferedReader(pa.input_stream(path)) as stream:
        head = _head(stream, file)
        is_whole = not stream.peek(1)
    size, tail = (
        (len(head), b"") if is_whole else _unpacked_tail(path, file) if path.suffix in _COMPRESSED else _tail(path)
    )
    encoding = file.encoding or _encoding(head + tail.partition(b"\n")[2] if head.isascii() else head, file)
    lines = _lines(head.decode(encoding, "replace").removeprefix("\ufeff"))
    if lines and "\0" in lines[0]:
        raise _not_text(file)
    last_lines = lines if is_whole else _lines(tail.decode(encoding, "replace"))[1:]
    return TextSample(encoding, lines, last_lines, len(lines) * size / max(len(head), 1))


def _tail(path: Path) -> tuple[int, bytes]:
    with path.open("rb") as stream:
        return stream.seek(-_TAIL_BYTES, io.SEEK_END) + _TAIL_BYTES, stream.read()


def _unpacked_tail(path: Path, file: DataFile) -> tuple[int, bytes]:
    size, tail, most = 0, b"", max(10**8, limits.COMPRESSION_RATIO * path.stat().st_size)
    with pa.input_stream(path) as stream:
        while block := stream.read(_HEAD_BYTES):
            size, tail = size + len(block), (tail + block[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            if size > most:
                cause = f"`{file.path}` unpacks to more than {limits.COMPRESSION_RATIO} times its size."
                raise UserError(cause, "If it is what you expect, unpack it first.")
    return size, tail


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
    matches = charset_normalizer.from_bytes(head, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and _GIBBERISH.search(str(match))):
        raise _not_text(file)
    return "utf_8" if match.encoding == "ascii" else match.encoding


def _not_text(file: DataFile) -> UserError:
    return UserError(
        f"`{file.path}` is not text in UTF-8, UTF-16 or Western European Windows encoding.",
        "Give its `encoding`, such as cp1251, shift_jis or utf-16-le, or its `format` if it is no text file.",
    )
