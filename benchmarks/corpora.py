"""Corpora: folders of JSON Lines shards, with an `id` and a `text` on each line."""

import json
import logging
import random
import tarfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from benchmarks.sources import unpack
from benchmarks.workloads import whole_or_absent

SHARDS = 16
LARGEST_SOURCE_FILE = 256 << 10
ADDED_PAGES = 50_000
PAGE_WORDS = 800
MOST_EDITS = 8
Record = dict[str, str]
log = logging.getLogger(__name__)


def build(folder: Path, name: str, records: int | None = None) -> Path:
    """Return the folder of a corpus, or of its first `records` records."""
    path = folder / (name if records is None else f"{name}-{records}")
    if not path.exists():
        log.info("building %s", path)
        with whole_or_absent(path) as draft:
            _write_shards(draft, islice(SOURCES[name](folder), records))
    return path


def size_of(corpus: Path) -> int:
    """Return its bytes."""
    return sum(shard.stat().st_size for shard in corpus.iterdir())


def _write_shards(folder: Path, records: Iterable[Record]) -> None:
    folder.mkdir(exist_ok=True)
    paths = (folder / f"part-{number:02}.jsonl" for number in range(SHARDS))
    with ExitStack() as stack:
        shards = [stack.enter_context(path.open("w", encoding="utf-8")) for path in paths]
        for row, record in enumerate(records):
            shards[row % SHARDS].write(json.dumps(record, ensure_ascii=False) + "\n")


def _read(corpus: Path) -> Iterator[Record]:
    for shard in sorted(corpus.iterdir()):
        with shard.open(encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def _linux_files(folder: Path, is_wanted: Callable[[tarfile.TarInfo], bool]) -> Iterator[Record]:
    for package in ("linux-source-6.1", "linux-source-6.12"):
        archive = unpack(folder / "debs", package).parent / f"src/{package}.tar.xz"
        with tarfile.open(archive, "r|xz") as members:
            for member in filter(is_wanted, members):
                if member.isfile() and (file := members.extractfile(member)):
                    yield {"id": member.name, "text": file.read().decode(errors="replace")}


def _is_manual(file: tarfile.TarInfo) -> bool:
    return "/Documentation/" in file.name and file.name.endswith((".rst", ".txt", ".yaml"))


def _is_code(file: tarfile.TarInfo) -> bool:
    return file.name.endswith((".c", ".h")) and file.size <= LARGEST_SOURCE_FILE


def _tenth_of_kernels(folder: Path) -> Iterator[Record]:
    """Pick by the path within a release, so that a file stays with its other version."""
    records = _read(build(folder, "kernels"))
    return (one for one in records if random.Random(one["id"].split("/", 1)[1]).random() < 1 / 10)  # noqa: S311


def _with_pages(folder: Path, *, are_alike: bool) -> Iterator[Record]:
    """Add pages of the manuals' words: each drawn anew, or one page with a few words changed."""
    manuals = list(_read(build(folder, "manuals")))
    words = [word for one in manuals[:500] for word in one["text"].split() if word.isalnum()]
    draw = random.Random(0)  # noqa: S311
    first = draw.choices(words, k=PAGE_WORDS)

    def page(number: int) -> Record:
        text = list(first) if are_alike else draw.choices(words, k=PAGE_WORDS)
        for place in draw.sample(range(PAGE_WORDS), draw.randint(1, MOST_EDITS)):
            text[place] = f"{draw.choice(words)}{number}"
        return {"id": f"page-{number}", "text": " ".join(text)}

    return chain(manuals, map(page, range(ADDED_PAGES)))


SOURCES: dict[str, Callable[[Path], Iterator[Record]]] = {
    "manuals": lambda folder: _linux_files(folder, _is_manual),
    "kernels": lambda folder: _linux_files(folder, _is_code),
    "kernels-tenth": _tenth_of_kernels,
    "manuals-and-copies": lambda folder: _with_pages(folder, are_alike=True),
    "manuals-and-pages": lambda folder: _with_pages(folder, are_alike=False),
}
