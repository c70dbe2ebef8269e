"""The bytes of a text file, which may be compressed, and what one quick pass over them shows."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from isal import igzip
from numpy.typing import NDArray

from binreg import limits
from binreg.errors import UserError

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_HELD_BYTES = 1 << 28  # unpacked; more are unpacked again for each pass
_BLOCK_BYTES, _TAIL_BYTES = 1 << 19, 1 << 16


class TextSource:
    """Opens a text file's bytes again for each pass. A small compressed file is unpacked only once."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name, self.size = path, name, path.stat().st_size
        self._codec, self._unpacked = _CODECS.get(path.suffix.lower()), None
        if self._codec and 3 * self.size < _HELD_BYTES:
            with self.open() as stream:
                content = stream.read_buffer(_HELD_BYTES)
            self._unpacked = content if len(content) < _HELD_BYTES else None

    def rewritten(self, lines: Iterable[bytes]) -> TextSource:
        """A source of these lines in place of the file's. They are held in memory."""
        content = io.BytesIO()
        content.writelines(lines)
        other = copy(self)
        other.size, other._unpacked = content.tell(), pa.py_buffer(content.getbuffer())
        return other

    def open(self) -> Any:
        if self._unpacked is not None:
            return pa.BufferReader(self._unpacked)
        if self._codec == "gzip":  # twice as fast as pyarrow's own
            return pa.input_stream(igzip.open(self.path))
        return pa.input_stream(self.path, compression=self._codec)

    def blocks(self) -> Iterator[bytes]:
        allowance = max(10**8, limits.COMPRESSION_RATIO * self.size)
        with self.open() as stream:
            while block := stream.read(_BLOCK_BYTES):
                allowance -= len(block)
                if allowance < 0:
                    cause = f"`{self.name}` unpacks to more than {limits.COMPRESSION_RATIO} times its size."
                    raise UserError(cause, "If it is what you expect, unpack it first.")
                yield block


class Skim:
    """What one pass over all the bytes shows: their size and end, the first accents, and any open quote."""

    def __init__(self, source: TextSource) -> None:
        self.size = 0
        self.has_open_quotes = False  # whether some line has an odd number of quotes
        self.accented = b""  # the first lines that are more than ASCII
        self._is_quoted = False
        before = last = b""
        for block in source.blocks():
            self.size, before, last = self.size + len(block), last, block
            self._see(block, before)
        self._see(b"\n", last)
        self.tail = (before[-_TAIL_BYTES:] + last[-_TAIL_BYTES:])[-_TAIL_BYTES:]

    def _see(self, block: bytes, before: bytes) -> None:
        if not (self.accented or (block.isascii() and before[-_TAIL_BYTES:].isascii())):
            lines = (before[-_TAIL_BYTES:] + block).rpartition(b"\n")[0]
            self.accented = b"" if lines.isascii() else lines
        if not self.has_open_quotes and (self._is_quoted or b'"' in block):
            quoted = _running_parity(_bits(block, '"'), self._is_quoted)
            self.has_open_quotes = bool((quoted & _bits(block, "\n" if b"\n" in block else "\r")).any())
            self._is_quoted = bool(quoted[-1] >> 63)


def _bits(block: bytes, character: str) -> NDArray[np.uint64]:
    """One for each byte, set where it is the character."""
    packed = np.packbits(np.frombuffer(block, np.uint8) == ord(character), bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _running_parity(words: NDArray[np.uint64], is_odd: bool) -> NDArray[np.uint64]:
    """Each bit, set where an odd number are set up to it: first within each word, then across them.

    Working on 64 bytes at once is six times as quick as `logical_xor.accumulate`, and every quoted file is skimmed.
    """
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    flips = np.bitwise_xor.accumulate(np.append(np.uint64(is_odd), words[:-1] >> 63))
    return words ^ -flips
