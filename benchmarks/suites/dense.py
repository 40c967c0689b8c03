"""Embeddings, beside NumPy's matrix product."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import embeddings
from benchmarks.answers import read_pairs, require_same_but_for_rounding
from benchmarks.brute_force import MARGIN, Matcher, check_sample
from benchmarks.harness import Cases, Harness, Join, Result, Rows
from benchmarks.report import Row, Table, ratio, seconds
from benchmarks.suites import budget
from benchmarks.workloads import whole_or_absent

PEER_ROUNDING = 1e-5
PEER_ROWS = 4096
BUDGET_MIB = 512
DENSE = Table(
    "Embeddings",
    "From `.npy` to pairs. The peer is NumPy's f32 product on every core. "
    "The scan's rate is its integer multiply-adds over all the CPU time of the join's reducers.",
)
MILLION = Table(
    "A million embeddings",
    f"The peer matches the first {PEER_ROWS:,} rows, and its time is scaled to all. {budget.NOTE}",
)


def dense(name: str, threshold: float, harness: Harness) -> Rows:
    """Run from `.npy` beside the peer, and from Parquet."""
    join = _join(harness, name, threshold)
    result = harness.run_simjoin(join)
    table = harness.run_simjoin(replace(join, path=_parquet(join.path)), ["--vector", "embedding"])
    result.require_same_bytes(table, "Parquet")
    rate = result.counter("multiply-adds") / sum(result.join_job["reducer_cpu_seconds"]) / 1e9
    row = join.cells() | result.cells() | _beside_peer(harness, join, result, None)
    row["From Parquet"] = seconds(table.run.seconds)
    row["Parquet / .npy"] = ratio(table.run.seconds, result.run.seconds)
    yield DENSE, row | {"Scan, G/s": f"{rate:.0f}"}


def million(threshold: float, harness: Harness) -> Rows:
    """Run a million rows within a budget, and check a sample of them."""
    join = _join(harness, "million", threshold)
    result = budget.run_within(harness, join, BUDGET_MIB)
    checked = check_sample(result.run.stdout, result.records, _matcher(join))
    row = join.cells() | budget.cells(result, BUDGET_MIB) | {"Checked pairs": f"{checked:,}"}
    yield MILLION, row | _beside_peer(harness, join, result, PEER_ROWS)
    budget.require_within(result.run, BUDGET_MIB)


def _join(harness: Harness, name: str, threshold: float) -> Join:
    return Join(name, embeddings.build(harness.data, name, harness.records), threshold)


def _beside_peer(harness: Harness, join: Join, result: Result, rows: int | None) -> Row:
    """Time the peer, on its first `rows` rows if given, and require the same pairs of those."""
    if not harness.peers:
        return {}
    command = [sys.executable, "-m", "benchmarks.peers.dense", join.path, join.threshold]
    # scripts/bench holds BLAS to one thread, for the sake of another peer.
    launcher = ["env", "-u", "OPENBLAS_NUM_THREADS"]
    run = harness.measure([*launcher, *map(str, command), *(["--rows", str(rows)] if rows else [])])
    ours = read_pairs(result.run.stdout)
    if rows:
        ours = {pair: score for pair, score in ours.items() if pair[0] < rows}
        run = replace(run, seconds=run.seconds + float(run.stderr.split()[-1]))
    theirs = read_pairs(run.stdout)
    require_same_but_for_rounding(ours, theirs, "the peer's", join.threshold, PEER_ROUNDING)
    return result.cells_beside("Peer", run)


def _parquet(array: Path) -> Path:
    """Return the rows as a column of lists, written with pyarrow's defaults as pandas does."""
    path = array.with_suffix(".parquet")
    if not path.exists():
        rows = np.load(array)
        offsets = np.arange(len(rows) + 1) * rows.shape[1]
        column = pa.ListArray.from_arrays(offsets, rows.ravel())
        with whole_or_absent(path) as unfinished:
            pq.write_table(pa.table({"embedding": column}), unfinished)
    return path


def _matcher(join: Join) -> Matcher:
    """Score a row against every row in f32, and again in f64 where that comes close."""
    rows = np.load(join.path)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))

    def matches(row: int) -> Iterator[tuple[int, float]]:
        rough = rows @ rows[row] / lengths / lengths[row]
        near = np.flatnonzero(rough >= join.threshold - 1e-3)
        own, others = rows[row].astype(float), rows[near].astype(float)
        scores = others @ own / np.linalg.norm(others, axis=1) / np.linalg.norm(own)
        kept = scores >= join.threshold - MARGIN
        return zip(near[kept].tolist(), scores[kept].tolist(), strict=True)

    return matches


JOINS = [("meanings", 0.9), ("meanings", 0.8), ("pixels", 0.97), ("noise", 0.5)]
CASES: Cases = {
    **{f"dense/{name}/{threshold}": partial(dense, name, threshold) for name, threshold in JOINS},
    "dense/million/0.9": partial(million, 0.9),
}
