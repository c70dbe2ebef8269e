"""Forked processes that do steps for Snakemake's jobs where the interpreter's lock makes threads useless.

They import their libraries while Snakemake starts, and end with the build, however it ends.
"""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import LifoQueue

from binreg.pipeline.planning.plan import Plan, Rule, Step
from binreg.pipeline.running import sizes
from binreg.pipeline.running.failures import Failure
from binreg.pipeline.running.jobs import Listener, perform, work_of

_MANY_STEPS = 30  # from here on, a process for each core is worth its imports
_MOST_HELPERS = 8
_PR_SET_PDEATHSIG = 1
_READING_MODULES = ("binreg.data.readers.delimited", "clevercsv")
_WRITING_MODULES = ("binreg.render.report",)
_DRAWING_MODULES = ("binreg.render.figures", "matplotlib.backends.backend_svg", "matplotlib.backends.backend_pdf")


class Crew:
    """With few steps, one helper draws the figures. With many, helpers do every step that is not big."""

    def __init__(self, plans: Sequence[Plan], cores: int) -> None:
        """Call it while this process has a single thread."""
        self._plans = list(plans)
        pending = [(plan, step) for plan in plans for step in plan.pending()]
        small = (job for job in pending if sizes.may_be_small(*job))
        is_crowded = len(list(islice(small, _MANY_STEPS))) == _MANY_STEPS
        self._rules = {step.rule for _, step in pending if is_crowded or step.rule == "draw"}
        if is_crowded:
            self._rules.add("publish")  # they have the renderer at hand
        if cores == 1 or sys.platform != "linux":  # elsewhere a fork is unsafe or impossible
            self._rules = set()
        self._idle = LifoQueue[Connection]()  # the helper that just made a fit is the likeliest to get its summary
        count = min(cores, _MOST_HELPERS) if is_crowded else 1
        pipes = [multiprocessing.Pipe() for _ in range(count if self._rules else 0)]
        self._first = _fork(_lead, [theirs for _, theirs in pipes], self._plans, self._rules) if pipes else None
        for ours, theirs in reversed(pipes):
            theirs.close()
            self._idle.put(ours)

    def perform(self, plan: Plan, step: Step, threads: int, listener: Listener) -> Failure | None:
        if step.rule in self._rules and sizes.may_be_small(plan, step):
            line = self._idle.get()
            try:
                with suppress(EOFError, OSError):  # if the helper has died, the step is done here
                    line.send((self._plans.index(plan), step.digest, threads if sizes.is_long(plan, step) else 1))
                    while isinstance(answer := line.recv(), tuple):
                        listener(*answer)
                    return answer
            finally:
                self._idle.put(line)
        return perform(plan, step, threads, listener)

    def close(self) -> None:
        if self._first:  # the others follow it
            self._first.kill()
            self._first.join()


def _fork(work: Callable[..., None], *arguments: object, daemon: bool = False) -> BaseProcess:
    helper = multiprocessing.get_context("fork").Process(target=work, args=arguments, daemon=daemon)
    helper.start()
    return helper


def _lead(lines: list[Connection], plans: Sequence[Plan], rules: Collection[Rule]) -> None:
    """The first helper imports what all need before it forks the others. It gets the first step."""
    _die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for module in _DRAWING_MODULES if rules == {"draw"} else _WRITING_MODULES:
        import_module(module)
    for rule in rules:
        work_of(rule)
    for line in lines[1:]:
        _fork(_serve, line, lines, plans, daemon=True)  # so that this one, if it fails, does not wait for them
    for module in _READING_MODULES if "prepare" in rules else ():
        import_module(module)
    _serve(lines[0], lines, plans)


def _serve(line: Connection, lines: list[Connection], plans: Sequence[Plan]) -> None:
    _die_with_parent()
    for other in set(lines) - {line}:  # or the build would not hear of its helper's death
        other.close()
    with suppress(EOFError, OSError):
        while True:
            index, digest, threads = line.recv()
            plan = plans[index]
            line.send(perform(plan, plan.by_digest[digest], threads, lambda *report: line.send(report)))


def _die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, even in the middle of a library's long call."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    parent = multiprocessing.parent_process()
    if parent and parent.pid != os.getppid():  # it has ended already
        os._exit(1)
