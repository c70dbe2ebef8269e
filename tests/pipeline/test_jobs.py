"""Where jobs run: in worker processes when they are many, alone when they are big."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from binreg.cli import console
from binreg.pipeline.running import jobs, sizes

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")


def workers_of(process):
    while process.poll() is None:
        if len(found := psutil.Process(process.pid).children(recursive=True)) == 2:
            return [worker.pid for worker in found]
        time.sleep(0.01)
    raise AssertionError("the build forked no workers")


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@on_linux
@pytest.mark.parametrize("which", [0, 1])
def test_workers_give_the_same_bytes_even_if_one_dies(project, which):
    project.add_models(15)
    project.add_figure()
    project.build()
    expected = project.published()
    project.forget()
    project.spec.with_name("bad.yaml").write_text("data: data/study.csv\nmodels:\n  m: {formula: g ~ x}\n")
    process = project.start("build", "--cores", "2")
    os.kill(workers_of(process)[which], signal.SIGKILL)
    outcome = project.finish(process)
    assert outcome.status == 2 and outcome.err.startswith("specs/bad.yaml:3")
    assert project.published() == expected


@on_linux
def test_workers_die_with_the_build(project):
    project.add_models(15)
    project.write_data(rows=20_000)
    project.add("defaults: {se: {type: bootstrap, reps: 100000}}")
    process = project.start("build", "--cores", "2")
    workers = workers_of(process)
    while process.poll() is None and not any(project.root.glob(".binreg/*/check/*.json")):
        time.sleep(0.05)
    process.kill()
    project.finish(process)  # returns once nothing holds its output open
    while any(map(is_running, workers)):
        time.sleep(0.01)
    assert not any(project.root.glob(".binreg/*/fit/*.json"))


def test_batches_give_what_single_jobs_give(project):
    project.add_models(15)
    project.add_figure()
    project.add("fitted: [m3]\ntests: {lr: {type: lr, models: [m1, m2], against: small}}")
    single = project.build("--verbose", "--", "--keep-going")
    expected = project.published()
    project.forget()
    batched = project.build("--verbose", "--cores", "1")
    assert "localrule fit" in single.err and "localrule batch" not in single.err
    assert batched.err.count("localrule batch") == 4 and "localrule fit" not in batched.err
    assert (batched.steps, project.published()) == (single.steps, expected)
    project.edit("models: [large]}\ntables", "at: typical}\ntables")
    edited = project.build()
    assert len(edited.ran("summarise")) == 17 and not edited.ran("fit")


def test_a_mistake_in_a_batch_stops_only_its_own_model(project):
    project.add_models(15)
    project.edit("m0: {formula: y", "m0: {formula: g")
    project.edit("x + I(w^5)", "nothing")
    failed = project.run("build", "--cores", "1")
    assert failed.status == 2 and "study.yaml:7:" in failed.err and "study.yaml:11:" in failed.err
    assert "fault in binreg" not in failed.err and len(failed.ran("summarise")) == 15
    assert not project.report.exists()


def test_a_terminal_shows_progress_on_one_line(project, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_REDRAWS", 0)
    monkeypatch.setenv("TERM", "xterm")
    project.edit("y ~ x}", "y ~ x, se: {type: bootstrap, reps: 199}}")
    planned, rest = project.build().out.split("\n", 1)
    *progress, last = rest.split("\r\x1b[K")
    assert (planned, last) == ("study: 2 models to fit", "Built reports/study/report.html\n")
    assert progress[0] == "[0/8] study: read the data"
    assert any("study: fit small (" in line for line in progress)


def test_big_steps_run_one_at_a_time(project, monkeypatch):
    perform, alone, overlaps = jobs.perform, threading.Lock(), []

    def watched(plan, step, *rest):
        if not alone.acquire(blocking=False):
            overlaps.append(step.rule)
            return perform(plan, step, *rest)
        time.sleep(0.02)
        try:
            return perform(plan, step, *rest)
        finally:
            alone.release()

    monkeypatch.setattr(jobs, "perform", watched)
    project.build("--cores", "2")
    assert overlaps
    overlaps.clear()
    project.forget()
    monkeypatch.setattr(sizes, "_BIG_BYTES", 100)
    project.build("--cores", "2")
    assert not overlaps


def test_a_build_imports_only_what_its_steps_need(project):
    def imported():
        process = project.start("build", "--cores", "1", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        outcome = project.finish(process)
        assert outcome.status == 0
        return {line.rpartition("|")[2].strip() for line in outcome.err.splitlines()}

    project.add_figure()
    first = imported()
    assert "matplotlib" in first
    assert not first & {"pandas", "scipy.stats", "scipy.optimize", "matplotlib.pyplot", "docx", "xlsxwriter"}
    project.edit("The first sentence", "Another sentence")
    assert not imported() & {"numpy", "matplotlib", "pyarrow"}
