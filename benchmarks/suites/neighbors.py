"""Each record's nearest, with no threshold."""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import embeddings, workloads
from benchmarks.answers import CaseError, count_lines, digest, read_pairs
from benchmarks.harness import Cases, Harness, Join, Rows
from benchmarks.report import Table, ratio, seconds, size

MANY_REDUCERS = 64
# The dense peer works in f32.
ROUNDING = 1e-5
NEIGHBORS = Table(
    "Neighbors",
    "Each record's scores are the peer's; of tied partners, a peer may pick any. "
    f"{MANY_REDUCERS} reducers give the same bytes, and their CPU time is over the default's.",
)


def neighbors(name: str, count: int, harness: Harness) -> Rows:
    """Run beside the peer, and with as many reducers as a cluster would have."""
    build = embeddings.build if name == "meanings" else workloads.build
    path = build(harness.data, name, harness.records)
    command = [harness.simjoin, *Join(name, path, 0).arguments(), "--neighbors", count]
    run = harness.measure(command)
    row = {
        "Workload": name,
        "K": str(count),
        "Lines": f"{count_lines(run.stdout):,}",
        "simjoin": seconds(run.seconds),
        "Memory": size(run.memory),
    }
    if harness.peers:
        peer = harness.measure([sys.executable, "-m", "benchmarks.peers.neighbors", path, count])
        _require_same_scores(run.stdout, peer.stdout)
        row |= {"Peer": seconds(peer.seconds), "Peer / simjoin": ratio(peer.seconds, run.seconds)}
    spread = harness.measure([*command, "--reducers", MANY_REDUCERS])
    if digest(spread.stdout) != digest(run.stdout):
        message = "the output changes with --reducers"
        raise CaseError(message)
    row[f"CPU, {MANY_REDUCERS}"] = ratio(spread.cpu_seconds, run.cpu_seconds)
    yield NEIGHBORS, row | {f"Memory, {MANY_REDUCERS}": size(spread.memory)}


def _require_same_scores(ours: Path, theirs: Path) -> None:
    scores: dict[int, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for side, path in enumerate((ours, theirs)):
        for (left, _), score in read_pairs(path).items():
            scores[left][side].append(score)
    for left, (own, other) in scores.items():
        if len(own) != len(other) or np.abs(np.subtract(own, other)).max() > ROUNDING:
            message = f"row {left} has the scores {own}, but the peer gives {other}"
            raise CaseError(message)


COUNTS = {"glosses": 10, "gcide": 10, "vendors": 10, "meanings": 10, "garments": 5}
CASES: Cases = {
    f"neighbors/{name}": partial(neighbors, name, count) for name, count in COUNTS.items()
}
