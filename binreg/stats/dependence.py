"""Ways in which rows depend on each other. Each turns scores into the meat of a sandwich."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.stats.blocks import Blocks, require_room, spans_of
from binreg.stats.gram import gram
from binreg.stats.groups import Groups, crossed, sum_by
from binreg.stats.parallel import map_ordered
from binreg.stats.scores import Scores

EARTH_RADIUS_KM = 6371.0088


class Dependence(Protocol):
    """Its vectors cover the model's sample; the scores may be of some of those rows."""

    def meat(self, scores: Scores) -> Floats: ...


@dataclass(frozen=True)
class Independent:
    """White's meat: the sum of the scores' outer products."""

    def meat(self, scores: Scores) -> Floats:
        return scores.outer()


@dataclass(frozen=True)
class Clustered:
    """Several ways by inclusion and exclusion, each with its own G/(G − 1)."""

    ways: tuple[Groups, ...]
    adjusted: bool = True

    def meat(self, scores: Scores) -> Floats:
        data = scores.columns
        ways, meat = [way.within(data) for way in self.ways], np.zeros((data.width, data.width))
        for size in range(1, len(ways) + 1):
            for chosen in combinations(ways, size):
                groups = crossed(*chosen)
                sign = 1 if size % 2 else -1
                adjustment = groups.count / max(groups.count - 1, 1) if self.adjusted else 1
                for _, sums in scores.sums_in_parts(groups):
                    meat += sign * adjustment * (sums @ sums.T)
        return meat


@dataclass(frozen=True)
class Stratified:
    """PSUs drawn with replacement within strata. PSUs with no row in the sample count, with a score of zero."""

    units: Groups
    strata: Ints  # each row's stratum
    units_in_stratum: Ints  # in the whole design

    def meat(self, scores: Scores) -> Floats:
        data = scores.columns
        units, sizes = self.units.within(data), self.units_in_stratum
        strata = units.label(data.of_sample(self.strata))
        # A stratum's only PSU is compared with the overall mean score, which is zero, and not with itself.
        factor = sizes / np.maximum(sizes - 1, 1)
        meat, totals = np.zeros((data.width, data.width)), np.zeros((data.width, len(sizes)))
        for part, sums in scores.sums_in_parts(units):
            stratum = strata[part.start : part.stop]
            meat += gram(sums, factor[stratum])
            totals += sum_by(stratum, len(sizes), sums)
        return meat - gram(totals, np.where(sizes > 1, factor / np.maximum(sizes, 1), 0))


@dataclass(frozen=True)
class Serial:
    """Newey-West. Rows of one period are summed first, which for a panel is Driscoll-Kraay."""

    periods: Ints
    lags: int

    def meat(self, scores: Scores) -> Floats:
        """Bartlett's weight is the share of one row's windows of `lags` + 1 periods that hold the other row too."""
        data = scores.columns
        periods = data.of_sample(self.periods)
        groups = Groups.of(periods)
        require_room(24 * data.width * groups.count, "Newey-West")
        times, running = groups.label(periods), np.zeros((groups.count + 1, data.width))
        np.cumsum(scores.sums(groups).T, axis=0, out=running[1:])
        starts = np.sort(np.append(times - self.lags, times + 1), kind="stable")  # where a period enters or leaves
        repeats = np.diff(starts)
        starts, repeats = starts[:-1][repeats > 0], repeats[repeats > 0]

        def of_windows(span: slice) -> Floats:
            first, last = (np.searchsorted(times, starts[span] + shift) for shift in (0, self.lags + 1))
            return gram((running.take(last, axis=0) - running.take(first, axis=0)).T, repeats[span] / (self.lags + 1))

        return sum(map_ordered(of_windows, spans_of(len(starts), data.width)), np.zeros((data.width, data.width)))


@dataclass(frozen=True)
class Spatial:
    """Conley. Points are taken in compact tiles, each against only the points that a k-d tree finds near it."""

    latitude: Floats
    longitude: Floats
    cutoff_km: float
    uniform: bool

    def mean_weight(self) -> float:
        """Over all pairs of some 500 of the points."""
        rows = np.linspace(0, len(self.latitude) - 1, min(len(self.latitude), 500)).astype(int)
        ones = np.ones(len(rows))
        equal_scores = Scores(Blocks(lambda span: ones[None, span], 1, ones, positions=rows), ones)
        return float(self.meat(equal_scores)[0, 0] / len(rows) ** 2)

    def meat(self, scores: Scores) -> Floats:
        from scipy.spatial import cKDTree
        from scipy.spatial.distance import cdist

        data = scores.columns
        latitude, longitude = data.of_sample(self.latitude), data.of_sample(self.longitude)
        places = crossed(Groups.of(latitude), Groups.of(longitude))
        require_room(16 * (data.width + 6) * places.count, "Conley's covariance")
        sums = np.ascontiguousarray(scores.sums(places).T)
        north, east = np.radians(places.label(latitude)), np.radians(places.label(longitude))
        points = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
        half_angle = self.cutoff_km / (2 * EARTH_RADIUS_KM)
        chord = 2 * np.sin(min(half_angle, np.pi / 2)) + 1e-15
        tree = cKDTree(points, leafsize=128)

        def of_tile(tile: Ints) -> Floats:
            centre = points[tile].mean(axis=0)
            radius = np.linalg.norm(points[tile] - centre, axis=1).max()
            near = np.array(tree.query_ball_point(centre, (radius + chord) * (1 + 1e-9), return_sorted=False))
            smoothed = np.zeros((len(tile), data.width))
            for others in np.array_split(near, len(near) // 1024 + 1):
                weights = cdist(points[tile] / 2, points[others] / 2)
                if self.uniform:
                    weights = (weights <= chord / 2).astype(float)
                else:
                    weights = np.maximum(1 - np.arcsin(np.minimum(weights, 1)) / half_angle, 0)
                smoothed += weights @ sums[others]
            return sums[tile].T @ smoothed

        tiles, pending = [], [tree.tree]
        while pending:
            node = pending.pop()
            if node.lesser is None:
                tiles.append(node.indices)
            else:
                pending += [node.lesser, node.greater]
        meat = sum(map_ordered(of_tile, tiles), np.zeros((data.width, data.width)))
        return (meat + meat.T) / 2
