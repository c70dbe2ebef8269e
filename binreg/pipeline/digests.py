"""Fingerprints of content: of values, of files, and of binreg itself."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from binreg import bundled
from binreg.pipeline.files import files_behind_links, write_atomically

Callback = Callable[[], None]  # work to get done while a big file is hashed

# Those whose release can change a number or a byte of a report.
LIBRARIES = (
    *("numpy", "scipy", "pandas", "pyarrow", "pyreadstat", "python-calamine", "chardet", "clevercsv"),
    *(
        "babel",
        "rdata",
        "pyyaml",
        "pydantic",
        "matplotlib",
        "pillow",
        "fonttools",
        "jinja2",
        "markupsafe",
        "latex2mathml",
    ),
    *("markdown-it-py", "mdit-py-plugins", "python-docx", "lxml", "typst", "xlsxwriter"),
    *("citeproc-py", "pybtex", "pylatexenc"),
)
_CHUNK_BYTES = 8 << 20  # large, since after each a thread must wait for the interpreter's lock
_SLOW_BYTES = 200 << 20  # hashing more takes longer than importing Snakemake
REMEMBERED_FROM_BYTES = 4 << 20  # a smaller file is hashed in a few milliseconds, so it is hashed every time


def digest(value: object) -> str:
    """Of plain data. The order of keys counts, as it does in a spec."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def sha256(path: Path) -> str:
    """Of a file's content, read in chunks."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            hashed.update(chunk)
    return hashed.hexdigest()


def folder_digest(folder: Path, leave_out: Callable[[str], bool] | None = None) -> str:
    """Of the names and contents of the files below a folder."""
    files = files_behind_links(folder)
    return digest({name: sha256(path) for name, path in files.items() if not (leave_out and leave_out(name))})


def templates_digest(overrides: Path | None) -> str:
    """A checkout is its own project: there the overrides are the bundled templates, and must count as none."""
    ours = folder_digest(bundled.TEMPLATES)
    return digest([ours, folder_digest(overrides) if overrides else ours])


@cache
def library_versions() -> dict[str, str]:
    """Those of Python and of the `LIBRARIES`."""
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


@cache
def code_digest() -> str:
    """Of binreg's code, fonts and wording, and of its libraries' versions."""
    own = folder_digest(bundled.PACKAGE, leave_out=lambda name: "__pycache__/" in name or name.startswith("shipped/"))
    return digest([own, library_versions()])


def content_of(path: Path, memory: Path, while_hashing: Callback | None = None) -> str:
    """Empty for what cannot be read, or never ends: the step that reads it has the better words for why."""
    with suppress(OSError, ValueError):
        if path.is_file():
            return file_digest(path, memory, while_hashing)
    return ""


def file_digest(path: Path, memory: Path, while_hashing: Callback | None = None) -> str:
    """The SHA-256 of a file. That of a big one is kept in `memory` for as long as its signature holds."""
    started, status = time.time_ns(), path.stat()
    if status.st_size < REMEMBERED_FROM_BYTES or os.name != "posix":
        return sha256(path)
    note, before = memory / digest(str(path.resolve())), digest(signature(status))
    with suppress(OSError, ValueError):
        remembered, content = note.read_text().split()
        if remembered == digest([before, content]):  # which a damaged note fails too
            return content
    with ThreadPoolExecutor(1) as pool:
        hashing = pool.submit(sha256, path)
        if while_hashing and status.st_size > _SLOW_BYTES:
            while_hashing()
    content = hashing.result()
    if _has_settled(status, started) and digest(signature(path.stat())) == before:
        with suppress(OSError):
            write_atomically(note, f"{digest([before, content])} {content}".encode())
    return content


def signature(status: os.stat_result) -> tuple[int, ...]:
    """A program can keep a file's size and set its date back, but not its inode's change time."""
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _has_settled(status: os.stat_result, now_ns: int) -> bool:
    """Whether a further write would get a later change time, given how coarsely this file system tells time."""
    tick_ns = 50_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
    return now_ns - status.st_ctime_ns > tick_ns
