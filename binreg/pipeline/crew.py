"""Forked processes that do steps for Snakemake's jobs where the interpreter's lock makes threads useless.

They import their libraries while Snakemake starts, and end with the build, however it ends.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from queue import LifoQueue

from binreg.pipeline import sizes
from binreg.pipeline.failures import Failure
from binreg.pipeline.jobs import Listener, perform, work_of
from binreg.pipeline.plan import Plan, Rule, Step

_MANY_STEPS = 30  # from here on, a process for each core is worth its imports
_MOST_HELPERS = 8
_DRAWING_MODULES = ("binreg.render.figures", "matplotlib.backends.backend_svg", "matplotlib.backends.backend_pdf")


class Crew:
    """With few steps, one helper draws the figures. With many, helpers do every step that is not big."""

    def __init__(self, plans: Sequence[Plan], cores: int) -> None:
        """Call it while this process has a single thread."""
        self._plans, self._cores = list(plans), cores
        pending = [(plan, step) for plan in plans for step in plan.pending()]
        is_crowded = sum(sizes.may_be_small(*job) for job in pending) >= _MANY_STEPS
        self._rules = {step.rule for _, step in pending if is_crowded or step.rule == "draw"}
        if cores == 1 or sys.platform != "linux":  # elsewhere a fork is unsafe or impossible
            self._rules = set()
        self._idle = LifoQueue[Connection]()  # the helper that just made a fit is the likeliest to get its summary
        count = min(cores, _MOST_HELPERS) if is_crowded else 1
        self._helpers = [self._start() for _ in range(count if self._rules else 0)]

    def perform(self, plan: Plan, step: Step, threads: int, listener: Listener) -> Failure | None:
        if step.rule in self._rules and not sizes.is_big(plan, step):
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
        for helper in self._helpers:
            helper.kill()
            helper.join()

    def _start(self) -> multiprocessing.process.BaseProcess:
        ours, theirs = multiprocessing.Pipe()
        helper = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, self._plans, self._rules))
        helper.start()
        theirs.close()
        self._idle.put(ours)
        return helper


def _serve(line: Connection, plans: Sequence[Plan], rules: Collection[Rule]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    for module in _DRAWING_MODULES if rules == {"draw"} else ():
        import_module(module)
    for rule in rules:
        work_of(rule)
    with suppress(EOFError, OSError):
        while True:
            index, digest, threads = line.recv()
            plan = plans[index]
            line.send(perform(plan, plan.by_digest[digest], threads, lambda *report: line.send(report)))


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
