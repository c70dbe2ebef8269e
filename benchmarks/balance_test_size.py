"""How often the tests in tables of data reject at 5% when the groups do not differ.

python benchmarks/balance_test_size.py [SAMPLES]

Each sample has two groups, a skewed number and a variable with four levels, none of which depends on another.
"""

from __future__ import annotations

import sys
from functools import partial

import numpy as np
from scipy import special

from binreg.stats.contingency import independence_test
from binreg.stats.group_tests import GroupTest, rank_test, welch_test
from binreg.stats.groups import Groups
from binreg.stats.survey_tests import SurveyDesign, design_rank_test, rao_scott_test, wald_test

Tests = list[GroupTest | None]  # of means, medians and shares


def variables(normals: np.ndarray) -> tuple[Groups, np.ndarray, Groups]:
    """The groups, the number and the levels, from three rows of standard normal draws."""
    levels = np.searchsorted([0.45, 0.75, 0.92], special.ndtr(normals[2]))
    return Groups.of((normals[0] > 0.5).astype(int)), np.exp(normals[1] / 2), Groups.of(levels)


def independent(size: int, random: np.random.Generator) -> Tests:
    groups, x, levels = variables(random.normal(size=(3, size)))
    table = np.zeros((levels.count, groups.count))
    np.add.at(table, (levels.codes, groups.codes), 1)
    return [welch_test(x, groups, np.ones(size)), rank_test(x, groups, np.ones(size)), independence_test(table, 1)]


def sampled(psus: int, rows: int, strata: int, spread: float, random: np.random.Generator) -> Tests:
    """`rows` in each PSU, which explains a fifth of each variance; `spread` is the SD of the log weights."""
    psu = np.repeat(np.arange(psus), rows)
    normals = 0.2**0.5 * random.normal(size=(3, psus))[:, psu] + 0.8**0.5 * random.normal(size=(3, len(psu)))
    groups, x, levels = variables(normals)
    design = SurveyDesign(psu, psu % strata, random.lognormal(0, spread, len(psu)), np.full(strata, psus // strata))
    return [wald_test(design, x, groups), design_rank_test(design, x, groups), rao_scott_test(design, levels, groups)]


DESIGNS = {
    "40 independent rows": partial(independent, 40),
    "400 independent rows": partial(independent, 400),
    "400 rows with probability weights": partial(sampled, 400, 1, 1, 0.7),
    "10 clusters of 40 rows": partial(sampled, 10, 40, 1, 0),
    "50 clusters of 40 rows": partial(sampled, 50, 40, 1, 0),
    "weighted survey, 30 PSUs of 60 rows in 15 strata": partial(sampled, 30, 60, 15, 0.7),
}


def main(samples: int) -> None:
    print("| data | means | medians | shares |\n|---|---|---|---|")
    for name, design in DESIGNS.items():
        random = np.random.default_rng(1)
        rejected = [[test is not None and test.p < 0.05 for test in design(random)] for _ in range(samples)]
        print(f"| {name} | {' | '.join(f'{100 * rate:.1f}' for rate in np.mean(rejected, axis=0))} |", flush=True)
    print(f"Each figure is within ±{196 * (0.95 * 0.05 / samples) ** 0.5:.1f} points of the true size.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 4000)
