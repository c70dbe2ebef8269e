"""The notes of the analysis are messages, worded with labels in a report and with bare names in Python."""

import numpy as np
import pandas as pd
import pytest

import binreg
from binreg.data.frame import Column, Frame
from binreg.data.store import load_frame, save_frame
from binreg.messages import Listed, Verbatim, message


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(1)
    row = np.arange(240)
    columns = {"y": random.integers(0, 2, 240), "x": random.normal(size=240), "z": random.normal(size=240)}
    return pd.DataFrame(columns | {"g": row % 24, "h": row % 30, "s": row % 2, "t": 5 * row})


@pytest.mark.parametrize(
    ("keys", "sentence"),
    [
        (
            {"se": {"type": "cluster", "by": ["g", "h"]}},
            "Standard errors clustered by g (24 clusters) and h (30 clusters).",
        ),
        ({"se": {"type": "jackknife"}}, "Jackknife standard errors, leaving out each observation in turn."),
        (
            {"se": {"type": "survey", "by": "g", "strata": "s"}},
            "Design-based (linearised) standard errors, from 24 PSUs of g in 2 strata of s.",
        ),
        ({"se": {"type": "hac", "time": "t", "lags": 1}}, "Newey–West standard errors over t, with 1 lag of 5."),
        ({"penalty": {"type": "elastic_net", "alpha": 0.5, "lambda": 0.01}}, "Elastic net (α = 0.5) with λ = 0.01."),
    ],
)
def test_a_fit_gives_plain_sentences(data, keys, sentence):
    assert sentence in binreg.fit(data, "y ~ x + z", **keys).notes


def test_what_reading_changed_survives_the_store(tmp_path):
    note = message("reading.merged_spellings", column=Verbatim("x"), spellings=Listed((Verbatim("A"),), most=7))
    save_frame(Frame({"x": Column(np.zeros(2), note=note)}, 2), tmp_path)
    assert load_frame(tmp_path)["x"].note == note
