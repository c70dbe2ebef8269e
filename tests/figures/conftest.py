import numpy as np
import pandas as pd
import pytest
import yaml
from figure_tools import Study


def invented(n=600, seed=3, intercept=-0.4):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": random.normal(size=n),
            "z": random.lognormal(size=n).round(1),
            "g": random.choice(["a", "b", "c"], n),
            "d": random.integers(0, 2, n),
            "k": random.integers(1, 5, n),
            "id": np.arange(n) // 12,
        }
    )
    index = intercept + 0.9 * data.x + 0.7 * data.d + 0.5 * (data.g == "b")
    return data.assign(y=(random.random(n) < 1 / (1 + np.exp(-index))).astype(int), v=index + random.normal(size=n))


@pytest.fixture
def data():
    return invented()


@pytest.fixture(name="invented")
def invented_fixture():
    return invented


@pytest.fixture
def study(tmp_path, data):
    """Makes a study with one figure, `f`, and unless `models` are given one model, `m`."""
    count = iter(range(1000))

    def make(figure, model="y ~ x + g + d", rows=None, variables=None, **sections):
        path = tmp_path / f"spec{next(count)}.yaml"
        (data if rows is None else rows).to_parquet(path.with_suffix(".parquet"))
        keys = {
            "data": {"path": path.with_suffix(".parquet").name, "variables": variables or {}},
            "models": {"m": {"formula": model} if isinstance(model, str) else model},
            "tables": {},
            **({"figures": {"f": figure}} if figure else {}),
        }
        path.write_text(yaml.safe_dump(keys | sections, sort_keys=False, allow_unicode=True), encoding="utf-8")
        return Study(path)

    return make
