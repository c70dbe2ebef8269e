"""`timeout`, systemd and Docker stop a build with SIGTERM."""

import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from filelock import FileLock

from binreg import bundled


@pytest.fixture
def slow(project):
    project.write_data(rows=50_000)
    project.edit("y ~ x}", "y ~ x + w + g, se: {type: bootstrap, reps: 100000}}")
    return project


def wait_for_fit(project, process):
    while process.poll() is None and not any(project.root.glob(".binreg/*/check/*.json")):
        time.sleep(0.05)
    time.sleep(0.3)


def assert_stops(project, process, status):
    """The fit would take many minutes, so the seconds allowed here are only for a busy machine."""
    try:
        _, err = process.communicate(timeout=10)
    finally:
        process.kill()
    assert process.returncode == status and not project.report.exists()
    with FileLock(project.root / ".binreg" / "lock", timeout=0):
        return err


@pytest.mark.parametrize("words", [["build"], ["build", "--", "--keep-going"], ["watch"]], ids=" ".join)
def test_a_running_fit_stops_quietly_and_lets_go_of_the_lock(slow, words):
    slow.add_figure()
    process = slow.start(*words)
    wait_for_fit(slow, process)
    process.terminate()
    assert assert_stops(slow, process, -signal.SIGTERM) == ""


def test_plain_snakemake_stops_too(slow):
    process = slow.start("--snakefile", bundled.SNAKEFILE, "--cores", "2", module="snakemake")
    wait_for_fit(slow, process)
    process.terminate()
    assert_stops(slow, process, -signal.SIGTERM)


def test_the_first_process_of_a_container(slow):
    """The kernel spares process 1 any signal that it has no handler for, so the handler has to exit by itself."""
    program = (
        "import os, signal, sys; from binreg.cli import main; pid = os.getpid;"
        "os.getpid = lambda: 1 if sys._getframe(1).f_code.co_name == 'set_up' else pid();"
        "signal.raise_signal = lambda number: None; sys.exit(main())"
    )
    process = subprocess.Popen([sys.executable, "-P", "-c", program, "build", "-q"], stderr=subprocess.PIPE, text=True)
    wait_for_fit(slow, process)
    process.terminate()
    assert assert_stops(slow, process, 143) == ""


def test_jobs_on_a_cluster_are_cancelled(project, tmp_path):
    root = shutil.copytree(project.root, tmp_path / "plain")
    for name, script in {"submit": "touch submitted; echo 4711", "cancel": 'echo "$@" > cancelled'}.items():
        (root / name).write_text(f"#!/bin/sh\n{script}\n")
        (root / name).chmod(0o755)
    words = ["--executor", "cluster-generic", "--jobs", "1", "--seconds-between-status-checks", "1"]
    words += ["--cluster-generic-submit-cmd", "./submit", "--cluster-generic-cancel-cmd", "./cancel"]
    process = project.start("build", "--", *words, cwd=root, env=os.environ | {"CI": "true"})
    while process.poll() is None and not (root / "submitted").exists():
        time.sleep(0.05)
    while process.poll() is None and psutil.Process(process.pid).children():
        time.sleep(0.05)
    time.sleep(0.5)
    process.terminate()
    outcome = project.finish(process)
    assert (outcome.status, outcome.err) == (143, "")
    assert (root / "cancelled").read_text().split() == ["4711"]


def test_a_program_that_builds_keeps_its_own_handler_and_environment(project, monkeypatch):
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    before = signal.getsignal(signal.SIGTERM), dict(os.environ)
    for _ in range(2):  # the second has nothing to do
        project.build()
        assert signal.getsignal(signal.SIGTERM) is before[0]
        assert all(os.environ.get(name) == before[1].get(name) for name in ("PYTHONSAFEPATH", "LNAME"))
