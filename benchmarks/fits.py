"""`binreg.fit` beside its peers. binreg starts from a DataFrame and a formula; a peer from whatever suits it best."""

from __future__ import annotations

import shutil
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from datasets import CLUSTERED, formula, regressors, simulate, with_constant
from harness import Row, Work, in_process, in_turns, timed, timed_command

import binreg
from binreg import bundled

MILLION = 1_000_000
PEERS = Path(__file__).parent / "peers"
FIXEST = {"vcov": {"CRV1": "g"}, "copy_data": False, "store_data": False, "lean": True}


def ours(rows: int, keys: dict[str, Any], columns: tuple[str, ...] = ("estimate", "std_error")) -> Work:
    data = simulate(rows)
    return lambda: binreg.fit(data, formula(), **keys).coefficients()[list(columns)].to_numpy()


def statsmodels_fit(family: str, checks: bool) -> Work:
    import statsmodels.api as sm

    data = simulate(MILLION)
    x, y, groups = with_constant(data), data.y.to_numpy(), data.g.to_numpy()

    def work() -> np.ndarray:
        model = getattr(sm, family.title())(y, x, **({} if checks else {"check_rank": False, "hasconst": True}))
        fit = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": groups})
        return np.column_stack([fit.params, fit.bse])

    return work


def glum_fit() -> Work:
    from glum import GeneralizedLinearRegressor

    data = simulate(MILLION)
    x, y = np.asfortranarray(data[regressors()]), data.y.to_numpy()

    def work() -> np.ndarray:
        fit = GeneralizedLinearRegressor(family="binomial", alpha=0, solver="irls-ls", copy_X=False).fit(x, y)
        return np.append(fit.intercept_, fit.coef_)

    return work


def pyfixest_fit(absorbed: bool) -> Work:
    import pyfixest

    data = simulate(MILLION)

    def work() -> np.ndarray:
        if absorbed:
            fit = pyfixest.feglm(formula() + " | g + h", data, "logit", ssc=pyfixest.ssc(k_adj=False), **FIXEST)
        else:
            fit = pyfixest.feols(formula(), data, **FIXEST)
        return np.column_stack([fit.coef(), fit.se()])

    return work


def large_fits() -> Iterator[Row]:
    work = "1,000,000 × 30, clustered"
    for family in ("logit", "probit"):
        peers = {
            "statsmodels on arrays": (statsmodels_fit, family, True),
            "the same without its rank check": (statsmodels_fit, family, False),
            **({"glum, fit alone": (glum_fit,)} if family == "logit" else {}),
        }
        keys = {"family": family, "se": CLUSTERED}
        entries = [(ours, MILLION, keys), *peers.values()]
        own, *others = in_turns(*(partial(timed, *entry, runs=3) for entry in entries), rounds=3)
        # Stata's convention has statsmodels' observed information, so that the errors can be compared.
        answer = timed(ours, MILLION, keys | {"convention": "stata"}, runs=1).answer
        for peer, theirs in zip(peers, others, strict=True):
            if peer.startswith("glum"):
                yield Row(f"{family}, {work}", peer, replace(own, answer=answer[:, 0]), theirs, 3, 1e-3)
            else:
                yield Row(f"{family}, {work}", peer, replace(own, answer=answer), theirs, 5)
    own = timed(ours, MILLION, {"family": "lpm", "se": CLUSTERED})
    yield Row(f"LPM, {work}", "pyfixest", own, timed(pyfixest_fit, False), 3)


def absorbed_fit() -> Iterator[Row]:
    own = timed(ours, MILLION, {"absorb": ["g", "h"], "se": CLUSTERED}, runs=3)
    work = "logit, 1,000,000 × 30, absorbing 1,000 and 5,000 levels"
    yield Row(work, "pyfixest", own, timed(pyfixest_fit, True, runs=1), 3)


def our_effects() -> Work:
    fit = binreg.fit(simulate(100_000), formula(), se="classical")
    return lambda: fit.effects()[["estimate", "std_error"]].to_numpy()


def statsmodels_effects() -> Work:
    import statsmodels.api as sm

    data = simulate(100_000)
    fit = sm.Logit(data.y.to_numpy(), with_constant(data)).fit(disp=0)

    def work() -> np.ndarray:
        effects = fit.get_margeff(dummy=True)
        return np.column_stack([effects.margeff, effects.margeff_se])

    return work


def effects() -> Iterator[Row]:
    work = "average marginal effects, 100,000 × 30"
    yield Row(work, "statsmodels", timed(our_effects, runs=15), timed(statsmodels_effects, runs=3), 20)


def mortgages() -> pd.DataFrame:
    data = pd.read_csv(bundled.SPECS / "data" / "hmda.csv")
    flags = {name: data[name] == "yes" for name in ("deny", "afam", "phist", "insurance", "selfemp")}
    bands = {"medium": data.lvrat.between(0.8, 0.95), "high": data.lvrat > 0.95}
    return data[["pirat", "hirat", "chist", "mhist"]].assign(**flags, **bands).astype(float)


def our_bootstrap() -> Work:
    data = mortgages()
    # The insurance dummy is all but separated, so its draws have no stable spread to compare.
    return lambda: binreg.fit(data, "deny ~ .", se="bootstrap").coefficients().std_error.to_numpy()[:7]


def statsmodels_bootstrap(tuned: bool) -> Work:
    import statsmodels.api as sm

    warnings.simplefilter("ignore")  # its import turns on those for the separated replicates

    data = mortgages()
    x, y = np.column_stack([np.ones(len(data)), data.drop(columns="deny")]), data.deny.to_numpy()

    def work() -> np.ndarray:
        start, random = sm.Logit(y, x).fit(disp=0).params, np.random.default_rng(0)
        samples = (random.integers(len(y), size=len(y)) for _ in range(2000))
        keys = {"check_rank": False, "hasconst": True} if tuned else {}
        fits = (sm.Logit(y[rows], x[rows], **keys).fit(start if tuned else None, disp=0) for rows in samples)
        return np.std([fit.params for fit in fits], axis=0)[:7]

    return work


def our_wild() -> Work:
    data, se = simulate(100_000, 10), {"type": "wild", "by": "g"}
    return lambda: binreg.fit(data, formula(10), family="lpm", se=se).coefficients().p_value.to_numpy()[1:] + 1


def pyfixest_wild() -> Work:
    import pyfixest

    data = simulate(100_000, 10)

    def work() -> np.ndarray:
        fit = pyfixest.feols(formula(10), data, vcov={"CRV1": "g"})
        return np.array([float(fit.wildboottest(9999, param=x, seed=1)["Pr(>|t|)"]) for x in regressors(10)]) + 1

    return work


def resampling() -> Iterator[Row]:
    work = "2,000 pairs replicates of the mortgage logit"
    own = timed(our_bootstrap)
    for peer, tuned in (("statsmodels on arrays", False), ("the same, warm and unchecked", True)):
        yield Row(work, peer, own, timed(statsmodels_bootstrap, tuned, runs=1), 15, 0.08)
    work = "9,999 wild replicates for each slope, 100,000 × 10, 1,000 clusters"
    yield Row(work, "pyfixest, without intervals", timed(our_wild), timed(pyfixest_wild, runs=1), 10, 0.02)


def write_csv(path: Path, rows: int) -> None:
    simulate(rows).to_csv(path, index=False)


def our_lasso() -> Work:
    data = simulate(100_000)

    def work() -> float:
        return min(binreg.fit(data, formula(), penalty="lasso").penalty_path().cv_mean)

    return work


def lasso() -> Iterator[Row]:
    if not shutil.which("Rscript"):
        print("The lasso's peer needs Rscript with glmnet.")
        return
    with TemporaryDirectory() as folder:
        in_process(write_csv, Path(folder, "data.csv"), 100_000)
        theirs = timed_command(["Rscript", PEERS / "lasso.R"], Path(folder), runs=1)
    seconds, deviance = map(float, theirs.answer.split()[-2:])
    work = "10-fold, 100-step lasso logit, 100,000 × 30"
    yield Row(work, "cv.glmnet", timed(our_lasso, runs=3), replace(theirs, seconds=seconds, answer=deviance), 2, 1e-3)


def our_conley() -> Work:
    random, data = np.random.default_rng(1), simulate(200_000, 10)
    data = data.assign(lat=random.uniform(25, 49, len(data)), lon=random.uniform(-125, -67, len(data)))
    se = {"type": "conley", "lat": "lat", "lon": "lon", "cutoff_km": 100}
    return lambda: binreg.fit(data, formula(10), se=se).notes


def conley() -> Iterator[str]:
    own = timed(our_conley, runs=1)
    verdict = "" if own.megabytes < 1024 else " MISSED"
    work = "Conley errors, 200,000 points, 100 km"
    yield f"| {work} | {own.seconds:.3g} s | | | | 1 GiB{verdict} | {own.megabytes:,.0f} | |"
