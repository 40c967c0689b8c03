"""Measurements on their raw values: beside a peer, and at ten times the ids."""

from functools import partial

from benchmarks.harness import Cases, Harness, Rows
from benchmarks.report import Table, ratio
from benchmarks.suites import budget

SPEED = Table(
    "Measurements",
    "The peer for latencies sorts each id's values and compares all pairs with SciPy. "
    "That for colours is a k-d tree of centroids and POT's solver.",
)
GROWTH = Table(
    "Measurements at ten times the ids",
    "The larger table's threshold gives about ten times the pairs.",
)
LATENCIES = 0.5
MANY_LATENCIES = 0.2
COLOURS = 6


def speed(name: str, threshold: float, harness: Harness) -> Rows:
    """Run the join beside its peer."""
    join = harness.join(name, threshold)
    result = harness.run_simjoin(join)
    yield SPEED, join.cells() | result.cells() | harness.compare_with_peer(join, result)


def growth(harness: Harness) -> Rows:
    """Run both sizes of latencies under each budget."""
    joins = [harness.join("latencies", LATENCIES), harness.join("latencies-x10", MANY_LATENCIES)]
    earlier = None
    for budget_mib in budget.BUDGETS_MIB:
        results = [budget.run_within(harness, join, budget_mib) for join in joins]
        for join, result in zip(joins, results, strict=True):
            times = {"Time / first": ratio(result.run.seconds, results[0].run.seconds)}
            yield GROWTH, join.cells() | budget.cells(result, budget_mib) | times
            budget.require_within(result.run, budget_mib)
        results[1].require_same_bytes(earlier or results[1], "--memory")
        earlier = results[1]


CASES: Cases = {
    f"measurements/latencies/{LATENCIES}": partial(speed, "latencies", LATENCIES),
    f"measurements/colours/{COLOURS}": partial(speed, "colours", COLOURS),
    "measurements/growth": growth,
}
