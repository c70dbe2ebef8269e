"""Made-up tables with the shape and the habits of well-known files."""

import numpy as np
import pandas as pd

N = 900


def survey_monkey(draw):
    return {
        "RespondentID": 3237565956 - np.cumsum(draw.integers(1, 9000, N)),
        "Do you eat steak?": draw.choice(["Yes", "No", "Don't know"], N, p=[0.6, 0.3, 0.1]),
        "Do you ever smoke: cigarettes, cigars?": draw.choice(["Yes", "No"], N),
        "Age": draw.choice(["18-29", "30-44", "45-60", "> 60"], N),
        "Household Income": draw.choice(["$0 - $24,999", "$25,000+", "Prefer not to answer"], N, p=[0.4, 0.5, 0.1]),
        "phone": draw.integers(2_000_000_000, 9_000_000_000, N),
    }


def adult(draw):
    return {
        "age": draw.integers(17, 91, N),
        "workclass": draw.choice(["Federal-gov", "Private", "Self-emp", "?"], N, p=[0.05, 0.7, 0.2, 0.05]),
        "fnlwgt": draw.integers(12_000, 1_400_000, N),
        "capital-gain": np.where(draw.random(N) < 0.1, draw.integers(100, 40_000, N), 0),
        "income": draw.choice(["<=50K", ">50K"], N, p=[0.75, 0.25]),
    }


def nhanes(draw):
    examined = draw.random(N) < 0.9
    return {
        "seqn": np.sort(draw.choice(np.arange(83732, 93702), N, replace=False)),
        "RIAGENDR": draw.integers(1, 3, N),
        "RIDAGEYR": draw.integers(20, 81, N),
        "DMDEDUC2": draw.choice([1, 2, 3, 4, 5, 7, 9], N, p=[0.2, 0.2, 0.2, 0.2, 0.18, 0.01, 0.01]),
        "WTINT2YR": draw.lognormal(10, 0.8, N),
        "WTMEC2YR": draw.lognormal(10, 0.8, N) * examined,
        "SDMVPSU": draw.integers(1, 3, N),
        "SDMVSTRA": draw.integers(119, 134, N),
        "BPQ020": np.where(examined, draw.choice([1, 2, 9], N, p=[0.6, 0.39, 0.01]), np.nan),
    }


def election_study(draw):
    def answers(values, codes):
        return np.where(draw.random(N) < 0.04, draw.choice(codes, N), draw.choice(values, N))

    return {
        "caseid": draw.permutation(N) * 7 + 200_001,
        "year": draw.choice(np.arange(1970, 2021, 2), N),
        "voted": answers([0, 1], [-9, -8]),
        "interest": answers([1, 2, 3, 4], [-1]),
        "thermometer": answers(np.arange(0, 101, 5), [-9, 998, 999]),
        "age": answers(np.arange(18, 90), [98, 99]),
        "happy": answers([1, 2, 3], [8, 9]),
        "polviews": answers(np.arange(1, 8), [8, 9]),
        "party_id": draw.integers(1, 4, N),
        "change": draw.integers(-3, 4, N),
        "price_index": draw.normal(100, 10, N),
        "weight": draw.gamma(4, 0.25, N),
    }


def experiment(draw):
    enrolled = draw.random(N) < 0.5
    return {
        **{f"x{number}": draw.normal(size=N) for number in range(14)},
        "weight": draw.normal(75, 12, N),
        "village": draw.integers(1, 41, N),
        "arm": np.where(enrolled, draw.choice(["cash", "control", "voucher"], N), None),
        "enrolled": enrolled.astype(int),
        "attended": np.where(enrolled, draw.choice(["yes", "no", "maybe"], N, p=[0.5, 0.4, 0.1]), None),
    }


OUTCOMES = {
    survey_monkey: "Do you eat steak?",
    adult: "income",
    nhanes: "BPQ020",
    election_study: "voted",
    experiment: "attended",
}


def table(make):
    return pd.DataFrame(make(np.random.default_rng(0)))
