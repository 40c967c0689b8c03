"""Calls that could cost far more than the plain call beside them."""

import json
from itertools import islice
from pathlib import Path

from benchmarks import workloads
from benchmarks.answers import CaseError, count_lines, digest
from benchmarks.harness import Cases, Harness, Join, Rows
from benchmarks.measure import Command, Run
from benchmarks.report import Row, Table, ratio, seconds

CLIFFS = Table("Cliffs", "Each case beside its plain case, in wall time and in CPU time.")
SOLVES = Table("Large histograms", "The time of a solve includes its share of all else.")
LINES_IN_FILE = 3
SENTENCES = 100_000
TOP = 5000
FINE_THRESHOLD = 0.45
# It gives glosses about 3.9 million pairs.
LOOSE_THRESHOLD = 0.22


def files(harness: Harness) -> Rows:
    """Run on many files of three lines, and on the same lines in one."""
    for count in (2000, 10_000):
        lines = _first_glosses(harness, count * LINES_IN_FILE)
        folder = harness.scratch / str(count)
        folder.mkdir()
        for number in range(count):
            part = lines[number * LINES_IN_FILE : (number + 1) * LINES_IN_FILE]
            (folder / f"{number:05}.txt").write_text("".join(part), encoding="utf-8")
        one, many = (
            harness.measure([harness.simjoin, "cosine", path, "-t", 0.8])
            for path in (_text_file(harness, lines), folder)
        )
        if digest(one.stdout) != digest(many.stdout):
            message = "the output changes with the number of files"
            raise CaseError(message)
        yield CLIFFS, _beside(f"{count:,} files of three lines", many, "one file", one)


def top(harness: Harness) -> Rows:
    """Ask for the closest pairs, and for those within the last one's distance."""
    command: Command = [harness.simjoin, *_images(harness, "garments-14x14").arguments()]
    best = harness.measure([*command, "--top", TOP])
    last = float(best.stdout.read_text().split()[-1])
    within = harness.measure([*command, "-t", last])
    yield CLIFFS, _beside(f"`emd --top {TOP}`, 14 x 14", best, "the equal `-t`", within)


def names(harness: Harness) -> Rows:
    """Compare whole sentences as names."""
    path = _text_file(harness, _first_glosses(harness, SENTENCES))
    command: Command = [harness.simjoin, "cosine", path, "-t", 0.8]
    words, trigrams = harness.measure(command), harness.measure([*command, "--names"])
    yield CLIFFS, _beside(f"`--names` on {SENTENCES:,} sentences", trigrams, "words", words)


def show(harness: Harness) -> Rows:
    """Add the texts to millions of pairs."""
    path = _text_file(harness, _first_glosses(harness, None))
    command: Command = [harness.simjoin, "cosine", path, "-t", LOOSE_THRESHOLD]
    plain, shown = harness.measure(command), harness.measure([*command, "--show"])
    case = f"`--show` on {count_lines(plain.stdout):,} pairs"
    yield CLIFFS, _beside(case, shown, "plain pairs", plain)


def fine(harness: Harness) -> Rows:
    """Join images at their full 28 x 28 bins."""
    join = _images(harness, "garments-28x28")
    options: Command = ["-t", FINE_THRESHOLD, "--stats", "stats.json"]
    run = harness.measure([harness.simjoin, *join.arguments(), *options])
    stats = json.loads((run.folder / "stats.json").read_text())
    solves = sum(job["counters"].get("solves", 0) for job in stats["jobs"])
    row = {
        "Workload": join.name,
        "Threshold": str(FINE_THRESHOLD),
        "Pairs": f"{stats['pairs']:,}",
        "Solves": f"{solves:,}",
        "CPU": seconds(run.cpu_seconds),
        "CPU for a solve": f"{1000 * run.cpu_seconds / max(solves, 1):.2f} ms",
    }
    yield SOLVES, row


def _images(harness: Harness, name: str) -> Join:
    return Join(name, workloads.build(harness.data, name, harness.records), 0)


def _first_glosses(harness: Harness, count: int | None) -> list[str]:
    path = workloads.build(harness.data, "glosses", harness.records).with_suffix(".txt")
    with path.open(encoding="utf-8") as lines:
        return list(islice(lines, count))


def _text_file(harness: Harness, lines: list[str]) -> Path:
    path = harness.scratch / "lines.txt"
    path.write_text("".join(lines), encoding="utf-8")
    return path


def _beside(case: str, run: Run, plain_case: str, plain: Run) -> Row:
    return {
        "Case": case,
        "Wall": seconds(run.seconds),
        "CPU": seconds(run.cpu_seconds),
        "Plain case": plain_case,
        "Wall / plain": ratio(run.seconds, plain.seconds),
        "CPU / plain": ratio(run.cpu_seconds, plain.cpu_seconds),
    }


CASES: Cases = {f"cliffs/{case.__name__}": case for case in (files, top, names, show, fine)}
