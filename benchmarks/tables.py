"""Tables of names and addresses, drawn from the words of the vendors."""

import csv
import logging
import random
from collections.abc import Iterable
from pathlib import Path

from benchmarks import sources
from benchmarks.workloads import whole_or_absent

ROWS = 100_000
SHARED = 0.7
REGIONS = 100
log = logging.getLogger(__name__)


def build(folder: Path, records: int | None = None) -> tuple[Path, Path]:
    """Return two tables. The first rows of both are the same firms, with typing errors."""
    rows = records or ROWS
    ours, theirs = (folder / f"firms-{rows}-{side}.csv" for side in ("ours", "theirs"))
    if theirs.exists():
        return ours, theirs
    log.info("building %s", theirs)
    words = [word for text in sources.vendors(folder / "debs") for word in text.split()]
    words = [word for word in words if word.isalpha()]
    draw = random.Random(0)  # noqa: S311

    def firm() -> list[str]:
        name, street, town = (" ".join(draw.choices(words, k=count)) for count in (3, 2, 1))
        return [name, f"{draw.randint(1, 999)} {street}", f"{draw.randrange(10**5):05} {town}"]

    def mistyped(cell: str) -> str:
        place = draw.randrange(len(cell))
        return cell[:place] + draw.choice(["", "e", cell[place]]) + cell[place + 1 :]

    firms = [firm() for _ in range(rows)]
    shared = [list(map(mistyped, cells)) for cells in firms[: int(rows * SHARED)]]
    _write(ours, firms)
    _write(theirs, shared + [firm() for _ in range(rows - len(shared))])
    return ours, theirs


def _write(path: Path, firms: Iterable[list[str]]) -> None:
    with whole_or_absent(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        rows = ([row, *cells, row % REGIONS] for row, cells in enumerate(firms))
        csv.writer(file).writerows([["id", "name", "street", "town", "region"], *rows])
