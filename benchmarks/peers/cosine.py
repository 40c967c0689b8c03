"""The cosine peer: a thresholded sparse matrix product by sp_matmul_rs, on every core.

Prints `left<TAB>right<TAB>score` for every pair, by 0-based row.
"""

import os
import sys
import time

import numpy as np
from scipy.sparse import triu
from sklearn.datasets import load_svmlight_file
from sp_matmul_rs import sp_matmul_topn

from benchmarks.peers.options import parse

SLACK = 1e-9
# The library keeps only each row's best matches, and has to be told how many.
MOST_MATCHES = 2000


def main() -> None:
    """Join the file named on the command line with itself."""
    options = parse(__doc__)

    rows, _ = load_svmlight_file(options.path)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    probes, columns = rows[: options.rows] if options.rows else rows, rows.T.tocsr()
    cores = len(os.sched_getaffinity(0))
    start = time.perf_counter()
    scores = sp_matmul_topn(
        probes, columns, MOST_MATCHES, options.threshold - SLACK, n_threads=cores
    )
    seconds = time.perf_counter() - start
    if np.diff(scores.indptr).max() >= MOST_MATCHES:
        sys.exit(f"a row has {MOST_MATCHES} matches or more, so this answer may be incomplete")

    upper = triu(scores, 1).tocoo()
    pairs = zip(upper.row, upper.col, upper.data, strict=True)
    sys.stdout.writelines(f"{left}\t{right}\t{score:.12g}\n" for left, right, score in pairs)
    if options.rows:
        sys.stderr.write(f"{seconds * (rows.shape[0] / probes.shape[0] - 1)}\n")


if __name__ == "__main__":
    main()
