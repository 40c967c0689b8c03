"""Time simjoin beside its peers, check its answers, and print Markdown tables.

Exits with 1 if a program fails, an answer is wrong or a process passes its memory budget.
`scripts/bench experiments` reruns the papers' experiments instead.
"""

import argparse
import logging
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import command_line
from benchmarks.answers import CaseError
from benchmarks.harness import Cases, Harness
from benchmarks.measure import ENOUGH_SECONDS
from benchmarks.report import Report
from benchmarks.suites import (
    cliffs,
    corpora,
    dense,
    frames,
    links,
    neighbors,
    raw,
    scale,
    skew,
    speed,
    spread,
    sweep,
)

SUITES = (speed, dense, raw, corpora, links, frames, neighbors, cliffs, sweep, scale, spread, skew)
CASES: Cases = {name: case for suite in SUITES for name, case in suite.CASES.items()}
FEWEST_RECORDS = 10
log = logging.getLogger(__name__)


def main() -> int:
    """Run the chosen cases, and return the exit status."""
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    options = _parse_options()
    cases = command_line.chosen(CASES, options)

    report = Report()
    try:
        options.data.mkdir(parents=True, exist_ok=True)
        failed = _run(cases, options, report)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        return 130
    finally:
        if tables := report.markdown():
            sys.stdout.write(_conditions(options) + tables)
    if failed:
        sys.stdout.write(f"\n**Failed:** {', '.join(failed)}\n")
    return 1 if failed else 0


def _run(cases: Cases, options: argparse.Namespace, report: Report) -> list[str]:
    """Run every case, whatever becomes of the others; return the names of those that failed."""
    simjoin = options.simjoin or command_line.build()
    failed = []
    for name, case in cases.items():
        log.info("%s", name)
        with TemporaryDirectory(prefix="simjoin-bench-") as scratch:
            harness = Harness(
                simjoin=simjoin,
                apss=options.apss,
                peers=not options.no_peers,
                data=options.data.resolve(),
                records=options.records,
                runs=options.runs,
                scratch=Path(scratch),
                tables=options.tables and options.tables.resolve(),
            )
            try:
                for table, row in case(harness):
                    log.info("  %s", "; ".join(f"{column} {cell}" for column, cell in row.items()))
                    report.add(table, row)
            except CaseError as error:
                log.warning("  FAILED: %s", error)
                failed.append(name)
    return failed


def _parse_options() -> argparse.Namespace:
    parser = command_line.parser("scripts/bench", __doc__, CASES, "cosine, gcide or emd/0.05")
    add = parser.add_argument
    add("--no-peers", action="store_true", help="run no Python peer; check against its last pairs")
    add("--apss", type=command_line.program, metavar="PATH", help="also run this binary of L2AP")
    add("--tables", type=Path, metavar="FOLDER", help="pairs of tables with known links")
    add("--records", type=int, metavar="N", help="cut every input to N records, for a quick trial")
    add("--runs", type=int, default=5, metavar="N", help="runs of a short command (default: 5)")
    options = parser.parse_intermixed_args()
    if options.records is not None and options.records < FEWEST_RECORDS:
        parser.error(f"--records must be at least {FEWEST_RECORDS}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def _conditions(options: argparse.Namespace) -> str:
    repeats = f"the best of {options.runs} runs, or of those that start within {ENOUGH_SECONDS} s"
    cut = f"Inputs are cut to {options.records:,} records.\n" if options.records else ""
    return (
        f"Measured on {command_line.machine()}.\n"
        f"A time is the whole command's wall time, {repeats if options.runs > 1 else 'run once'}.\n"
        f"Memory is the peak resident size of the command's largest process.\n{cut}"
    )


if __name__ == "__main__":
    sys.exit(main())
