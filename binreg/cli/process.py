"""Settings for a process that is binreg's alone. A program that imports binreg keeps its own."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from typing import NoReturn

# Start-up makes a million objects that all stay. Searching them for cycles would take a fifth of a small build.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # binreg has its own threads; BLAS's would only spin
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # what the reader frees then serves the models
}


def set_up() -> None:
    """Tune the garbage collector and the libraries, before those are imported."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if os.getpid() == 1:  # a container's first process gets only the signals that it has a handler for
        signal.signal(signal.SIGTERM, die_by)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a scheduler's locale may lack a label's letters
            stream.reconfigure(errors="backslashreplace")


def die_by(number: int, frame: object = None) -> NoReturn:
    """End at once, as if there were no handler for this signal."""
    if os.name == "posix":
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    os._exit(128 + number)


def prepare_to_exit() -> None:
    """Spare the interpreter its last searches for garbage."""
    gc.freeze()
