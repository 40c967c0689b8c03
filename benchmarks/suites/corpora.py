"""Near duplicates in corpora, beside MinHash."""

import re
import sys
from functools import partial
from pathlib import Path

from benchmarks import corpora
from benchmarks.answers import Pairs, count_lines, read_pairs, require_same_pairs
from benchmarks.harness import Cases, Harness, Rows
from benchmarks.measure import Run
from benchmarks.peers.corpus import texts_in
from benchmarks.report import Table, ratio, seconds, size
from benchmarks.suites.budget import require_within

THRESHOLD = 0.8
BUDGET_MIB = 256
# Python's words lack marks, and it does not cut scripts without spaces.
CUT_DIFFERENTLY = re.compile("[\u0130\u0300-\u036f\u0483-\u1fff\u20d0-\u20ff\u2e80-\U000fffff]")
PAIRS = Table(
    "Corpora",
    f"Jaccard at {THRESHOLD}, in --memory {BUDGET_MIB}M. Clean is `--unique --show` into a folder, "
    "over the time of the pairs. Disk is scratch data, over the input. MinHash is judged on the "
    "texts that it cuts into the same words.",
)
CROWDS = Table(
    "Near copies of one page",
    f"`--unique` on manuals with {corpora.ADDED_PAGES:,} more pages, each different or all alike.",
)


def pairs(name: str, harness: Harness) -> Rows:
    """List the pairs, and write the corpus without its near copies."""
    corpus = corpora.build(harness.data, name, harness.records)
    run = _jaccard(harness, corpus)
    clean = _jaccard(harness, corpus, "--unique", "--show", "-o", "clean/")
    row = {
        "Workload": name,
        "Size": size(corpora.size_of(corpus)),
        "Pairs": f"{count_lines(run.stdout):,}",
        "simjoin": seconds(run.seconds),
        "For a gigabyte": seconds(run.seconds / corpora.size_of(corpus) * 1e9),
        "Memory": size(max(run.memory, clean.memory)),
        "Disk": ratio(run.disk, corpora.size_of(corpus)),
        "Clean": ratio(clean.seconds, run.seconds),
    }
    if harness.peers:
        peer = [sys.executable, "-m", "benchmarks.peers.corpus"]
        minhash = harness.measure([*peer, "minhash", corpus, THRESHOLD])
        unlike = _rows_cut_differently(corpus)
        ours, estimated = (_without(unlike, each) for each in (run, minhash))
        row |= {
            "MinHash": seconds(minhash.seconds),
            "MinHash / simjoin": ratio(minhash.seconds, run.seconds),
            "It missed": f"{len(ours.keys() - estimated.keys()):,}",
            "It added": f"{len(estimated.keys() - ours.keys()):,}",
        }
        if name != "kernels":
            exact = harness.measure([*peer, "exact", corpus, THRESHOLD])
            require_same_pairs(ours, _without(unlike, exact), "the sparse product")
            row["Sparse product"] = seconds(exact.seconds)
    yield PAIRS, row


def crowd(harness: Harness) -> Rows:
    """Remove many near copies, and keep as many different pages."""
    folders = (
        corpora.build(harness.data, f"manuals-and-{end}", harness.records)
        for end in ("pages", "copies")
    )
    pages, copies = (_jaccard(harness, folder, "--unique") for folder in folders)
    row = {
        "Different": seconds(pages.seconds),
        "Kept": f"{count_lines(pages.stdout):,}",
        "Alike": seconds(copies.seconds),
        "Kept then": f"{count_lines(copies.stdout):,}",
        "Alike / different": ratio(copies.seconds, pages.seconds),
    }
    yield CROWDS, row


def _jaccard(harness: Harness, corpus: Path, *options: str) -> Run:
    command: list[str | Path | float] = [harness.simjoin, "jaccard", corpus, "-t", THRESHOLD]
    run = harness.measure([*command, "--memory", f"{BUDGET_MIB}M", *options])
    require_within(run, BUDGET_MIB)
    return run


def _rows_cut_differently(corpus: Path) -> set[int]:
    texts = (text for shard in sorted(corpus.iterdir()) for text in texts_in(shard))
    return {
        row for row, text in enumerate(texts) if not text.isascii() and CUT_DIFFERENTLY.search(text)
    }


def _without(rows: set[int], run: Run) -> Pairs:
    return {pair: score for pair, score in read_pairs(run.stdout).items() if rows.isdisjoint(pair)}


CASES: Cases = {
    **{f"corpora/{name}": partial(pairs, name) for name in ("manuals", "kernels-tenth", "kernels")},
    "corpora/crowd": crowd,
}
