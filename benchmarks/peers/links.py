"""Each row's ten best matches in another table, by scikit-learn's TF-IDF and sp_matmul_rs.

usage: python -m benchmarks.peers.links OURS.csv THEIRS.csv THRESHOLD COLUMN...

Prints how many matches there are; linking them is left out.
"""

import os
import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sp_matmul_rs import sp_matmul_topn


def main() -> None:
    """Match the texts of the columns by their runs of three characters."""
    ours, theirs, threshold, *columns = sys.argv[1:]
    tables = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in (ours, theirs)]
    rows = pd.concat(tables)
    texts = rows[columns[0]].str.cat(rows[columns[1:]], sep=" ")
    weigher = TfidfVectorizer(analyzer="char", ngram_range=(3, 3), dtype=np.float32)
    vectors, split = weigher.fit_transform(texts), len(tables[0])
    cores = len(os.sched_getaffinity(0))
    best = sp_matmul_topn(
        vectors[:split], vectors[split:].T.tocsr(), 10, float(threshold), sort=True, n_threads=cores
    )
    sys.stdout.write(f"{best.nnz}\n")


if __name__ == "__main__":
    main()
