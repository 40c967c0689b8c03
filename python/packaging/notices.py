"""Writes the licence notices of the crates in the programs: `python notices.py FILE`."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NOTICE = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense|readme\.ijg", re.IGNORECASE)
# The C libraries that come inside crates keep theirs this deep.
PATTERNS = ("*", "*/*", "*/*/*")
RULE = "=" * 79


def write(path: Path) -> None:
    """Write each text once, under the crates that it came with."""
    crates_by_text = defaultdict(list)
    for crate in _linked_crates():
        name = f"{crate['name']} {crate['version']} ({crate['license']})"
        authors = ", ".join(crate["authors"]) or "its authors"
        bare = f"By {authors}. It comes with no text but the name of its licence."
        for text in _texts(Path(crate["manifest_path"]).parent) or [bare]:
            crates_by_text[text].append(name)
    sections = (
        "\n".join([RULE, *crates, RULE, "", text, ""]) for text, crates in crates_by_text.items()
    )
    head = "simjoin's programs hold code from these crates, and from the C libraries in them.\n\n"
    path.write_text(head + "\n".join(sections), encoding="utf-8")


def _linked_crates() -> list[dict[str, Any]]:
    host = _output("rustc", "--print", "host-tuple").strip()
    options = ("--format-version=1", "--locked", f"--filter-platform={host}")
    crates = json.loads(_output("cargo", "metadata", *options))["packages"]
    tree = _output("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    return [crate for crate in crates if (crate["name"], f"v{crate['version']}") in linked]


def _texts(folder: Path) -> list[str]:
    files = sorted(file for pattern in PATTERNS for file in folder.glob(pattern))
    # Where a library offers the GPL, that is as one choice, or for tools that are not built.
    notices = [file for file in files if NOTICE.match(file.name) and file.is_file()]
    texts = (file.read_text("utf-8", "replace").strip() for file in notices if file.suffix != ".rs")
    return [text for text in dict.fromkeys(texts) if not text.startswith("GNU ")]


def _output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


if __name__ == "__main__":
    write(Path(sys.argv[1]))
