"""Run a command, then write its times, peak memory and peak disk use as JSON.

usage: python -I -S meter.py REPORT COMMAND...

Linux counts a parent's memory into its child's peak, so commands start from this small process
and not from the benchmark, which holds whole workloads. Its own 10 MiB or so is the floor.
"""

import ctypes
import json
import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.02


def _free_bytes(folder: Path) -> int:
    """Ask the file system: walking the folder would miss files that are open but unlinked."""
    status = os.statvfs(folder)
    return status.f_bfree * status.f_frsize


def main() -> None:
    """Measure the command, and exit with its status."""
    report, command = Path(sys.argv[1]), sys.argv[2:]
    # A process counts only once it is waited for, so adopt those that outlive their parents.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    free = least_free = _free_bytes(report.parent)
    start = time.perf_counter()
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    child = os.posix_spawnp(command[0], command, os.environ, setsigdef=ignored_by_python)
    exited = os.pidfd_open(child)
    while not select.select([exited], [], [], POLL_SECONDS)[0]:
        least_free = min(least_free, _free_bytes(report.parent))
    seconds = time.perf_counter() - start

    _, status = os.waitpid(child, 0)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    times = {"seconds": seconds, "cpu_seconds": usage.ru_utime + usage.ru_stime}
    report.write_text(
        json.dumps(times | {"memory": usage.ru_maxrss * 1024, "disk": free - least_free})
    )
    sys.exit(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    main()
