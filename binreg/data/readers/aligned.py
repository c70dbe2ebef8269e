"""Columns that are lined up with spaces, as R, Stata and Fortran print them, rewritten with tabs between them."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from binreg.data.readers import layout
from binreg.data.readers.text_sample import TextSample
from binreg.errors import UserError, shorten
from binreg.spec.data import DataFile

_WORD = re.compile(r'"[^"]*"(?!\S)|\S+')
_PADDING = re.compile(r"^[ \t]|\S[ \t]{2,}\S")
_RULE = re.compile(r"[ +]*[-=]{3}[-=+ ]*")  # drawn below a header


def is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces are padding. Between single spaces, a second one would stand for an empty cell."""
    lines = [line for line in lines[: layout.EDGE_ROWS] if line.strip()]
    if not any(_PADDING.search(re.sub(r'"[^"]*"', "x", line)) for line in lines):
        return False
    rows = list(csv.reader(lines, delimiter=" "))
    return "" in rows[0][1:] or len(set(map(len, rows))) > 1


def with_tabs(sample: TextSample, file: DataFile) -> Iterator[bytes]:
    """The file in UTF-8, line for line, so that messages still name the right one.

    Cells are words where every row has as many. Otherwise some are empty or hold spaces, and go by their position.
    """
    top = [line.rstrip() for line in sample.lines if line.strip()]
    width = Counter(len(_WORD.findall(line)) for line in top).most_common(1)[0][0]
    above = (file.header_row or 1) - 1
    rows = [line.rstrip() for line in sample.lines[above:] if not _is_remark(line.rstrip(), width)]
    is_regular = all(len(_WORD.findall(line)) == width for line in rows)
    cuts = [] if is_regular else _cuts(rows, has_header=bool(file.header_row or not file.columns))
    for number, written in enumerate(sample.all_lines(), 1):
        line = written.removeprefix("\ufeff").rstrip()
        if number <= above or _is_remark(line, width):
            cells = [] if _RULE.fullmatch(line) else [" ".join(line.split())]
        elif not cuts:
            cells = _WORD.findall(line)
        elif any(line[cut : cut + 1].strip() for cut in cuts):
            raise _out_of_line(number, line, file)
        else:
            cells = [line[start:end].strip() for start, end in pairwise([0, *cuts, len(line)])]
        yield ("\t".join(cells) + "\n").encode()


def _is_remark(line: str, width: int) -> bool:
    """A title, note or rule, which is no row of the table."""
    if not line or line.startswith("# ") or _RULE.fullmatch(line):
        return True
    return line[0].isalpha() and not _PADDING.search(line) and len(_WORD.findall(line)) != width and _is_prose(line)


def _is_prose(line: str) -> bool:
    words = line.split()
    return 2 * sum(word[0].isalpha() for word in words) > len(words)


def _cuts(rows: list[str], has_header: bool) -> list[int]:
    """The positions between the columns, which are blank in every row. There are none if the rows do not line up."""
    header, *body = rows
    in_header, in_body = np.zeros((2, max(map(len, rows)) + 1), bool)
    for used, lines in ((in_header, [header]), (in_body, body)):
        for line in lines:
            for word in _WORD.finditer(line):
                used[word.start() : word.end()] = True
    edges = np.flatnonzero(np.diff(in_header | in_body, prepend=False)).tolist()
    fields = [slice(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    cuts = []
    for left, right in pairwise(fields):
        is_named = left is fields[0] or in_header[left].any()  # R's row names have no heading
        are_columns = is_named and in_header[right].any() and in_body[left].any() and in_body[right].any()
        if are_columns or right.start - left.stop > 1 or not has_header:  # else it is the space in a name or a value
            cuts.append(left.stop)
    fused = (header[start:end] for start, end in pairwise([0, *cuts, len(header)]))
    return [] if any(_PADDING.search(name.strip()) for name in fused) else cuts


def _out_of_line(number: int, line: str, file: DataFile) -> UserError:
    return UserError(
        f"Line {number:,} of `{file.path}` is not aligned with the columns above it: `{shorten(line.strip(), 60)}`.",
        "Mend the line, or save the file with commas or tabs between the columns.",
    )
