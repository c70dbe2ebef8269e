"""Places for the nodes of a causal diagram, and lines between them that pass through no other node."""

from __future__ import annotations

from functools import lru_cache
from graphlib import TopologicalSorter
from math import exp
from random import Random

import numpy as np

from binreg.arrays import Bools, Floats, Ints
from binreg.causal_graph import CausalGraph
from binreg.render.figures.boxes import resampled

_NODE = np.array([0.36, 0.3])  # half the width and height of a node, in columns and rows
_BENDS = (0.0, 0.12, 0.2, 0.3, 0.42, 0.55)  # how far a curve's control point stands off, as a share of its length


@lru_cache(maxsize=16)
def grid_places(graph: CausalGraph, level: tuple[str, ...] = ()) -> Floats:
    """Each node's column and row, every cause left of its effects, by simulated annealing from a fixed seed.

    The nodes in `level` share a row if that costs little.
    """
    number = {node: index for index, node in enumerate(graph.nodes)}
    pairs = np.array([(number[arrow.start], number[arrow.end]) for arrow in graph.arrows])
    causal = pairs[[not arrow.is_two_headed for arrow in graph.arrows]]
    parents = {node: causal[causal[:, 1] == node, 0].tolist() for node in number.values()}
    first = np.zeros((len(number), 2))
    for node in TopologicalSorter(parents).static_order():
        first[node, 0] = max(first[parents[node], 0], default=-1) + 1
    for column in set(first[:, 0]):
        first[first[:, 0] == column, 1] = np.arange(sum(first[:, 0] == column))
    shape = np.maximum(np.add(first.max(axis=0), [1, 2]), [3, len(number) ** 0.5 + 1]).astype(int)
    aligned, random = [number[node] for node in level], Random(0)

    def cost(places: Floats) -> float:
        tilt = np.ptp(places[aligned, 1]) if aligned else 0.0
        return float(_untidiness(places, pairs) + 1.5 * tilt)

    best = cost(first), first
    steps = min(25 * len(number) ** 2, 4_000)
    for _ in range(4 if len(number) < 16 else 1):
        current, places = cost(first), first
        for step in range(steps):
            node, moved = int(random.random() * len(number)), places.copy()
            column = int(random.random() * shape[0]) if random.random() < 0.3 else places[node, 0]
            target = column, int(random.random() * shape[1])
            moved[(places == target).all(axis=1)] = places[node]
            moved[node] = target
            if (moved[causal[:, 0], 0] < moved[causal[:, 1], 0]).all():
                rise = (proposed := cost(moved)) - current
                if rise <= 0 or random.random() < exp(-rise / (5 * (1 - step / steps) ** 2 + 0.02)):
                    current, places = proposed, moved
                    best = min(best, (current, places), key=lambda found: found[0])
    return best[1]


def _untidiness(places: Floats, pairs: Ints) -> float:
    """Of straight arrows: those through a node count most, then crossings, neighbours at a narrow angle, and length."""
    starts, ends = places[pairs[:, 0]], places[pairs[:, 1]]
    through = _meets(starts, ends, places, _NODE).sum() - 2 * len(pairs)
    along = (ends - starts)[:, None]
    straddles = _cross(along, starts - starts[:, None]) * _cross(along, ends - starts[:, None]) < 0
    angles = np.arctan2(along[..., 1], 2 * along[..., 0])  # a column is about twice as wide as a row is high
    hugging = (np.abs(angles - angles.T) < 0.12) & (pairs == pairs[:, None]).any(axis=-1)
    crossings, close_pairs = (straddles & straddles.T).sum() / 2, (hugging.sum() - len(pairs)) / 2
    return 8 * through + 3 * crossings + 2 * close_pairs + 0.12 * (along**2 * [0.5, 1]).sum()


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _meets(starts: Floats, ends: Floats, centres: Floats, halves: Floats) -> Bools:
    """Whether each segment meets each box: no axis, nor the segment's normal, separates them."""
    reach, offset = ((ends - starts) / 2)[:, None], centres - ((starts + ends) / 2)[:, None]
    overlap = (np.abs(offset) < np.abs(reach) + halves).all(axis=-1)
    return overlap & (np.abs(_cross(reach, offset)) < (np.abs(reach)[..., ::-1] * halves).sum(axis=-1))


def route(start: int, end: int, centres: Floats, halves: Floats, width: float, is_bowed: bool) -> Floats:
    """From the edge of one box to that of another: straight, or the flattest clear arc, or else round corners."""
    towards = 0.1 * (centres[end] - centres[start]) * [0, 1]  # so that arrows from all sides do not meet in one point
    a = centres[start] + np.clip(towards, -0.6 * halves[start], 0.6 * halves[start])
    b = centres[end] - np.clip(towards, -0.6 * halves[end], 0.6 * halves[end])
    others = np.delete(np.arange(len(centres)), [start, end])
    normal = (b - a)[::-1] * [1, -1] * max(1, 100 / np.hypot(*b - a))
    if normal @ ((a + b) / 2 - centres.mean(axis=0) - [0, 1]) < 0:  # outwards first
        normal = -normal
    t = np.linspace(0, 1, 25)[:, None]
    for bend in (sign * size for size in _BENDS[3 * is_bowed :] for sign in (1, -1)):
        path = (1 - t) * a + t * b + 2 * t * (1 - t) * bend * normal
        is_inside = path[:, 0].min() >= 0 and path[:, 0].max() <= width
        if is_inside and not _meets(path[:-1], path[1:], centres[others], halves[others] + 4).any():
            break
    else:
        path = _round_corners(a, b, centres[others], halves[others], width)
    points = resampled(path)
    for own in (start, end):
        points = points[(np.abs(points - centres[own]) > halves[own] + 1.5).any(axis=1)]
    return points if len(points) > 1 else path


def _round_corners(a: Floats, b: Floats, centres: Floats, halves: Floats, width: float) -> Floats:
    """The shortest way past these boxes, by Dijkstra's method on the corners that can see each other."""
    from scipy.sparse.csgraph import dijkstra

    corners = np.vstack([centres + (halves + 5) * signs for signs in ([1, 1], [1, -1], [-1, 1], [-1, -1])])
    points = np.vstack([a, b, np.clip(corners, [0, -np.inf], [width, np.inf])])
    starts, ends = np.repeat(points, len(points), axis=0), np.tile(points, (len(points), 1))
    is_blocked = _meets(starts, ends, centres, halves + 2).any(axis=1)
    lengths = np.linalg.norm(ends - starts, axis=1) + 10 + 1e6 * is_blocked  # so that there is always some way
    _, previous = dijkstra(lengths.reshape(len(points), -1), indices=1, return_predecessors=True)
    way = [0]
    while way[-1] != 1:
        way.append(previous[way[-1]])
    return points[way]
