"""Links between two tables, `--within`, and new records against known ones."""

import gzip
import json
import logging
import sys
from functools import partial
from statistics import fmean

from benchmarks import tables
from benchmarks.answers import count_lines
from benchmarks.harness import Cases, Harness, Rows
from benchmarks.measure import Command, Run
from benchmarks.report import Table, ratio, seconds

COLUMNS = ("name", "street", "town")
TEXTS = [word for column in COLUMNS for word in ("--text", column)]
NEW_RECORDS = 1000
QUALITY = Table("Links", "`--id id --link`, against the labels that came with each pair of tables.")
SPEED = Table("Linking two tables", "The peer only finds each row's ten best matches from 0.3 up.")
WITHIN = Table(
    "Within a column",
    f"The jobs that find the pairs, with {tables.REGIONS} even values and without.",
)
NEW = Table(
    "New records", f"{NEW_RECORDS:,} entries against the rest, from text, beside all again."
)
log = logging.getLogger(__name__)


def quality(harness: Harness) -> Rows:
    """Link each pair of tables in the folder that --tables names."""
    if harness.tables is None:
        log.info("  left out, as no --tables was given")
        return
    scores = []
    for truth in sorted(harness.tables.glob("*/truth.csv.gz")):
        left, right = (truth.with_name(f"{side}.csv.gz") for side in ("left", "right"))
        run = harness.measure(
            [harness.simjoin, "cosine", left, "--with", right, "--id", "id", "--link"]
        )
        lines = gzip.decompress(truth.read_bytes()).decode().splitlines()[1:]
        true, found = {tuple(line.split(",")) for line in lines}, _links(run)
        correct = len(true & found)
        scores.append(2 * correct / (len(true) + len(found)))
        row = {
            "Tables": truth.parent.name,
            "Precision": f"{correct / len(found):.3f}",
            "Recall": f"{correct / len(true):.3f}",
            "F1": f"{scores[-1]:.3f}",
            "Time": seconds(run.seconds),
        }
        yield QUALITY, row
    yield QUALITY, {"Tables": "mean", "F1": f"{fmean(scores):.3f}"}


def speed(harness: Harness) -> Rows:
    """Link generated names and addresses."""
    ours, theirs = tables.build(harness.data, harness.records)
    run = harness.measure([harness.simjoin, "cosine", ours, "--with", theirs, *TEXTS, "--link"])
    row = {"Links": f"{count_lines(run.stdout):,}", "simjoin": seconds(run.seconds)}
    if harness.peers:
        peer = harness.measure(
            [sys.executable, "-m", "benchmarks.peers.links", ours, theirs, 0.3, *COLUMNS]
        )
        row |= {"Peer": seconds(peer.seconds), "Peer / simjoin": ratio(peer.seconds, run.seconds)}
    yield SPEED, row


def within(call: str, rows: int, harness: Harness) -> Rows:
    """Join one table, whole and by region."""
    table, _ = tables.build(harness.data, harness.records or rows)
    command: Command = [harness.simjoin, *call.split(), table, *TEXTS, "--stats", "stats.json"]
    whole, apart = (
        _join_seconds(harness.measure([*command, *more])) for more in ([], ["--within", "region"])
    )
    row = {
        "Call": f"`{call}`",
        "Rows": f"{harness.records or rows:,}",
        "Whole": seconds(whole),
        "Within": seconds(apart),
    }
    yield WITHIN, row | {"Whole / within": ratio(whole, apart)}


def new_records(harness: Harness) -> Rows:
    """List the pairs of the new entries, and those of them that are worth adding."""
    path = harness.join("entries", 0.8).path.with_suffix(".txt")
    lines = path.read_bytes().splitlines(keepends=True)
    new, known = harness.scratch / "new.txt", harness.scratch / "known.txt"
    count = min(NEW_RECORDS, len(lines) // 20)
    new.write_bytes(b"".join(lines[-count:]))
    known.write_bytes(b"".join(lines[:-count]))
    for mode in ([], ["--unique"]):
        inputs: list[Command] = [[path], [new, "--with", known]]
        again, added = (
            harness.measure([harness.simjoin, "cosine", *each, "-t", 0.8, *mode]) for each in inputs
        )
        row = {
            "Answer": " ".join(mode) or "pairs",
            "All again": seconds(again.seconds),
            "New": seconds(added.seconds),
        }
        yield NEW, row | {"New / all again": ratio(added.seconds, again.seconds)}


def _links(run: Run) -> set[tuple[str, ...]]:
    return {tuple(line.split("\t")[:2]) for line in run.stdout.read_text().splitlines()}


def _join_seconds(run: Run) -> float:
    jobs = json.loads((run.folder / "stats.json").read_text())["jobs"]
    return sum(float(job["seconds"]) for job in jobs if job["name"] in ("keys", "links", "join"))


WITHIN_CALLS = {
    "pairs": ("cosine --names -t 0.5", 100_000),
    "more-pairs": ("cosine --names -t 0.5", 300_000),
    "neighbors": ("cosine --names --neighbors 1", 100_000),
    "jaccard": ("jaccard --names -t 0.4", 100_000),
}
CASES: Cases = {
    "links/quality": quality,
    "links/speed": speed,
    **{f"links/within/{name}": partial(within, *call) for name, call in WITHIN_CALLS.items()},
    "links/new": new_records,
}
