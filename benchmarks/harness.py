"""What every case uses: its inputs, the product and the peers."""

import json
import logging
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from benchmarks import measurements, workloads
from benchmarks.answers import CaseError, count_lines, digest, read_pairs, require_same_pairs
from benchmarks.measure import ENOUGH_SECONDS, Command, Run, measure
from benchmarks.report import Row, Table, ratio, seconds, size

log = logging.getLogger(__name__)
Rows = Iterator[tuple[Table, Row]]


class Job(TypedDict):
    """One job in simjoin's --stats file."""

    name: str
    shuffle_bytes: int
    counters: dict[str, int]
    reducer_cpu_seconds: list[float]


@dataclass(frozen=True)
class Join:
    """A self-join of one file, and the number of its pairs where that is known."""

    name: str
    path: Path
    threshold: float
    expected_pairs: int | None = None

    @property
    def is_emd(self) -> bool:
        """Whether the records are histograms or measurements."""
        return self.path.suffix == ".csv"

    def arguments(self) -> Command:
        """Return simjoin's subcommand, and how it reads the file."""
        if table := measurements.MEASUREMENTS.get(self.name):
            return ["emd", self.path, *table.options()]
        if self.is_emd:
            return ["emd", self.path, "--bins", workloads.bins_file(self.path)]
        return ["cosine", self.path]

    def cells(self) -> Row:
        """Return the cells that begin its row in a table."""
        return {"Workload": self.name, "Threshold": str(self.threshold)}


@dataclass(frozen=True)
class Result:
    """A run of simjoin, and its statistics."""

    run: Run
    pairs: int
    records: int
    jobs: list[Job]

    @property
    def join_job(self) -> Job:
        """The job that finds the pairs."""
        return {job["name"]: job for job in self.jobs}["join"]

    @property
    def shuffle_bytes(self) -> int:
        """The bytes that all jobs shuffled."""
        return sum(job["shuffle_bytes"] for job in self.jobs)

    def counter(self, name: str) -> int:
        """Return a counter of the join job. One that was never raised is not listed."""
        return self.join_job["counters"].get(name, 0)

    def cells(self) -> Row:
        """Return its pairs, time and memory as cells of a table."""
        return {
            "Pairs": f"{self.pairs:,}",
            "simjoin": seconds(self.run.seconds),
            "Memory": size(self.run.memory),
        }

    def cells_beside(self, name: str, other: Run) -> Row:
        """Return another program's time and memory, and how many times faster simjoin is."""
        return {
            name: seconds(other.seconds),
            f"{name} memory": size(other.memory),
            f"{name} / simjoin": ratio(other.seconds, self.run.seconds),
        }

    def require_same_bytes(self, other: "Result", change: str) -> None:
        """Fail unless both runs printed the same."""
        if digest(self.run.stdout) != digest(other.run.stdout):
            message = f"the output changes with {change}"
            raise CaseError(message)


@dataclass(frozen=True)
class Harness:
    """The user's choices, and a scratch folder that lasts for one case."""

    simjoin: Path
    apss: Path | None
    peers: bool
    data: Path
    records: int | None
    runs: int
    scratch: Path
    enough_seconds: float = ENOUGH_SECONDS
    tables: Path | None = None

    def text_joins(self, name: str, threshold: float) -> tuple[Join, Join]:
        """Return the self-join of a workload's texts, and that of the vectors they stand for."""
        path = self.join(name, threshold).path
        vectors = workloads.vectors_of_text(name, path)
        return Join(name, path.with_suffix(".txt"), threshold), Join(name, vectors, threshold)

    def join(self, name: str, threshold: float, records: int | None = None) -> Join:
        """Return the self-join of a workload, or of its first `records` records."""
        records = min(filter(None, (records, self.records)), default=None)
        if name in measurements.MEASUREMENTS:
            # NumPy's stream and Pillow's colours may change, so the peers are the check.
            return Join(name, measurements.build(self.data, name, records), threshold)
        expected = None if records else workloads.PAIR_COUNTS[name, threshold]
        return Join(name, workloads.build(self.data, name, records), threshold, expected)

    def measure(self, command: Command) -> Run:
        """Time any command."""
        return measure(command, self.scratch, self.runs, self.enough_seconds)

    def run_simjoin(self, join: Join, options: Command = (), launcher: Command = ()) -> Result:
        """Time the product, and check how many pairs it printed."""
        options = ["-t", join.threshold, "--stats", "stats.json", *options]
        run = self.measure([*launcher, self.simjoin, *join.arguments(), *options])
        stats = json.loads((run.folder / "stats.json").read_text())
        printed = count_lines(run.stdout)
        for source, count in (("--stats", stats["pairs"]), ("the workload", join.expected_pairs)):
            if count not in (None, printed):
                message = f"{printed:,} pairs were printed, but {source} has {count:,}"
                raise CaseError(message)
        return Result(run, printed, stats["records"], stats["jobs"])

    def peer_command(self, join: Join) -> Command:
        """Return the command of the Python peer."""
        if table := measurements.MEASUREMENTS.get(join.name):
            peer = "signatures" if table.weight else "line"
            return [sys.executable, "-m", f"benchmarks.peers.{peer}", join.path, join.threshold]
        files = [join.path, workloads.bins_file(join.path)] if join.is_emd else [join.path]
        module = "benchmarks.peers.emd" if join.is_emd else "benchmarks.peers.cosine"
        return [sys.executable, "-m", module, *files, join.threshold]

    def compare_with_peer(self, join: Join, result: Result) -> Row:
        """Time the peer and require the same pairs. Without peers, use the pairs it last gave."""
        kept = join.path.with_name(f"{join.path.stem}-{join.threshold}.peer.tsv")
        cells = {}
        if self.peers:
            run = self.measure(self.peer_command(join))
            with workloads.whole_or_absent(kept) as partial:
                shutil.copyfile(run.stdout, partial)
            cells = result.cells_beside("Peer", run)
        if kept.exists() and kept.stat().st_mtime >= join.path.stat().st_mtime:
            require_same_pairs(read_pairs(result.run.stdout), read_pairs(kept), "the peer's")
        else:
            log.info("  no peer has run on this input, so the pairs were not compared")
        return cells


Cases = dict[str, Callable[[Harness], Rows]]
