"""Runs under a --memory budget, which the scale and skew cases share."""

from benchmarks.answers import CaseError
from benchmarks.brute_force import SAMPLE
from benchmarks.harness import Harness, Join, Result
from benchmarks.measure import Run
from benchmarks.report import MIB, Row, size

BUDGETS_MIB = (512, 64)
NOTE = (
    "Disk is the largest fall in free space during the run: scratch files and the result. "
    f"Checked pairs are all those of {SAMPLE} random records, which equal brute force's."
)


def run_within(harness: Harness, join: Join, budget_mib: int) -> Result:
    """Run simjoin with a budget for each task."""
    return harness.run_simjoin(join, ["--memory", f"{budget_mib}M"])


def cells(result: Result, budget_mib: int) -> Row:
    """Return a run's use of time, memory and disk."""
    return {
        "Records": f"{result.records:,}",
        "Budget": f"{budget_mib} MiB",
        **result.cells(),
        "Disk": size(result.run.disk),
        "Shuffle": size(result.shuffle_bytes),
        "Candidates": f"{result.counter('candidates'):,}",
    }


def require_within(run: Run, budget_mib: int) -> None:
    """Fail if any process passed the budget."""
    if run.memory > budget_mib * MIB:
        message = f"a process took {size(run.memory)} under --memory {budget_mib}M"
        raise CaseError(message)
