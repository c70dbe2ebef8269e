"""Times contestants, each in a process of its own, and checks that their answers agree."""

from __future__ import annotations

import multiprocessing
import os
import resource
import statistics
import subprocess
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

Work = Callable[[], Any]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    answer: Any = None


def timed(prepare: Callable[..., Work], *arguments: Any, runs: int = 5) -> Timing:
    """`prepare` makes the data and returns the work. The median of `runs`, after one run to warm up."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_time_here, prepare, arguments, runs).result()


def _time_here(prepare: Callable[..., Work], arguments: Sequence[Any], runs: int) -> Timing:
    warnings.simplefilter("ignore")
    work, times = prepare(*arguments), []
    answer = work()
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return Timing(statistics.median(times), _own_peak_megabytes(), answer)


def _own_peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def timed_command(command: Sequence[str | Path], folder: Path, before: Work = lambda: None, runs: int = 5) -> Timing:
    """The whole process, start-up included. Its answer is what it printed."""
    times, peak = [], 0.0
    for _ in range(runs):
        before()
        with TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
            _, status, usage = os.wait4(process.pid, 0)
            times.append(time.perf_counter() - started)
            process.returncode, peak = status, max(peak, usage.ru_maxrss / 1024)
            output.seek(0)
            printed = output.read()
        if status:
            raise RuntimeError(f"{command} failed:\n{printed}")
    return Timing(statistics.median(times), peak, printed)


def in_turns(*contestants: Callable[[], Timing], rounds: int = 5) -> list[Timing]:
    """Each one's median over rounds in which all take a turn, so that a slow spell of the machine hits them alike."""
    taken = zip(*([contestant() for contestant in contestants] for _ in range(rounds)), strict=True)
    return [
        Timing(statistics.median(t.seconds for t in own), max(t.megabytes for t in own), own[0].answer) for own in taken
    ]


def in_process(function: Callable[..., Any], *arguments: Any) -> None:
    """A child's peak memory starts from its parent's, so large data is never made in this process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(function, *arguments).result()


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: Timing
    theirs: Timing
    target: float
    tolerance: float = 1e-5  # on the answers, relative to the largest

    HEADER = "| work | binreg | peer | its time | ratio | target | peak MB | gap in answers |\n" + "|---" * 8 + "|"

    @property
    def gap(self) -> float:
        ours, theirs = np.ravel(self.ours.answer), np.ravel(self.theirs.answer)
        return float(np.abs(ours - theirs).max() / np.abs(theirs).max())

    @property
    def passes(self) -> bool:
        return self.gap <= self.tolerance and self.theirs.seconds >= self.target * self.ours.seconds

    def __str__(self) -> str:
        ours, theirs = self.ours, self.theirs
        return (
            f"| {self.work} | {ours.seconds:.3g} s | {self.peer} | {theirs.seconds:.3g} s | "
            f"{theirs.seconds / ours.seconds:.1f}× | {self.target:g}×{'' if self.passes else ' MISSED'} | "
            f"{ours.megabytes:,.0f} / {theirs.megabytes:,.0f} | {self.gap:.0e} |"
        )
