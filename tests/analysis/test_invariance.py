"""Properties that hold for every family and estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import FAMILIES, Textbook, assert_same_tables, matrix, people

import binreg

FORMULA = "y ~ x * g + poly(z, 2) + scale(lat) + winsorize(lon, 0.1) + d"
MODELS = {
    **{family: {"family": family} for family in FAMILIES},
    "ols": {"family": "ols", "outcome": "y + weight"},
    "HC3": {"family": "probit", "se": "HC3"},
    "classical": {"family": "lpm", "se": "classical"},
    "profile": {"formula": "y ~ x + z + g + d", "se": "classical", "interval": "profile"},
    "stata": {"family": "probit", "convention": "stata"},
    "cluster": {"family": "lpm", "se": {"type": "cluster", "by": ["town", "wave"]}},
    "jackknife": {"se": {"type": "jackknife", "by": "town"}},
    "row jackknife": {"family": "lpm", "se": "jackknife"},
    "cluster bootstrap": {"se": {"type": "bootstrap", "by": "town", "reps": 99}},
    "wild": {"family": "lpm", "se": {"type": "wild", "by": "town", "reps": 199}},
    "conley": {"se": {"type": "conley", "lat": "lat", "lon": "lon", "cutoff_km": 50}},
    "survey": {"se": {"type": "survey", "strata": "wave", "by": "town"}},
    "nls": {"formula": "y ~ x + z + g + d", "estimator": "nls"},
    "firth": {"formula": "y ~ x + z + g + d", "estimator": "firth"},
    "2sls": {"family": "lpm", "iv": {"endogenous": "d", "instruments": "near + far"}},
    "gmm": {"family": "lpm", "iv": {"endogenous": "d", "instruments": "near + far"}, "estimator": "gmm"},
    "lasso": {"penalty": {"type": "lasso", "lambda": 0.005, "steps": 5}},
    "absorbed lpm": {"family": "lpm", "absorb": ["town", "wave"]},
    "absorbed logit": {"absorb": ["town", "wave"], "short_panels": "allow"},
}
NOT_WITH_PROBABILITY_WEIGHTS = ("classical", "profile", "firth")


def sample(seed):
    data = people(300, seed)
    return data.assign(near=data.d + data.weight, far=data.d * 2 + np.sin(data.t))


def everything(data, keys, **more):
    fit = binreg.fit(data, **{"formula": FORMULA, "diagnostics": "vif"} | keys | more)
    effects = [fit.effects(at=at) for at in ("observed", "typical", "medians", "means")]
    effects += [fit.effects(variables="x", step="sd", by="g"), fit.effects(type="prediction", by="d")]
    return pd.concat([fit.coefficients(), fit.measures(), *effects])


@pytest.mark.parametrize("name", MODELS)
def test_frequency_weights_equal_the_expanded_data(name):
    data = sample(1)
    weighted = everything(data, MODELS[name], weights={"column": "count", "type": "frequency"})
    assert_same_tables(weighted, everything(data.loc[data.index.repeat(data["count"])], MODELS[name]), rtol=2e-5)


@pytest.mark.parametrize("name", [name for name in MODELS if name not in NOT_WITH_PROBABILITY_WEIGHTS])
def test_rescaling_probability_weights_and_reordering_rows_change_nothing(name):
    data, weights = sample(2), {"column": "w", "type": "probability"}
    shuffled = data.assign(w=data.weight * 1e6).sample(frac=1, random_state=0)
    expected = everything(data.assign(w=data.weight), MODELS[name], weights=weights)
    assert_same_tables(everything(shuffled, MODELS[name], weights=weights), expected, rtol=2e-5)


@pytest.mark.parametrize("name", MODELS)
def test_a_regressors_unit_changes_no_p_value_and_no_prediction(name):
    data, keys = sample(3), {"formula": FORMULA} | MODELS[name]
    plain, scaled = binreg.fit(data, **keys), binreg.fit(data.assign(x=data.x * 1e8, z=data.z * 1e-7), **keys)
    assert_allclose(scaled.coefficients().p_value, plain.coefficients().p_value, rtol=2e-5, atol=1e-12)
    assert_allclose(scaled.predict(), plain.predict(), rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_trials_equal_the_expanded_data(family):
    data = people(500, 4).assign(x=lambda frame: frame.x.round(), z=lambda frame: frame.wave)
    grouped = data.groupby(["x", "z", "g", "d"], as_index=False).agg(y=("y", "sum"), size=("y", "size"))
    keys = {"formula": "y ~ x + scale(z) + g + d", "family": family, "se": "HC2"}
    assert_same_tables(everything(grouped, keys, trials="size"), everything(data, keys))


def test_precision_weights_weight_the_fit_but_not_the_averages():
    data = people()
    fit = binreg.fit(data, "y ~ x * d", family="lpm", se="classical", weights={"column": "weight", "type": "precision"})
    book = Textbook(matrix(data, "x", "d", data.x * data.d), data.y, "lpm", data.weight)
    variance = np.sum(data.weight * (data.y - book.mean) ** 2) / (len(data) - 4)
    assert_allclose(fit.coefficients().std_error, np.sqrt(variance * np.diag(book.bread)))
    assert_allclose(fit.effects(variables="x").estimate, book.coefficients[1] + book.coefficients[3] * data.d.mean())
