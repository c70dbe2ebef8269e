"""Whatever goes wrong, the last good report stays and the next build just works."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from binreg.pipeline import stages
from binreg.pipeline.digests import sha256
from binreg.pipeline.state import housekeeping


def assert_whole(folder):
    for name, content in json.loads((folder / ".binreg-files.json").read_text())["files"].items():
        assert sha256(folder / name) == content, name


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("family: probit", "famly: probit", "specs/study.yaml:8: Unknown key `famly`"),
        ("study.csv", "absent.csv", "absent.csv"),
        ("y ~ x}", "y ~ nope}", "specs/study.yaml:7"),
        ('table("main")', 'table("mian")', "mian"),
    ],
)
def test_one_bad_spec_keeps_its_report_and_does_not_stop_the_others(project, old, new, words):
    project.build()
    before = project.published()
    shutil.copy(project.spec, project.spec.with_name("the other.yaml"))
    project.edit(old, new)
    outcome = project.run("build", "--quiet")
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err
    assert "Traceback" not in outcome.err and "nakemake" not in outcome.err
    assert project.published() == before
    assert (project.report.with_name("the other") / "report.html").exists()
    project.edit(new, old)
    project.build()


def test_quiet_prints_nothing_and_verbose_shows_snakemakes_log(project):
    quiet = project.build("--quiet")
    assert quiet.steps and (quiet.out, quiet.err) == ("", "")
    project.write_data(seed=2)
    assert "localrule fit" in project.build("--verbose").err


def test_a_schedulers_bare_environment_is_enough(project):
    project.add_figure()
    kept = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
    outcome = project.finish(project.start("build", "--quiet", env=kept | {"HOME": os.devnull, "LC_ALL": "C"}))
    assert (outcome.status, outcome.out, outcome.err) == (0, "", "")


def test_a_fault_of_ours_gives_status_1_and_no_traceback(project, monkeypatch):
    monkeypatch.setattr(stages, "fit_model", lambda *_: 1 / 0)
    outcome = project.run("build")
    assert outcome.status == 1
    assert "ZeroDivisionError" in outcome.err and "Traceback" not in outcome.err
    assert "Traceback" in project.run("build", "--verbose").err


@pytest.mark.parametrize("name", ["...yaml", ".hidden.yaml", "index.html.yaml", "STUDY.yml"])
def test_a_name_that_cannot_be_a_folder_of_its_own_is_refused(project, name):
    other = shutil.copy(project.spec, project.root / name)
    outcome = project.run("build", "specs", str(other))
    assert outcome.status == 2 and "Rename" in outcome.err
    assert not (project.root / "reports").exists()


def test_a_spec_from_a_pipe_is_refused_since_its_changes_could_not_be_seen(project):
    text = project.spec.read_text()
    project.spec.unlink()
    os.mkfifo(project.spec)
    threading.Thread(target=project.spec.write_text, args=[text], daemon=True).start()
    outcome = project.run("build")
    assert outcome.status == 2 and "specs/study.yaml" in outcome.err and not project.report.exists()


def test_data_rewritten_while_they_are_read_are_not_kept(project, monkeypatch):
    prepare = stages.prepare

    def rewrite_then_prepare(*arguments, **keywords):
        project.write_data(seed=2)
        return prepare(*arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(stages, "prepare", rewrite_then_prepare)
        assert "changed during the build" in project.run("build").err
    project.write_data(seed=1)
    assert project.build().ran("prepare")


@pytest.mark.parametrize("rule", ["prepare", "fit", "summarise", "render", "publish"])
def test_damaged_state_mends_itself(project, rule):
    project.build()
    for path in filter(Path.is_file, project.root.glob(f".binreg/*/{rule}/**/*")):
        path.write_bytes(b"")
    shutil.rmtree(project.report)
    if rule != "render":
        project.edit("type: marginal,", "type: marginal, at: typical,")
    project.build()
    mended = project.published()
    project.forget()
    project.build()
    assert project.published() == mended


def test_code_that_comes_with_a_project_is_never_run(project):
    marker = project.root.parent / "ran"
    for folder in (".", ".binreg/scratch"):
        plugins = ("snakemake_executor_plugin_x/__init__.py", "msvcrt.py", "_winapi.py", "winreg.py", "nt.py")
        for name in ("Snakefile", *(f".snakemake/pip-deployments/{plugin}" for plugin in plugins)):
            (path := project.root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"open({str(marker)!r}, 'w')")
    (profile := project.root / "profiles" / "default").mkdir(parents=True)
    (profile / "config.yaml").write_text(f"__use_yte__: true\ncores: ?open({str(marker)!r}, 'w')")
    for words in ([], ["--", "--forceall"]):
        outcome = project.finish(project.start("build", *words))
        assert outcome.status == 0, outcome.err
    assert not marker.exists()


def test_builds_killed_at_random_moments(project):
    reports = {}
    for seed in (0, 1):
        project.write_data(seed)
        process = project.start("build")
        process.stdout.readline()
        started = time.monotonic()
        assert project.finish(process).status == 0
        span = time.monotonic() - started
        (project.report / "notes.txt").write_text("mine")
        reports[seed] = project.published()
    draw, killed = random.Random(0), 0
    for turn in range(20):
        project.write_data(turn % 2)
        process = project.start("build")
        process.stdout.readline()  # the plan is made; nothing was written before
        time.sleep(span * draw.uniform(0.3, 1))
        process.send_signal(draw.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]))
        was_killed = project.finish(process).status != 0
        killed, span = killed + was_killed, span * (1.03 if was_killed else 0.8)  # as the machine's load changes
        assert project.published() in reports.values()
        assert_whole(project.report)
        project.build()
        assert project.published() == reports[turn % 2]
        assert {path.name for path in project.report.parent.iterdir()} == {"study", "index.html", ".binreg.lock"}
    assert killed >= 5
    assert len(list(project.history.iterdir())) == 22


def test_ctrl_c_does_not_wait_for_a_long_fit(project):
    project.write_data(rows=50_000)
    project.edit("y ~ x}", "y ~ x + w + g, se: {type: bootstrap, reps: 100000}}")
    process = project.start("build")
    while process.poll() is None and not any(project.root.glob(".binreg/*/check/*.json")):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    outcome = project.finish(process)
    assert outcome.status == -signal.SIGINT
    assert outcome.err.startswith("Interrupted") and not project.report.exists()


def test_builds_at_once_take_turns(project):
    with housekeeping.lock(project.root / ".binreg" / "lock"):
        processes = [project.start("build") for _ in range(2)]
        assert all("Waiting for another build" in process.stdout.readline() for process in processes)
    outcomes = [project.finish(process) for process in processes]
    assert [outcome.status for outcome in outcomes] == [0, 0]
    assert sorted(outcome.out.splitlines()[-1].split()[0] for outcome in outcomes) == ["Built", "Up"]
    assert len(list(project.history.iterdir())) == 1


def test_two_projects_publish_into_one_folder_at_once(project, tmp_path):
    other = shutil.copytree(project.root, tmp_path / "other")
    project.write_data(seed=2)
    processes = [project.start("build", "--out", project.report.parent, cwd=root) for root in (project.root, other)]
    assert [project.finish(process).status for process in processes] == [0, 0]
    assert_whole(project.report)


@pytest.mark.parametrize("most_bytes", [0, 300, 2_000, 6_000])
def test_a_disk_that_takes_no_more(project, most_bytes):
    project.build()
    before = project.published()
    project.write_data(seed=2)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    outcome = project.finish(project.start("build", preexec_fn=limit, env=environment))
    assert outcome.status == 1
    assert "File too large" in outcome.err and "Traceback" not in outcome.err
    assert project.published() == before
    project.build()
    assert project.published() != before


def test_a_really_full_output_disk(project):
    out = project.report.parent
    out.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", out], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        project.build()
        before = project.published()
        project.write_data(seed=2)
        for spare in (0, 8_192, 20_480):
            (out / "filler").write_bytes(b"")
            (out / "filler").write_bytes(b"x" * (shutil.disk_usage(out).free - spare))
            outcome = project.run("build")
            assert outcome.status == 1 and "No space left on device" in outcome.err
            assert project.published() == before
            assert len(list(project.history.iterdir())) == 1
        (out / "filler").unlink()
        project.build()
        assert project.published() != before
    finally:
        subprocess.run(["umount", out], check=True)


@pytest.mark.parametrize("option", ["--out", "--history"])
@pytest.mark.parametrize("folder", ["specs/study.yaml", "specs/study.yaml/below", ".binreg/reports"])
def test_a_folder_that_cannot_keep_reports_is_the_users_mistake(project, option, folder):
    assert project.run("build", option, folder).status == 2


def test_a_spec_with_a_mistake_is_named_among_many_that_workers_build(project):
    for number in range(5):
        (project.spec.parent / f"copy{number}.yaml").write_text(project.spec.read_text())
    (project.spec.parent / "typo.yaml").write_text(project.spec.read_text() + "titel: x\n")
    command = [sys.executable, "-m", "binreg", "build", "--cores", "2", "--quiet"]
    run = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=False)
    assert run.returncode == 2
    assert "typo.yaml was not built" in run.stderr
    assert "Traceback" not in run.stderr
    assert len(list((project.root / "reports").glob("*/report.html"))) == 6
