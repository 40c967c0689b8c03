"""A million records or ten in a small memory budget, with the same answer."""

from dataclasses import replace
from functools import partial

from sklearn.datasets import load_svmlight_file

from benchmarks import workloads
from benchmarks.answers import read_pairs, require_same_pairs
from benchmarks.brute_force import check_sample, cosine_matcher, emd_matcher
from benchmarks.harness import Cases, Harness, Join, Result, Rows
from benchmarks.report import Table
from benchmarks.suites import budget

PEER_ROWS = 5000
SCALE = Table("Scale", f"Both budgets give the same bytes. {budget.NOTE}")
PEERS = Table(
    "Scale beside the peers",
    f"With `--memory {budget.BUDGETS_MIB[0]}M`. An extrapolated peer loads every record but "
    f"matches only the first {PEER_ROWS:,}, and the time of that step is scaled to all rows.",
)
TEXT = Table("Scale from text", "The same pairs as from the `.svm`.")
TENFOLD = Table("Ten million texts", "Beside the million that they are made from.")


def scale(name: str, threshold: float, records: int | None, harness: Harness) -> Rows:
    """Run one join under each budget, then beside its peer."""
    join = harness.join(name, threshold, records)
    results = {mib: budget.run_within(harness, join, mib) for mib in budget.BUDGETS_MIB}
    roomy, tight = results.values()
    roomy.require_same_bytes(tight, "--memory")
    checked = {"Checked pairs": f"{_check_sample(join, roomy):,}"}
    for mib, result in results.items():
        yield SCALE, join.cells() | budget.cells(result, mib) | checked

    row = join.cells() | {"Records": f"{roomy.records:,}"} | roomy.cells()
    if join.is_emd:
        if beside := harness.compare_with_peer(join, roomy):
            yield PEERS, row | beside | {"Peer's time is": "measured"}
    elif harness.peers:
        run = harness.measure([*harness.peer_command(join), "--rows", PEER_ROWS])
        ours = read_pairs(roomy.run.stdout)
        sampled = {rows: score for rows, score in ours.items() if rows[0] < PEER_ROWS}
        require_same_pairs(sampled, read_pairs(run.stdout), "the peer's")
        whole = replace(run, seconds=run.seconds + float(run.stderr.split()[-1]))
        yield PEERS, row | roomy.cells_beside("Peer", whole) | {"Peer's time is": "extrapolated"}

    for mib, result in results.items():
        budget.require_within(result.run, mib)


def from_text(name: str, threshold: float, harness: Harness) -> Rows:
    """Run from text, where the vocabulary too must fit the budget."""
    (join, vectors), mib = harness.text_joins(name, threshold), budget.BUDGETS_MIB[0]
    expected = read_pairs(budget.run_within(harness, vectors, mib).run.stdout)
    result = budget.run_within(harness, join, mib)
    require_same_pairs(read_pairs(result.run.stdout), expected, "the .svm's")
    yield TEXT, join.cells() | budget.cells(result, mib)
    budget.require_within(result.run, mib)


def ten_million(name: str, threshold: float, harness: Harness) -> Rows:
    """Run on ten times the texts, with the same words."""
    texts, mib = harness.join(name, threshold).path.with_suffix(".txt"), budget.BUDGETS_MIB[0]
    for path in (texts, workloads.tenfold(texts)):
        join = Join(path.stem, path, threshold)
        result = budget.run_within(harness, join, mib)
        yield TENFOLD, join.cells() | budget.cells(result, mib)
        budget.require_within(result.run, mib)


def _check_sample(join: Join, result: Result) -> int:
    if join.is_emd:
        matcher = emd_matcher(join.path, join.threshold)
    else:
        matcher = cosine_matcher(load_svmlight_file(str(join.path))[0], join.threshold)
    return check_sample(result.run.stdout, result.records, matcher)


CASES: Cases = {
    **{
        f"scale/{name}/{label}": partial(scale, name, threshold, records)
        for name, threshold in (("entries", 0.8), ("patches", 0.015))
        for label, records in (("100k", 100_000), ("1m", None))
    },
    "scale/entries/txt": partial(from_text, "entries", 0.8),
    "scale/entries/10m": partial(ten_million, "entries", 0.8),
}
