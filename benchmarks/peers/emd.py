"""The EMD peer: a k-d tree of centroids, projection bounds, then POT's solver, on every core.

Prints `left<TAB>right<TAB>distance` for every pair, by 0-based row.
"""

import argparse
import itertools
import os
import sys
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from ot import emd2
from scipy.spatial import cKDTree, distance_matrix

SLACK = 1e-9
Pair = tuple[int, int, float]


class Collection:
    """Histograms of mass 1, and the Euclidean distances between their bins."""

    def __init__(self, path: Path, bins: Path) -> None:
        """Read a .csv and its bins."""
        masses = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]
        self.masses = masses / masses.sum(axis=1, keepdims=True)
        self.bins = np.loadtxt(bins, delimiter=",", ndmin=2)
        self.costs = distance_matrix(self.bins, self.bins)
        self.shortest = self.costs[~np.eye(len(self.bins), dtype=bool)].min()


class Join:
    """The script an expert would write: every cheap bound first, the solver last."""

    # Forked workers find the join here, which spares pickling it for each of their tasks.
    running: "Join"

    def __init__(self, collection: Collection, threshold: float) -> None:
        """Index the centroids, and project onto every axis and diagonal of the grid."""
        masses, bins = collection.masses, collection.bins
        self.collection = collection
        self.limit = threshold + SLACK
        self.centroids = cKDTree(masses @ bins)
        self.cdfs = []
        for axis in itertools.product((-1, 0, 1), repeat=bins.shape[1]):
            if axis > (0,) * len(axis):
                places = np.round(bins @ axis / np.linalg.norm(axis), 12)
                steps = np.unique(places)
                self.cdfs.append(masses @ (places[:, None] <= steps[:-1]) * np.diff(steps))

    def matches(self, left: int) -> list[Pair]:
        """Return the pairs of one row with the rows after it."""
        near = np.array(self.centroids.query_ball_point(self.centroids.data[left], self.limit))
        near = near[near > left]
        for cdf in self.cdfs:
            near = near[np.abs(cdf[near] - cdf[left]).sum(axis=1) <= self.limit]
        surpluses = self.collection.masses[left] - self.collection.masses[near]
        distances = zip(near, (self._distance(row, self.limit) for row in surpluses), strict=True)
        return [(left, right, distance) for right, distance in distances if distance <= self.limit]

    def nearest(self, left: int, count: int) -> list[Pair]:
        """Return the best pairs of one row, going through all others by rising bound."""
        bounds = np.linalg.norm(self.centroids.data - self.centroids.data[left], axis=1)
        for cdf in self.cdfs:
            bounds = np.maximum(bounds, np.abs(cdf - cdf[left]).sum(axis=1))
        masses, best = self.collection.masses, [(np.inf, left)] * count
        for right in np.argsort(bounds):
            if bounds[right] > best[-1][0]:
                break
            if right != left:
                distance = self._distance(masses[left] - masses[right], best[-1][0])
                best = sorted([*best, (distance, right)])[:count]
        return [(left, right, distance) for distance, right in best if distance < np.inf]

    def _distance(self, surplus: NDArray[np.float64], limit: float) -> float:
        give, take = surplus > 0, surplus < 0
        moved = surplus[give].sum()
        if moved * self.collection.shortest > limit:
            return np.inf
        if not (give.any() and take.any()):
            return 0.0
        demand = surplus[take] * (moved / surplus[take].sum())
        costs = self.collection.costs[np.ix_(give, take)]
        return float(emd2(surplus[give], demand, costs, check_marginals=False, center_dual=False))


def _matches(left: int) -> list[Pair]:
    return Join.running.matches(left)


def nearest(count: int, left: int) -> list[Pair]:
    """Search the running join, in a forked worker."""
    return Join.running.nearest(left, count)


def main() -> None:
    """Join the file named on the command line with itself."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("bins", type=Path)
    parser.add_argument("threshold", type=float)
    options = parser.parse_args()

    collection = Collection(options.csv, options.bins)
    Join.running = Join(collection, options.threshold)
    with get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        found = pool.map(_matches, range(len(collection.masses)), chunksize=200)
    pairs = itertools.chain.from_iterable(found)
    sys.stdout.writelines(f"{left}\t{right}\t{score:.12g}\n" for left, right, score in pairs)


if __name__ == "__main__":
    main()
