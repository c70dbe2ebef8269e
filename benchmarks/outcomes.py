"""Ordered, multinomial, count and fractional models beside R and statsmodels."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import Row, Work, in_process, timed, timed_command

import binreg

COLUMNS = [f"x{j}" for j in range(13)]
LEVELS = 5
# For each family: its rows, R's function, and the ratios wanted against R and against statsmodels.
CASES = {
    "ordered_logit": (300_000, "ordinal::clm", 10, 5),
    "ordered_probit": (300_000, "ordinal::clm", 10, 5),
    "multinomial": (100_000, "nnet::multinom, with no errors", 10, 5),
    "poisson": (300_000, "glm and sandwich", 2, 2),
    "fractional": (300_000, "glm and sandwich", 2, 2),
}


def simulate(family: str) -> pd.DataFrame:
    random, rows = np.random.default_rng(7), CASES[family][0]
    x = random.normal(size=(rows, len(COLUMNS))) + 0.5 * random.normal(size=(rows, 1))
    x[:, -3:] = x[:, -3:] > 0.5
    slopes = random.normal(0, 0.25, (len(COLUMNS), LEVELS))
    index = x @ slopes[:, 0]
    if family == "multinomial":
        y = np.argmax(x @ slopes + random.gumbel(size=(rows, LEVELS)), axis=1)
    elif family == "poisson":
        y = random.poisson(np.exp(index) * random.gamma(2, 0.5, rows))
    elif family == "fractional":
        y = random.binomial(10, 1 / (1 + np.exp(-index))) / 10
    else:
        y = np.searchsorted([-1.5, -0.3, 0.5, 1.8], index + random.logistic(size=rows))
    return pd.DataFrame(x, columns=COLUMNS).assign(y=y)


def ours(family: str) -> Work:
    data, formula = simulate(family), "y ~ " + " + ".join(COLUMNS)
    return lambda: binreg.fit(data, formula, family=family).coefficients().estimate.to_numpy()


def statsmodels_fit(family: str) -> Work:
    import statsmodels.api as sm
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    data = simulate(family)
    y, x = data.y.to_numpy(), sm.add_constant(data[COLUMNS].to_numpy())

    def work() -> np.ndarray:
        if family == "multinomial":
            return sm.MNLogit(y, x, check_rank=False, hasconst=True).fit(disp=0).params.T.ravel()
        if family == "poisson":
            return sm.Poisson(y, x, check_rank=False, hasconst=True).fit(disp=0, cov_type="HC1").params
        if family == "fractional":
            return sm.Logit(y, x, check_rank=False, hasconst=True).fit(disp=0, cov_type="HC1").params
        model = OrderedModel(y, x[:, 1:], distr=family.removeprefix("ordered_"))
        return model.fit(method="lbfgs", disp=0, pgtol=1e-7, factr=10).params[: len(COLUMNS)]

    return work


def write_csv(family: str, path: Path) -> None:
    simulate(family).to_csv(path, index=False)


def outcomes() -> Iterator[Row]:
    for family, (rows, function, against_r, against_statsmodels) in CASES.items():
        work, own = f"{family}, {rows:,} × {len(COLUMNS)}", timed(ours, family)
        theirs = timed(statsmodels_fit, family, runs=1 if family.startswith("ordered") else 5)
        yield Row(work, "statsmodels", own, theirs, against_statsmodels, 1e-3)
        if not shutil.which("Rscript"):
            print("The other peer needs Rscript with ordinal, nnet and sandwich.")
            continue
        with TemporaryDirectory() as folder:
            in_process(write_csv, family, Path(folder, "data.csv"))
            theirs = timed_command(
                ["Rscript", Path(__file__).parent / "peers/outcomes.R", family], Path(folder), runs=1
            )
        seconds, *answer = map(float, theirs.answer.split())
        yield Row(work, function, own, replace(theirs, seconds=seconds, answer=answer), against_r, 1e-3)
