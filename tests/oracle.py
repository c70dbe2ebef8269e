"""Seeded data, and textbook calculations on whole matrices that share no code with binreg."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

FAMILIES = ["lpm", "logit", "probit", "cloglog", "poisson"]
MEANS = {
    "lpm": lambda index: index,
    "logit": stats.logistic.cdf,
    "probit": stats.norm.cdf,
    "cloglog": lambda index: 1 - np.exp(-np.exp(index)),
    "poisson": np.exp,
}
NUMBERS = ["estimate", "std_error", "p_value", "conf_low", "conf_high"]


def people(n=400, seed=0):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": random.normal(size=n),
            "z": random.gamma(3, size=n),
            "d": random.integers(2, size=n).astype(float),
            "g": random.choice(["a", "B", "c"], n, p=[0.3, 0.45, 0.25]),
            "town": random.integers(25, size=n),
            "wave": random.integers(8, size=n),
            "count": random.integers(1, 5, size=n),
            "weight": random.uniform(0.3, 3, n),
            "t": random.permutation(n),
            "lat": random.uniform(40, 44, n),
            "lon": random.uniform(-3, 3, n),
        }
    )
    index = (
        -0.9 + 0.7 * data.x + 0.1 * data.z + 0.5 * data.d - 0.4 * (data.g == "c") + random.normal(0, 0.3, 25)[data.town]
    )
    data["y"] = (random.random(n) < stats.logistic.cdf(index)).astype(float)
    return data


def matrix(data, *columns):
    return np.column_stack([np.ones(len(data)), *(data[c] if isinstance(c, str) else c for c in columns)]).astype(float)


class Textbook:
    """A fit by statsmodels, with scores and the expected information worked out here."""

    def __init__(self, x, y, family, weights=None):
        links = sm.families.links
        distribution = {
            "lpm": sm.families.Gaussian(),
            "logit": sm.families.Binomial(),
            "probit": sm.families.Binomial(links.Probit()),
            "cloglog": sm.families.Binomial(links.CLogLog()),
            "poisson": sm.families.Poisson(),
        }[family]
        y, weights = np.asarray(y, float), np.ones(len(y)) if weights is None else np.asarray(weights, float)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fit = sm.GLM(y, x, distribution, var_weights=weights).fit(tol=1e-12, tol_criterion="params", maxiter=300)
        self.coefficients, self.mean, self.loglik = fit.params, fit.mu, fit.llf
        slope, variance = distribution.link.inverse_deriv(x @ fit.params), distribution.variance(fit.mu)
        self.scores = x * (weights * (y - fit.mu) * slope / variance)[:, None]
        self.working = weights * slope**2 / variance
        self.bread = np.linalg.inv(x.T @ (x * self.working[:, None]))
        self.leverage = np.einsum("ij,jk,ik->i", x, self.bread, x) * self.working
        self.n, self.k = x.shape

    def sandwich(self, kernel):
        return self.bread @ self.scores.T @ kernel @ self.scores @ self.bread

    def errors(self, kernel, factor=1.0):
        return np.sqrt(factor * np.diag(self.sandwich(kernel)))

    @property
    def robust(self):
        return self.bread @ (self.scores.T @ self.scores) @ self.bread * self.n / (self.n - self.k)


def same(labels):
    labels = np.asarray(labels)
    return (labels[:, None] == labels).astype(float)


def delta(quantity, coefficients, covariance):
    """A quantity and its standard error, by finite differences along the covariance's own axes."""
    values, vectors = np.linalg.eigh(covariance)
    steps = (vectors * np.sqrt(np.maximum(values, 0))).T * 1e-3
    slopes = [(quantity(coefficients + step) - quantity(coefficients - step)) / 2e-3 for step in steps]
    return quantity(coefficients), np.linalg.norm(slopes)


def assert_same_tables(left, right, rtol=1e-6, columns=NUMBERS):
    assert list(left.term) == list(right.term)
    np.testing.assert_allclose(left[columns], right[columns], rtol=rtol, atol=1e-10)


def by_term(table, column="estimate"):
    return table.set_index("term")[column]
