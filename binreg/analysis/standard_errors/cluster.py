"""Cluster-robust standard errors (CR1), in one way or several. The resampling kinds take their clusters from here."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from binreg.analysis.standard_errors.base import Refitting, StandardErrorMethod
from binreg.errors import UserError
from binreg.messages import Labelled, Listed, Message, labelled_terms, message
from binreg.results import Note
from binreg.stats.covariance import Covariance
from binreg.stats.dependence import Clustered, Dependence, Independent
from binreg.stats.groups import Groups
from binreg.stats.solution import Solution

FEW_CLUSTERS = 20


class Cluster(StandardErrorMethod):
    suits_few_clusters = False

    @property
    def names(self) -> tuple[str, ...]:
        """The columns of clusters. Rows that share one likelihood are never parted."""
        return self.model.se.by or (self.model.absorb if self.model.estimator_traits.conditions_on_groups else ())

    @cached_property
    def clusters(self) -> tuple[Groups, ...]:
        clusters = tuple(Groups.of(self.sample.values(name).array) for name in self.names)
        self._require_several(clusters)
        if self.model.estimator_traits.conditions_on_groups:
            name = self.model.absorb[0]
            if not all(map(Groups.of(self.sample.values(name).array).is_nested_in, clusters)):
                cause = f"The clusters cut across the groups of `{name}`, whose rows share one likelihood."
                raise UserError(cause, f"Cluster by `{name}`, or by a column that is constant within it.")
        return clusters

    def _require_several(self, clusters: tuple[Groups, ...]) -> None:
        for name, groups in zip(self.names, clusters, strict=True):
            if groups.count < 2:
                raise UserError(
                    f"`{name}` has one value in the model's sample, and a single cluster says nothing of uncertainty.",
                    "Cluster by another column, or use `se: HC1`.",
                )

    @cached_property
    def dependence(self) -> Dependence:
        return Clustered(self.clusters) if self.clusters else Independent()

    @property
    def moment_dependence(self) -> Dependence:
        return replace(self.dependence, adjusted=False) if isinstance(self.dependence, Clustered) else self.dependence

    def factor(self, solution: Solution) -> float:
        n = solution.data.n
        if not self.clusters:
            return n / solution.residual_df
        if not self.model.is_linear:
            return 1.0
        # As in fixest, effects nested in the clusters use up no degrees of freedom.
        ways, clusters = solution.absorbed.effects.ways if solution.absorbed else (), self.kept_clusters(solution)
        levels = sum(way.count - 1 for way in ways if not any(map(way.is_nested_in, clusters)))
        return (n - 1) / (n - (solution.basis.rank + bool(ways) + levels))

    def covariance(self, solution: Solution, refitting: Refitting) -> Covariance:
        self._require_several(self.kept_clusters(solution))
        return super().covariance(solution, refitting)

    def resampled_clusters(self, solution: Solution) -> Groups | None:
        """None where single rows are resampled."""
        return next(iter(self.kept_clusters(solution)), None)

    def measures(self, solution: Solution, covariance: Covariance) -> dict[str, float]:
        clusters = self.kept_clusters(solution)
        return {"clusters": min(way.count for way in clusters)} if clusters else {}

    def statement(self, clusters: Listed) -> Message:
        """The sentence that names this kind of error."""
        return message("errors.clustered", clusters=clusters)

    def description(self, solution: Solution) -> list[Note]:
        ways = zip(self.names, self.kept_clusters(solution), strict=True)
        counted = (message("errors.clusters", variable=Labelled(name), count=way.count) for name, way in ways)
        full, brief = self.statement(Listed(tuple(counted))), self.statement(labelled_terms(self.names))
        return [Note(kind="errors", message=full, brief=brief)]

    def cautions(self, solution: Solution) -> list[Note]:
        if self.suits_few_clusters or all(way.count >= FEW_CLUSTERS for way in self.kept_clusters(solution)):
            return []
        return [Note(kind="caution", message=message("errors.few_clusters", count=FEW_CLUSTERS))]
