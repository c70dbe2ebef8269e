"""Time a build with nothing to do, beside a Snakemake run with nothing to do.

python benchmarks/idle_build.py [--megabytes 1000] [--runs 9]
"""

from __future__ import annotations

import argparse
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from binreg import bundled

TARGET = 1.2
BUILD = [sys.executable, "-m", "binreg", "build", "--cores", "2"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]
# Its one input exists. A rule with no input at all would run as a job, and wait a second on Snakemake's timers.
EMPTY_SNAKEFILE = 'rule all:\n    input: "Snakefile"\n'
LARGE_SPEC = "data: large.csv\nmodels:\n  logit:\n    formula: y ~ x1 + x2 + x3\n"


def empty_workflow(folder: Path) -> Path:
    folder.mkdir()
    (folder / "Snakefile").write_text(EMPTY_SNAKEFILE)
    return folder


def mortgage_project(folder: Path) -> Path:
    shutil.copytree(bundled.SPECS / "data", folder / "specs" / "data")
    shutil.copy(bundled.SPECS / "hmda.yaml", folder / "specs")
    return folder


def large_project(folder: Path, megabytes: int) -> Path:
    (folder / "specs").mkdir(parents=True)
    (folder / "specs" / "large.yaml").write_text(LARGE_SPEC)
    random = np.random.default_rng(1)
    x = random.normal(size=(4_000, 30))
    y = x[:, 0] + random.logistic(size=len(x)) > 0
    block = "".join(f"{int(event)},{','.join(f'{v:.6f}' for v in row)}\n" for event, row in zip(y, x, strict=True))
    with (folder / "specs" / "large.csv").open("w") as file:
        file.write("y," + ",".join(f"x{column}" for column in range(1, 31)) + "\n")
        for _ in range(-(-megabytes * 10**6 // len(block))):
            file.write(block)
    return folder


def seconds(command: list[str], folder: Path, expected: str) -> float:
    started = time.perf_counter()
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    elapsed = time.perf_counter() - started
    if run.returncode or expected not in run.stdout + run.stderr:
        sys.exit(f"{folder.name}: expected `{expected}`, but got\n{run.stdout}{run.stderr}")
    return elapsed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of the large data file")
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        mortgage = mortgage_project(Path(scratch, "mortgage"))
        large = large_project(Path(scratch, "large"), arguments.megabytes)
        for project in (mortgage, large):
            seconds(BUILD, project, "Built")
        cases = {
            "empty Snakemake run": (SNAKEMAKE, empty_workflow(Path(scratch, "empty")), "Nothing to be done"),
            "binreg build, mortgage study": (BUILD, mortgage, "Up to date"),
            f"binreg build, {arguments.megabytes:,} MB of data": (BUILD, large, "Up to date"),
        }
        # In turns, so that a slow spell of the machine falls on all alike.
        rounds = [[seconds(*case) for case in cases.values()] for _ in range(arguments.runs)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(cases, medians, strict=True):
        print(f"{name:36}{median:6.2f} s{median / medians[0]:7.2f}x")
    print(f"Medians of {arguments.runs} runs. The target is {TARGET}x.")
    return int(max(medians) > TARGET * medians[0])


if __name__ == "__main__":
    sys.exit(main())
