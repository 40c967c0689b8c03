"""The dense peer: NumPy's f32 matrix product over tiles of the upper triangle, on every core.

Prints `left<TAB>right<TAB>score` for every pair, by 0-based row. Scores are good to about 1e-6,
so a pair that close to the threshold may fall on either side.
"""

import os
import sys
import time

# Where these are set, they hold BLAS to an older, slower kernel. It reads them as it loads.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np

from benchmarks.peers.options import parse

TILE = 2048


def products(rows: int, tops: range) -> int:
    """Count the dot products in the tiles that start at `tops`."""
    return sum(min(TILE, rows - top) * (rows - top) for top in tops)


def main() -> None:
    """Join the file named on the command line with itself."""
    options = parse(__doc__)

    rows = np.load(options.path).astype(np.float32, copy=False)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    probes = min(options.rows or len(rows), len(rows))
    tops = range(0, probes, TILE)
    start = time.perf_counter()
    for top in tops:
        for side in range(top, len(rows), TILE):
            # Whole tiles are multiplied even past ROWS, as thin ones would overstate the rest.
            scores = rows[top : top + TILE] @ rows[side : side + TILE].T
            sys.stdout.writelines(
                f"{top + left}\t{side + right}\t{scores[left, right]:.12g}\n"
                for left in np.flatnonzero(scores.max(axis=1) >= options.threshold)
                for right in np.flatnonzero(scores[left] >= options.threshold)
                if top + left < min(side + right, probes)
            )
    seconds = time.perf_counter() - start
    if options.rows:
        whole = products(len(rows), range(0, len(rows), TILE))
        sys.stderr.write(f"{seconds * (whole / products(len(rows), tops) - 1)}\n")


if __name__ == "__main__":
    main()
