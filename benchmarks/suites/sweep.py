"""Every kind of record through every format and answer mode, at two sizes."""

from functools import partial
from pathlib import Path

from benchmarks.generated import KINDS, Kind
from benchmarks.harness import Cases, Harness, Rows
from benchmarks.report import Table, ratio, seconds

RECORDS = 100_000
GROWTH = 10
SWEEP = Table(
    "Formats and answer modes",
    f"On generated records. Over plain is the larger of the two sizes' ratios to the kind's first "
    f"case. Growth is the time over that of {GROWTH} times fewer records.",
)
# T stands for the kind's threshold, and INPUT for its plain file.
MODES = (
    "-t T -o out.csv",
    "-t T -o out.jsonl",
    "-t T --with INPUT",
    "-t T --show",
    "-t T --distinct",
    "-t T --report out.html",
    "-t T --groups",
    "-t T --transitive",
    "-t T --unique",
    "-t T --unique --show",
    "-t T --unmatched",
    "-t T --neighbors 5",
    "--neighbors 5",
    "--top 1000",
)
WITHOUT_ORIGINALS = ("vectors", "embeddings")


def sweep(name: str, harness: Harness) -> Rows:
    """Time each format in the plain mode, and each mode in the plain format."""
    kind, records = KINDS[name], harness.records or RECORDS
    folders = [_files(harness.data, name, count) for count in (records // GROWTH, records)]
    formats = list(kind.writers(GROWTH))
    modes = [mode for mode in MODES if "--show" not in mode or name not in WITHOUT_ORIGINALS]
    plain: list[float] = []
    for file, mode in [(file, "-t T") for file in formats] + [(formats[0], mode) for mode in modes]:
        times = [_seconds(harness, kind, folder / file, mode) for folder in folders]
        plain = plain or times
        worst = max(zip(times, plain, strict=True), key=lambda both: both[0] / both[1])
        row = {
            "Records": name,
            "Case": f"`{file} {mode}`",
            "Time": seconds(times[1]),
            "Over plain": ratio(*worst),
            "Growth": ratio(times[1], times[0]),
        }
        yield SWEEP, row


def _files(data: Path, name: str, records: int) -> Path:
    folder = data / f"generated/{name}-{records}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for file, write in KINDS[name].writers(records).items():
            write(folder / file)
        (folder / "_SUCCESS").touch()
    return folder


def _seconds(harness: Harness, kind: Kind, path: Path, mode: str) -> float:
    needed = (options for end, options in kind.options.items() if path.name.endswith(end))
    words = f"{kind.command} INPUT {mode} {next(needed, '')}".split()
    meanings: dict[str, Path | float] = {"INPUT": path, "T": kind.threshold}
    return harness.measure([harness.simjoin, *(meanings.get(word, word) for word in words)]).seconds


CASES: Cases = {f"sweep/{name}": partial(sweep, name) for name in KINDS}
