"""A wheel holds all that a build needs."""

import os
import subprocess
import sys
import zipfile

from binreg import bundled


def test_a_wheel_builds_a_new_project_outside_the_checkout(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(command, cwd=bundled.ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")

    def python(*words, cwd=tmp_path):
        environment = os.environ | {"PYTHONPATH": str(site)}
        run = subprocess.run([sys.executable, *words], cwd=cwd, env=environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    assert python("-c", "from binreg.bundled import ROOT; print(ROOT)").startswith(str(site.resolve()))
    python("-m", "binreg", "init", "demo")
    assert "Built" in python("-m", "binreg", "build", cwd=tmp_path / "demo")
    assert "Up to date" in python("-m", "binreg", "build", "--", "--keep-going", cwd=tmp_path / "demo")
    assert any((tmp_path / "demo" / "reports").glob("*/figures/*.svg"))
