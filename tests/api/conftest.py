import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def rows():
    random, n = np.random.default_rng(5), 400
    x, g = random.normal(size=n).round(3), random.choice(["b", "a", "c"], n)
    y = (random.random(n) < 1 / (1 + np.exp(-x - (g == "b")))).astype(int)
    return pd.DataFrame({"y": y, "x": x, "g": g, "w": random.integers(1, 9, n), "town": np.arange(n) // 10})


@pytest.fixture
def spec():
    return {"models": {"main": {"formula": "y ~ x + g"}}, "figures": {}}
