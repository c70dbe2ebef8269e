"""A fit or a study of an ordered, multinomial, count or fractional model gives all that a logit's does."""

import numpy as np
import pandas as pd
import pytest

import binreg


@pytest.mark.parametrize(
    ("family", "formula", "shown", "note"),
    [
        ("ordered_logit", "k ~ x", "Cutpoints", "The order is 0 < 1 < 2."),
        ("multinomial", "k ~ x", "reference", "The reference is k = 0."),
        ("poisson", "k ~ x + offset(log(t))", "offset", "Robust (HC1) standard errors."),
        ("fractional", "t ~ x", "Fractional logit", "Robust (HC1) standard errors."),
    ],
)
def test_tables_figures_and_builds(tmp_path, family, formula, shown, note):
    draw = np.random.default_rng(1)
    data = pd.DataFrame({"k": draw.integers(3, size=200), "x": draw.normal(size=200), "t": draw.uniform(0.1, 1, 200)})
    fit = binreg.fit(data, formula, family=family)
    assert note in fit.notes and shown in repr(fit.table()) and "Predicted" in repr(fit.figure())
    study = binreg.Study({"models": {"m": {"formula": formula, "family": family}}}, data=data, project=tmp_path)
    published = pd.read_csv(study.build() / "results.csv").query("block == 'coef'")
    assert published["estimate"].tolist() == pytest.approx(fit.coefficients()["estimate"].tolist(), rel=1e-12)
