"""The workloads as files, each built when it is first needed.

A .txt holds one document a line. Its .svm holds the same rows as scikit-learn weighs them by
default, and its .words.svm as it weighs simjoin's words. A .csv holds `id,mass,mass,...` under a
header, and its .bins.csv the coordinates of each mass column.
Every id is the record's 0-based row.
"""

import logging
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import sources

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Documents:
    """Texts, weighed by TF-IDF over words, or over runs of `chars` characters."""

    source: Callable[[Path], Iterable[str]]
    chars: int | None = None


@dataclass(frozen=True)
class Histograms:
    """Masses on a grid of bins."""

    source: Callable[[Path], sources.Masses]
    grid: tuple[int, ...]


DOCUMENTS = {
    "glosses": Documents(sources.glosses),
    "gcide": Documents(sources.gcide),
    "vendors": Documents(sources.vendors, chars=3),
    "entries": Documents(sources.entries),
}
HISTOGRAMS = {
    "fashion": Histograms(sources.fashion, (7, 7)),
    "garments": Histograms(partial(sources.fashion, count=5000), (7, 7)),
    "garments-14x14": Histograms(partial(sources.fashion, side=14, count=2000), (14, 14)),
    "garments-28x28": Histograms(partial(sources.fashion, side=28, count=2000), (28, 28)),
    "tiles": Histograms(sources.tiles, (4, 4, 4)),
    "patches": Histograms(sources.patches, (4, 4, 4)),
}
PAIR_COUNTS = {
    ("glosses", 0.8): 5_229,
    ("glosses", 0.5): 88_477,
    ("gcide", 0.8): 2_781,
    ("gcide", 0.5): 37_940,
    ("vendors", 0.8): 2_033,
    ("vendors", 0.5): 33_573,
    ("entries", 0.8): 1_328_864,
    ("fashion", 0.05): 26_001,
    ("fashion", 0.07): 235_266,
    ("tiles", 0.05): 104_165,
    ("patches", 0.015): 1_726_198,
    ("patches", 0.05): 67_666_637,
}


def build(folder: Path, name: str, records: int | None = None) -> Path:
    """Return the .svm or .csv of a workload, or of its first `records` records."""
    stem = name if records is None else f"{name}-{records}"
    path = folder / (f"{stem}.svm" if name in DOCUMENTS else f"{stem}.csv")
    if path.exists():
        return path
    whole = None if records is None else build(folder, name)
    log.info("building %s", path)
    if name in DOCUMENTS:
        documents = DOCUMENTS[name]
        if whole is None:
            texts = documents.source(folder / "debs")
        else:
            texts = _first_lines(whole.with_suffix(".txt"), records)
        _write_documents(path, texts, documents.chars)
    else:
        histograms = HISTOGRAMS[name]
        if whole is None:
            masses = histograms.source(folder / "debs")
        else:
            masses = np.loadtxt(whole, int, delimiter=",", skiprows=1, max_rows=records)[:, 1:]
        write_histograms(path, masses, histograms.grid)
    return path


def vectors_of_text(name: str, default_vectors: Path) -> Path:
    """Return the .svm that a workload's .txt should give the same pairs as."""
    if DOCUMENTS[name].chars:
        return default_vectors
    path = default_vectors.with_suffix(".words.svm")
    if not path.exists():
        marks = (c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c)[0] == "M")
        vectorizer = TfidfVectorizer(
            preprocessor=lambda text: unicodedata.normalize("NFC", text.lower()),
            token_pattern=rf"\w[\w{''.join(marks)}]*",
        )
        _write_vectors(path, vectorizer, _first_lines(default_vectors.with_suffix(".txt"), None))
    return path


def tenfold(texts: Path) -> Path:
    """Return the texts, and nine times as many with the start of one and the end of another."""
    path = texts.with_stem(f"{texts.stem}-x10")
    if path.exists():
        return path
    log.info("building %s", path)
    lines = texts.read_bytes().splitlines(keepends=True)
    cuts = [line.rfind(b" ", 0, len(line) // 2) + 1 for line in lines]
    starts = [line[:cut] for line, cut in zip(lines, cuts, strict=True)]
    ends = [line[cut:] for line, cut in zip(lines, cuts, strict=True)]
    random = np.random.RandomState(0)
    with whole_or_absent(path) as draft, draft.open("wb") as file:
        file.writelines(lines)
        for _ in range(9):
            order = random.permutation(len(lines)).tolist()
            file.writelines(start + ends[row] for start, row in zip(starts, order, strict=True))
    return path


def bins_file(histograms: Path) -> Path:
    """Return the file of bin coordinates that goes with a .csv."""
    return histograms.with_suffix(".bins.csv")


@contextmanager
def whole_or_absent(path: Path) -> Iterator[Path]:
    """Give a path to write to, so that an interrupted build is never taken for a finished one."""
    draft = path.with_name(f"{path.name}.partial")
    yield draft
    draft.replace(path)


def write_histograms(path: Path, masses: sources.Masses, grid: tuple[int, ...]) -> None:
    """Write a .csv and its bins."""
    np.savetxt(bins_file(path), list(np.ndindex(grid)), "%d", ",")
    header = ",".join(["id", *(f"b{column}" for column in range(masses.shape[1]))])
    rows = np.column_stack([np.arange(len(masses)), masses])
    with whole_or_absent(path) as draft:
        np.savetxt(draft, rows, "%d", ",", header=header, comments="")


def _write_documents(path: Path, texts: Iterable[str], chars: int | None) -> None:
    lines = [line for text in texts if (line := " ".join(text.split()))]
    path.with_suffix(".txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    options = {"analyzer": "char", "ngram_range": (chars, chars)} if chars else {}
    _write_vectors(path, TfidfVectorizer(**options), lines)


def _write_vectors(path: Path, vectorizer: TfidfVectorizer, lines: list[str]) -> None:
    matrix = vectorizer.fit_transform(lines)
    matrix.sort_indices()
    with whole_or_absent(path) as draft:
        dump_svmlight_file(matrix, np.arange(len(lines)), str(draft))


def _first_lines(path: Path, count: int | None) -> list[str]:
    with path.open(encoding="utf-8") as file:
        return list(islice(file, count))
