"""Generated records of each kind, in every format that can hold them.

About one record in five is a near copy of an earlier one, so pairs grow in step with the records.
The first format of each kind is its plain case.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

Writers = dict[str, Callable[[Path], object]]
COPIED_SHARE = 0.2
WORDS = 14
VOCABULARY = 200_000
DIMENSIONS = 96
GRID = (5, 5)
OBSERVATIONS = 30
PARTS = 500


@dataclass(frozen=True)
class Kind:
    """A kind of record: the command that joins it, and what writes each format, by file name."""

    command: str
    threshold: float
    writers: Callable[[int], Writers]
    # What a format needs besides, by the end of its name.
    options: dict[str, str]


def texts(records: int) -> Writers:
    """Draw words by Zipf's law. A copy has one other word."""
    rows = [" ".join(f"w{word:x}" for word in row) for row in _words(records).tolist()]
    table = pd.DataFrame({"id": range(records), "text": rows, "note": "a, b"})
    lines = np.array_split(np.array(rows), PARTS)

    def write_parts(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for number, part in enumerate(lines):
            (folder / f"{number:03}.txt").write_text("".join(f"{row}\n" for row in part))

    return {
        "in.txt": lambda path: table.text.to_csv(path, index=False, header=False),
        "in.txt.gz": lambda path: table.text.to_csv(path, index=False, header=False),
        "parts": write_parts,
        **_tables(table),
        "wrapped.csv": lambda path: table.assign(note="a\nb").to_csv(path, index=False),
        "in.xlsx": lambda path: table.to_excel(path, index=False),
    }


def vectors(records: int) -> Writers:
    """Weigh the words of `texts` by their rarity."""
    words = _words(records)
    rows = np.repeat(np.arange(records, dtype=np.int32), WORDS)
    weights = np.log(words.ravel() + 2).round(3)
    matrix = sparse.csr_matrix((weights, (rows, words.ravel().astype(np.int32))))
    entries = matrix.tocoo()
    triples = pd.DataFrame({"id": entries.row, "feature": entries.col, "weight": entries.data})
    return {
        "in.svm": lambda path: dump_svmlight_file(matrix, np.zeros(records), str(path)),
        "in.mtx": lambda path: io.mmwrite(path, entries),
        "in.npz": lambda path: sparse.save_npz(path, matrix),
        "triples.csv": lambda path: triples.to_csv(path, index=False),
    }


def embeddings(records: int) -> Writers:
    """Draw normal vectors, whose variance falls along the axes."""
    random = np.random.default_rng(1)
    spreads = 1 / np.sqrt(np.arange(DIMENSIONS) + 8)
    rows = _with_copies(random.normal(size=(records, DIMENSIONS)))
    rows = ((rows + 0.1 * random.normal(size=rows.shape)) * spreads).astype(np.float32)
    table = pd.DataFrame({"id": range(records), "vector": list(rows)})
    short = table.assign(vector=rows.astype(float).round(6).tolist())
    return {"in.npy": lambda path: np.save(path, rows), **_tables(short)} | {
        "in.parquet": table.to_parquet
    }


def histograms(records: int) -> Writers:
    """Count a thousand draws from a mixture of bins."""
    random = np.random.default_rng(2)
    shares = _with_copies(random.dirichlet(np.full(np.prod(GRID), 0.3), records))
    counts = random.multinomial(1000, shares)
    table = pd.DataFrame(counts).add_prefix("b").rename_axis("id").reset_index()
    return {**_tables(table), "in.npy": lambda path: np.save(path, counts)}


def measurements(records: int) -> Writers:
    """Give each id a level, and values around it. The rows of all ids are mixed."""
    random = np.random.default_rng(3)
    levels = random.uniform(0, records, (records, 1))
    values = _with_copies(levels + 20 * random.normal(size=(records, OBSERVATIONS)))
    values = (values + 0.1 * random.normal(size=values.shape)).round(3)
    ids = np.tile(np.arange(records), OBSERVATIONS)
    return _tables(pd.DataFrame({"id": ids, "value": values.T.ravel()}))


def _words(records: int) -> NDArray[np.int64]:
    random = np.random.default_rng(0)
    words = _with_copies(VOCABULARY ** random.random((records, WORDS)))
    words[:, 0] = VOCABULARY ** random.random(records)
    return words.astype(np.int64)


def _with_copies(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    random, places = np.random.default_rng(4), np.arange(len(rows))
    earlier = (places * random.random(len(rows))).astype(int)
    return rows[np.where(random.random(len(rows)) < COPIED_SHARE, earlier, places)]


def _tables(table: pd.DataFrame) -> Writers:
    quickly = {"method": "gzip", "compresslevel": 1}
    return {
        "in.csv": lambda path: table.to_csv(path, index=False),
        "in.csv.gz": lambda path: table.to_csv(path, index=False, compression=quickly),
        "in.jsonl": lambda path: table.to_json(path, orient="records", lines=True),
        "in.parquet": table.to_parquet,
    }


def _for_tables(options: str) -> dict[str, str]:
    return dict.fromkeys((".csv", ".csv.gz", ".jsonl", ".parquet", ".xlsx"), options)


KINDS = {
    "texts": Kind("cosine", 0.8, texts, _for_tables("--id id")),
    "runs": Kind("jaccard --words 2", 0.8, texts, _for_tables("--id id")),
    "vectors": Kind("cosine", 0.8, vectors, {".csv": "--format triples"}),
    "embeddings": Kind("cosine", 0.9, embeddings, _for_tables("--id id --vector vector")),
    "histograms": Kind(f"emd --grid {GRID[0]}x{GRID[1]}", 0.12, histograms, {}),
    "measurements": Kind("emd --id id --value value", 0.5, measurements, {}),
}
