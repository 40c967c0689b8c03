"""Time commands."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.answers import CaseError

Command = Sequence[str | Path | float]
METER = Path(__file__).with_name("meter.py")
# A command is not run again once its runs have taken this long.
ENOUGH_SECONDS = 10


@dataclass(frozen=True)
class Run:
    """A finished command. Memory is that of its largest process; both sizes are peaks, in bytes."""

    seconds: float
    cpu_seconds: float
    memory: int
    disk: int
    folder: Path

    @property
    def stdout(self) -> Path:
        """The file that holds what it printed."""
        return self.folder / "stdout"

    @property
    def stderr(self) -> str:
        """Its messages."""
        return (self.folder / "stderr").read_text(errors="replace")


def measure(command: Command, scratch: Path, runs: int, enough_seconds: float) -> Run:
    """Return the fastest of up to `runs` runs, with the highest peaks of any.

    Each run has a new folder under `scratch` as its working directory and its TMPDIR.
    """
    words = [str(word) for word in command]
    done = [_run_once(words, scratch)]
    while len(done) < runs and sum(run.seconds for run in done) < enough_seconds:
        done.append(_run_once(words, scratch))
    best = min(done, key=lambda run: run.seconds)
    memory, disk = max(run.memory for run in done), max(run.disk for run in done)
    return Run(best.seconds, best.cpu_seconds, memory, disk, best.folder)


def _run_once(words: list[str], scratch: Path) -> Run:
    folder = Path(mkdtemp(dir=scratch))
    report = folder / "meter.json"
    with (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
        status = subprocess.call(
            [sys.executable, "-I", "-S", METER, report, *words],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)},
        )
    if status != 0:
        last_words = (folder / "stderr").read_text(errors="replace")[-2000:].strip()
        message = f"`{shlex.join(words)}` failed:\n{last_words}"
        raise CaseError(message)
    return Run(**json.loads(report.read_text()), folder=folder)
