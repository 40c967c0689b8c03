"""Calls from Python, beside the command and beside what Python's users run instead."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from string_grouper import match_strings

import simjoin
from benchmarks import embeddings, tables
from benchmarks.answers import CaseError, count_lines
from benchmarks.harness import Cases, Harness, Rows
from benchmarks.measure import Command
from benchmarks.report import Row, Table, ratio, seconds

CALLS = Table("Python", "The command reads the same data from a file, and prints TSV.")
PEERS = Table("Python's peers", "Both are given data in memory, and return theirs.")
NAMES_THRESHOLD = 0.9
PEER_NAMES = 100_000
PEER_VECTORS = 50_000
NEIGHBORS = 10
Answer = TypeVar("Answer")


def names(rows: int, harness: Harness) -> Rows:
    """Find similar names in a frame."""
    rows = min(rows, harness.records or rows)
    path, _ = tables.build(harness.data, rows)
    frame = pd.read_csv(path, keep_default_na=False)
    call = partial(
        simjoin.cosine, frame, text="name", id="id", names=True, threshold=NAMES_THRESHOLD
    )
    words: Command = [path, "--text", "name", "--id", "id", "--names", "-t", NAMES_THRESHOLD]
    yield CALLS, {"Data": f"{rows:,} names"} | _beside_command(harness, call, words)


def meanings(harness: Harness) -> Rows:
    """Find similar rows in an array."""
    path = embeddings.build(harness.data, "meanings", harness.records)
    call = partial(simjoin.cosine, np.load(path), threshold=0.9)
    yield CALLS, {"Data": "meanings"} | _beside_command(harness, call, [path, "-t", 0.9])


def peers(harness: Harness) -> Rows:
    """Ask string_grouper for similar names, and scikit-learn for each vector's nearest."""
    path, _ = tables.build(harness.data, harness.records or PEER_NAMES)
    texts = pd.read_csv(path, keep_default_na=False)["name"]
    own, _ = _timed(
        harness, lambda: simjoin.cosine(texts, names=True, threshold=NAMES_THRESHOLD, quiet=True)
    )
    # It cuts names in its own way, so the pairs are not quite the same.
    peer, _ = _timed(harness, lambda: match_strings(texts, min_similarity=NAMES_THRESHOLD))
    yield PEERS, _beside_peer(f"{len(texts):,} names", own, "string_grouper", peer)

    vectors = np.load(embeddings.build(harness.data, "meanings", harness.records))[:PEER_VECTORS]
    own, found = _timed(harness, lambda: simjoin.cosine(vectors, neighbors=NEIGHBORS, quiet=True))
    # For vectors of length 1 the order is the same, and this is its fastest metric.
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    search = NearestNeighbors(n_neighbors=NEIGHBORS, n_jobs=-1)
    peer, (distances, _) = _timed(harness, lambda: search.fit(units).kneighbors())
    if not np.allclose(found["score"], 1 - distances.ravel() ** 2 / 2, rtol=0, atol=1e-5):
        message = "the scores are not scikit-learn's"
        raise CaseError(message)
    job = f"{NEIGHBORS} neighbours of {len(vectors):,} meanings"
    yield PEERS, _beside_peer(job, own, "sklearn.neighbors", peer)


def _beside_command(harness: Harness, call: Callable[..., pd.DataFrame], words: Command) -> Row:
    command = harness.measure([harness.simjoin, "cosine", *words])
    own, pairs = _timed(harness, lambda: call(quiet=True))
    if len(pairs) != count_lines(command.stdout):
        message = "the call and the command differ in their pairs"
        raise CaseError(message)
    return {
        "Pairs": f"{len(pairs):,}",
        "Call": seconds(own),
        "Command": seconds(command.seconds),
        "Call / command": ratio(own, command.seconds),
    }


def _beside_peer(job: str, own: float, name: str, peer: float) -> Row:
    times = {"Its time": seconds(peer), "Peer / simjoin": ratio(peer, own)}
    return {"Job": job, "simjoin": seconds(own), "Peer": name} | times


def _timed(harness: Harness, call: Callable[[], Answer]) -> tuple[float, Answer]:
    """Return the least time of some runs, and the answer."""
    times: list[float] = []
    with mock.patch.dict(os.environ, PATH=f"{harness.simjoin.parent}:{os.environ['PATH']}"):
        while True:
            start = time.perf_counter()
            answer = call()
            times.append(time.perf_counter() - start)
            if len(times) == harness.runs or sum(times) >= harness.enough_seconds:
                return min(times), answer


CASES: Cases = {
    "python/ten": partial(names, 10),
    "python/million": partial(names, 1_000_000),
    "python/meanings": meanings,
    "python/peers": peers,
}
