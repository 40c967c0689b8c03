"""The peers for each record's nearest, on every core. The file's extension says which runs.

Prints `left<TAB>right<TAB>score`, by 0-based row and then best first.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from multiprocessing import get_context
from pathlib import Path

# Where these are set, they hold BLAS to an older, slower kernel. It reads them as it loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np

Pair = tuple[int, int, float]
CORES = len(os.sched_getaffinity(0))
BAND = 512
FLOOR_ROWS = 4096


def dense(path: Path, count: int) -> Iterator[Pair]:
    """Take NumPy's f32 products, and then each row's best."""
    rows = np.load(path).astype(np.float32, copy=False)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    for top in range(0, len(rows), BAND):
        for left, scores in enumerate(rows[top : top + BAND] @ rows.T, top):
            scores[left] = -1
            # The K-th best of a part is a floor for the whole, and leaves few to sort.
            near = np.flatnonzero(scores >= np.partition(scores[:FLOOR_ROWS], -count)[-count])
            for right in near[np.argsort(-scores[near])[:count]]:
                yield left, right, scores[right]


def sparse(path: Path, count: int) -> Iterator[Pair]:
    """Run sp_matmul_rs with no threshold."""
    # Each peer's time includes only its own imports.
    from sklearn.datasets import load_svmlight_file  # noqa: PLC0415
    from sp_matmul_rs import sp_matmul_topn  # noqa: PLC0415

    rows, _ = load_svmlight_file(str(path))
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    best = sp_matmul_topn(rows, rows.T.tocsr(), count + 1, 0.0, sort=True, n_threads=CORES)
    rights, scores, ends = best.indices.tolist(), best.data.tolist(), best.indptr.tolist()
    for left in range(rows.shape[0]):
        others = [at for at in range(ends[left], ends[left + 1]) if rights[at] != left]
        yield from ((left, rights[at], scores[at]) for at in others[:count])


def histograms(path: Path, count: int) -> Iterator[Pair]:
    """Go through each record's partners by rising bound, with POT's solver."""
    from benchmarks.peers.emd import Collection, Join, nearest  # noqa: PLC0415

    Join.running = Join(Collection(path, path.with_suffix(".bins.csv")), 0)
    with get_context("fork").Pool(CORES) as pool:
        found = pool.map(partial(nearest, count), range(len(Join.running.collection.masses)))
    return (pair for pairs in found for pair in pairs)


def main() -> None:
    """Search the file named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("count", type=int)
    options = parser.parse_args()
    peer = {".npy": dense, ".svm": sparse, ".csv": histograms}[options.path.suffix]
    pairs = peer(options.path, options.count)
    sys.stdout.writelines(f"{left}\t{right}\t{score:.12g}\n" for left, right, score in pairs)


if __name__ == "__main__":
    main()
