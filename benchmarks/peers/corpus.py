"""What a user would run on a folder of JSON Lines, to find texts with the same runs of five words.

usage: python -m benchmarks.peers.corpus (minhash | exact) FOLDER THRESHOLD

`minhash` is rensa with 128 hashes in 16 bands, on every core. `exact` multiplies a sparse matrix of
all runs, and suits only a small corpus. Both print `left right score`.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from rensa import RMinHash, RMinHashLSH

WORDS = 5
HASHES, BANDS = 128, 16
ROWS_AT_ONCE = 1000
Found = Iterator[tuple[int, int, float]]


def texts_in(shard: Path) -> Iterator[str]:
    """Return the `text` of each line."""
    with shard.open(encoding="utf-8") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def _runs(text: str) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    shifted = (words[start:] for start in range(min(WORDS, len(words))))
    return list(map(" ".join, zip(*shifted, strict=False)))


def _signatures(shard: Path) -> list[RMinHash | None]:
    signatures: list[RMinHash | None] = []
    for runs in map(_runs, texts_in(shard)):
        signature = RMinHash(HASHES, 0)
        signature.update(runs)
        signatures.append(signature if runs else None)
    return signatures


def _minhash(shards: list[Path], threshold: float) -> Found:
    with get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        signed = [one for shard in pool.map(_signatures, shards, chunksize=1) for one in shard]
    earlier = {row: signature for row, signature in enumerate(signed) if signature is not None}
    index = RMinHashLSH(threshold, HASHES, BANDS)
    for row, signature in earlier.items():
        estimates = ((other, signature.jaccard(earlier[other])) for other in index.query(signature))
        yield from ((other, row, score) for other, score in estimates if score >= threshold)
        index.insert(row, signature)


def _exact(shards: list[Path], threshold: float) -> Found:
    # Importing it takes a second, which must not count for MinHash.
    from sklearn.feature_extraction.text import CountVectorizer  # noqa: PLC0415

    counter = CountVectorizer(analyzer=_runs, binary=True, dtype=np.int32)
    sets = counter.fit_transform(text for shard in shards for text in texts_in(shard))
    sizes, transposed = sets.getnnz(axis=1), sets.T.tocsr()
    for first in range(0, len(sizes), ROWS_AT_ONCE):
        shared = (sets[first : first + ROWS_AT_ONCE] @ transposed).tocoo()
        left, right = first + shared.row, shared.col
        scores = shared.data / (sizes[left] + sizes[right] - shared.data)
        found = np.flatnonzero((left < right) & (scores >= threshold - 1e-12))
        yield from zip(left[found], right[found], scores[found], strict=True)


def main() -> None:
    """Print the pairs."""
    method, folder, threshold = sys.argv[1:]
    join = {"minhash": _minhash, "exact": _exact}[method]
    pairs = join(sorted(Path(folder).iterdir()), float(threshold))
    sys.stdout.writelines(f"{left}\t{right}\t{score:.12g}\n" for left, right, score in pairs)


if __name__ == "__main__":
    main()
