"""How the work divides among reducers and cores, and the least that a run costs."""

import json
import os
from functools import partial
from statistics import fmean

from benchmarks.answers import CaseError
from benchmarks.harness import Cases, Harness, Rows
from benchmarks.report import Table, ratio, seconds, size

REDUCERS = Table(
    "Many reducers",
    "Copies are the reducers that a record goes to besides its own, on average. Busiest / mean "
    "is of the CPU time of the join's reducers. The output is the same bytes as by default.",
)
BALANCE = Table("256 reducers with a second of work", "The CPU time of the join's reducers.")
CORES = Table("One core and two", "The whole command under `taskset`.")
STARTUP = Table("Ten records", "The fixed cost of a run.")


def reducers(name: str, threshold: float, count: int, harness: Harness) -> Rows:
    """Run with as many reducers as a cluster would have."""
    join = harness.join(name, threshold)
    result = harness.run_simjoin(join, ["--reducers", count])
    result.require_same_bytes(harness.run_simjoin(join), "--reducers")
    cpu_seconds = result.join_job["reducer_cpu_seconds"]
    row = {
        "Reducers": f"{len(cpu_seconds):,}",
        "Copies": f"{result.counter('copies') / result.records:.2f}",
        "Join shuffle": size(result.join_job["shuffle_bytes"]),
        "All shuffle": size(result.shuffle_bytes),
        "Busiest / mean": ratio(max(cpu_seconds), fmean(cpu_seconds)),
    }
    yield REDUCERS, join.cells() | row


def balance(name: str, call: str, harness: Harness) -> Rows:
    """Run a join that is heavy enough for no task's start to count."""
    join = harness.join(name, LONGEST[name])
    measure, *options = call.split()
    source = join.arguments()[1:] if join.is_emd else [join.path.with_suffix(".txt")]
    options += ["--reducers", "256", "--stats", "stats.json"]
    run = harness.measure([harness.simjoin, measure, *source, *options])
    jobs = json.loads((run.folder / "stats.json").read_text())["jobs"]
    cpu_seconds = next(job["reducer_cpu_seconds"] for job in jobs if job["name"] == "join")
    row = {
        "Workload": name,
        "Call": f"`{call}`",
        "Mean": seconds(fmean(cpu_seconds)),
        "Busiest / mean": ratio(max(cpu_seconds), fmean(cpu_seconds)),
    }
    yield BALANCE, row


def cores(name: str, threshold: float, harness: Harness) -> Rows:
    """Run on one core, then on two."""
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        message = "this case needs two cores"
        raise CaseError(message)
    join = harness.join(name, threshold)
    one = harness.run_simjoin(join, launcher=["taskset", "-c", first])
    two = harness.run_simjoin(join, launcher=["taskset", "-c", f"{first},{others[0]}"])
    one.require_same_bytes(two, "the number of cores")
    row = {
        "One core": seconds(one.run.seconds),
        "Two cores": seconds(two.run.seconds),
        "One / two": ratio(one.run.seconds, two.run.seconds),
    }
    yield CORES, join.cells() | row


def startup(name: str, threshold: float, harness: Harness) -> Rows:
    """Run on next to no input."""
    join = harness.join(name, threshold, records=10)
    yield STARTUP, join.cells() | harness.run_simjoin(join).cells()


SMALL = {"glosses": 0.8, "gcide": 0.8, "vendors": 0.8, "fashion": 0.05, "tiles": 0.05}
LONGEST = {"gcide": 0.5, "vendors": 0.5, "fashion": 0.07, "entries": 0.8, "patches": 0.015}
HEAVY = {
    "trigrams": ("entries", "cosine --names -t 0.8"),
    "wordsets": ("entries", "jaccard --words 1 -t 0.25 --neighbors 3"),
    "images": ("fashion", "emd -t 0.19"),
}
CASES: Cases = {
    **{f"spread/balance/{label}": partial(balance, *HEAVY[label]) for label in HEAVY},
    **{
        f"spread/reducers/{name}/{count}": partial(reducers, name, threshold, count)
        for count in (64, 1024)
        for name, threshold in SMALL.items()
    },
    **{f"spread/cores/{name}": partial(cores, name, LONGEST[name]) for name in LONGEST},
    **{
        f"spread/startup/{name}": partial(startup, name, SMALL[name])
        for name in ("glosses", "fashion")
    },
}
