"""Keeping `.binreg/` to one build at a time, and to what the current specs need."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import get_args

from filelock import FileLock, Timeout

from binreg.pipeline.files import remove, write_whole
from binreg.pipeline.plan import Causes, Plan, Rule

_LAST_BUILD = "last-build.json"


@contextmanager
def lock(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """A lock of the operating system's, which lets go of it however the process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    held = FileLock(path, thread_local=False)
    try:
        held.acquire(timeout=0)
    except Timeout:
        on_wait()
        held.acquire()
    try:
        yield
    finally:
        held.release()


def prune(plan: Plan, *rules: Rule) -> None:
    """Delete the outputs of these rules, or all, that are no longer planned, and the drafts of killed builds."""
    for rule in rules or get_args(Rule):
        folder = plan.state / rule
        if folder.is_dir() and folder.resolve() == plan.request.state.resolve() / plan.state.name / rule:
            unplanned = [path for path in folder.iterdir() if path.stem not in plan.by_digest]
            unplanned.sort(key=lambda path: path.suffix != ".json")  # a record must never outlive its store
            for path in unplanned:
                remove(path)


def remember_causes(plan: Plan) -> None:
    causes = {f"{step.rule} {step.name}": step.causes for step in plan.steps.values()}
    write_whole(plan.state / _LAST_BUILD, json.dumps(causes).encode())


def last_causes(plan: Plan) -> dict[str, Causes]:
    """Those of the last good build, by each step's rule and name."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((plan.state / _LAST_BUILD).read_bytes()))
    return {}
