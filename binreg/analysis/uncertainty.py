"""A model's `se` applied to its solution: the covariance, its degrees of freedom, and the notes that name it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from binreg.analysis.setup import Setup
from binreg.analysis.structure import cluster_columns, require_clusters
from binreg.errors import UserError, blame, counted
from binreg.results import Note
from binreg.stats.blocks import Blocks
from binreg.stats.covariance import Covariance, classical, sandwich
from binreg.stats.families import least_squares
from binreg.stats.glm import is_separated
from binreg.stats.groups import Groups
from binreg.stats.resampling import Refitter, bootstrap, jackknife
from binreg.stats.solution import Estimator, Solution
from binreg.stats.wild import WEBB_BELOW, Wild

DEFAULT_REPS = {"bootstrap": 2000, "wild": 9999}
FEW_CLUSTERS = 20
_FEW = f"With under {FEW_CLUSTERS} clusters these errors may be too small."
_REPAIRED = "The covariance was not positive semi-definite, so its negative eigenvalues were set to zero."
_ONE_ROW = "A row with a leverage of one leaves no residual, so the model’s overall error variance stands in for it."
_ONE_CLUSTER = "Where a term rests on one cluster alone, its error assumes that the cluster’s rows are independent."
_SEPARATED = "were separated: they count in the intervals and p-values, but not in the standard errors."


@dataclass(frozen=True)
class Uncertainty:
    setup: Setup
    solution: Solution

    @cached_property
    def clusters(self) -> tuple[Groups, ...]:
        return tuple(way.within(self.solution.data) for way in self.setup.structure.clusters)

    @property
    def reps(self) -> int:
        return self.setup.model.se.reps or DEFAULT_REPS.get(self.setup.model.se.type, 0)

    @property
    def _follows_stata(self) -> bool:
        return self.setup.model.convention == "stata" and not self.setup.model.is_linear

    def factor(self) -> float:
        """The small-sample factor on the meat, beside any G/(G − 1) that the meat has itself."""
        model, solution, n = self.setup.model, self.solution, self.solution.data.n
        if self.setup.structure.clusters:
            return (n - 1) / (n - self._parameters_across_clusters()) if model.is_linear else 1.0
        if model.se.type == "HC1" and self._follows_stata:
            return n / (n - 1)
        return n / solution.residual_df if model.se.type in ("HC1", "hac", "jackknife", "bootstrap") else 1.0

    @property
    def _absorbed_ways(self) -> tuple[Groups, ...]:
        return self.solution.absorbed.effects.ways if self.solution.absorbed else ()

    @property
    def nested_ways(self) -> list[bool]:
        """For each absorbed effect, whether its groups lie within the clusters."""
        return [any(map(way.is_nested_in, self.clusters)) for way in self._absorbed_ways]

    def _parameters_across_clusters(self) -> int:
        """As in fixest: effects nested in the clusters use up no degrees of freedom."""
        levels = [
            way.count - 1 for way, nested in zip(self._absorbed_ways, self.nested_ways, strict=True) if not nested
        ]
        return self.solution.basis.rank + bool(self._absorbed_ways) + sum(levels)

    def refitter(self, estimator: Estimator, data: Blocks) -> Refitter:
        """`estimator` and `data` are what gave the solution."""
        if self.setup.model.estimator == "firth" and is_separated(data):
            cause = "Some rows are predicted perfectly in every resample, so resampling would find them almost certain."
            raise UserError(cause, "Use Firth's own profile intervals, or `inference: simulation`.")
        return Refitter(self.solution, estimator, data)

    def covariance(self, estimator: Estimator, data: Blocks) -> Covariance:
        model, solution, clusters = self.setup.model, self.solution, self.clusters
        with blame("se"):
            require_clusters(cluster_columns(model), clusters)
            way = next(iter(clusters), None)
            if model.se.type == "classical":
                covariance = classical(solution)
            elif model.se.type == "bootstrap":
                covariance = bootstrap(self.refitter(estimator, data), way, self.reps, self.setup.seed)
            elif model.se.type == "jackknife":
                covariance = jackknife(self.refitter(estimator, data), way)
            else:
                power = {"HC2": 1, "HC3": 2}.get(model.se.type, 0)
                covariance = sandwich(solution, self.setup.structure.dependence, self.factor(), power)
        design_df = self.setup.structure.design_df
        grouped_df = design_df or min((way.count - 1 for way in clusters), default=None)
        df = solution.residual_df if model.is_linear else np.inf
        if grouped_df and (design_df or not self._follows_stata):
            df = grouped_df
        return replace(covariance, df=df, denominator_df=grouped_df or solution.residual_df)

    def wild(self) -> Wild:
        family = least_squares(self.setup.family) if self.setup.model.estimator == "nls" else self.setup.family
        return Wild(self.solution, self.clusters[0], self.reps, self.setup.seed, family)

    def measures(self, covariance: Covariance) -> dict[str, float]:
        measures = dict(self.setup.structure.measures)
        if clusters := self.clusters:
            measures["clusters"] = min(way.count for way in clusters)
        if self.reps:
            measures["replicates"] = self.reps
        if covariance.draws is not None:
            measures["failed_replicates"] = self.reps - len(covariance.draws) + covariance.separated_draws
        return measures

    def notes(self, covariance: Covariance) -> list[Note]:
        model, fewest = self.setup.model, min((way.count for way in self.clusters), default=np.inf)
        notes = list(self.setup.structure.notes or [self._description()])
        sentences = {
            "Stata’s convention: observed information, and z statistics.": self._follows_stata,
            "Profile-likelihood intervals, with likelihood-ratio p-values.": model.interval == "profile",
            "Percentile intervals, with p-values from the same replicates.": model.se.type == "bootstrap",
            self._wild_sentence(fewest): model.se.type == "wild",
        }
        notes += [Note(kind="inference", text=text) for text, applies in sentences.items() if applies]
        failed = 0 if covariance.draws is None else self.reps - len(covariance.draws)
        cautions = {
            f"{failed:,} of the {self.reps:,} replicates could not estimate every term and were left out.": failed,
            _REPAIRED: covariance.repaired,
            f"{covariance.separated_draws:,} of the {self.reps:,} replicates {_SEPARATED}": covariance.separated_draws,
            _ONE_CLUSTER if self.clusters else _ONE_ROW: covariance.imputed_root is not None,
            _FEW: model.se.type in ("cluster", "bootstrap") and fewest < FEW_CLUSTERS,
        }
        return notes + [Note(kind="caution", text=text) for text, applies in cautions.items() if applies]

    def _wild_sentence(self, clusters: float) -> str:
        method = "wild cluster bootstrap-t" if self.setup.model.is_linear else "wild cluster score bootstrap"
        weights = "Webb" if clusters < WEBB_BELOW else "Rademacher"
        return f"Intervals and p-values from the {method}, null imposed ({self.reps:,} replicates, {weights} weights)."

    def _description(self) -> Note:
        kind, names = self.setup.model.se.type, cluster_columns(self.setup.model)
        by = " and ".join(f"{{{i}}} ({counted(way.count, 'cluster')})" for i, way in enumerate(self.clusters))
        if kind == "jackknife":
            text = f"Jackknife standard errors, leaving out each {'cluster of ' + by if by else 'observation'} in turn."
        elif kind == "bootstrap":
            text = f"Bootstrap standard errors from {self.reps:,} resamples of {by or 'the observations'}."
        elif by:
            text = f"Standard errors clustered by {by}."
        else:
            text = "Classical standard errors." if kind == "classical" else f"Robust ({kind}) standard errors."
        return Note(kind="errors", text=text, names=names)
