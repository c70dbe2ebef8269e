"""Seeded data for the benchmarks."""

from __future__ import annotations

import numpy as np
import pandas as pd

CLUSTERED = {"type": "cluster", "by": "g"}


def regressors(width: int = 30) -> list[str]:
    return [f"x{column}" for column in range(1, width)]


def formula(width: int = 30) -> str:
    return "y ~ " + " + ".join(regressors(width))


def simulate(rows: int, width: int = 30, seed: int = 0, intercept: float = -0.5) -> pd.DataFrame:
    """`width` counts the intercept. A third of the regressors are dummies; `g` has 1,000 groups and `h` 5,000."""
    truth, random = np.random.default_rng(width), np.random.default_rng(seed)
    g, h = random.integers(1000, size=rows), random.integers(5000, size=rows)
    index = intercept + truth.normal(0, 0.3, 1000)[g] + truth.normal(0, 0.2, 5000)[h]
    columns, shared = {}, random.normal(size=rows)
    for position, name in enumerate(regressors(width)):
        x = (random.normal(size=rows) + 0.4 * shared).round(4)
        columns[name] = (x > 0.5).astype(float) if position % 3 == 2 else x
        index += truth.normal(0, 1.1 / width**0.5) * columns[name]
    return pd.DataFrame({"y": (index > random.logistic(size=rows)).astype(float), **columns, "g": g, "h": h})


def with_constant(data: pd.DataFrame, width: int = 30) -> np.ndarray:
    return np.column_stack([np.ones(len(data)), data[regressors(width)]])
