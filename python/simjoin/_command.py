"""Runs the command, and passes on what it says in the caller's words."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from simjoin._options import KEYWORDS

WRONG_CALL = 2
# How the command and its option parser start an error, which runs to the end.
ERROR_START = re.compile(r"(simjoin|error): ")
SPELLINGS = {
    "--with": "other",
    "-t": "threshold",
    "-o": "output",
    "INPUT": "data",
    "OTHER": "other",
}


class JoinError(ValueError):
    """The input was refused, or a job failed."""


@cache
def program() -> str:
    """Find the command that came with this package, whether or not its environment is activated."""
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("simjoin") or []:
            if file.name == "simjoin" and Path(str(file.locate())).is_file():
                return str(file.locate())
    return shutil.which("simjoin") or "simjoin"


def run(measure: str, paths: list[str], options: Mapping[str, Any], folder: Path) -> None:
    """Run a join whose staged files are in `folder`. It has ended when this returns or raises."""
    command = [program(), measure, *_flags(options), "--", *paths]
    error = ""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as process:
        try:
            for line in process.stderr or []:
                if error or ERROR_START.match(line):
                    error += line
                else:
                    sys.stderr.write(_reworded(line, options, folder))
                    sys.stderr.flush()
        except BaseException:
            # The command kills its jobs and removes its scratch data, which may take a while.
            process.terminate()
            process.communicate()
            raise
    if process.returncode != 0:
        reason = re.split(r"\n\n(?:Usage:|For more information)", ERROR_START.sub("", error, 1))[0]
        reason = _reworded(reason.strip(), options, folder)
        kind = ValueError if process.returncode == WRONG_CALL else JoinError
        raise kind(reason or f"simjoin ended with status {process.returncode}")


def is_list(value: object) -> bool:
    """Tell whether a keyword was given several values."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _flag(keyword: str) -> str:
    return {"other": "--with", "D": "-D"}.get(keyword, "--" + keyword.replace("_", "-"))


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for keyword, value in options.items():
        if isinstance(value, bool | np.bool_):
            if value:
                yield _flag(keyword)
            elif keyword == "header":
                yield _flag("no_header")
        elif isinstance(value, Mapping):
            yield from (f"{_flag(keyword)}{key}={_word(each)}" for key, each in value.items())
        elif keyword == "grid" and is_list(value):
            yield f"{_flag(keyword)}={'x'.join(map(str, value))}"
        else:
            values = value if is_list(value) else [value]
            yield from (f"{_flag(keyword)}={_word(each)}" for each in values)


def _word(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _reworded(text: str, options: Mapping[str, Any], folder: Path) -> str:
    """Put keywords for options, and for staged files the arguments that they came from."""
    for file in folder.iterdir():
        text = text.replace(str(file), file.stem).replace(file.name, file.stem)
    spellings = {_flag(keyword): keyword for keyword in (*KEYWORDS, *options)} | SPELLINGS

    def reword(found: re.Match[str]) -> str:
        return spellings.get(found["word"] or "", found[0])

    # What stands in double quotes is the user's own text.
    words = r""""[^"\n]*"|(?<![\w/.-])(?P<word>--[a-z][a-z-]*|-[toD]|INPUT|OTHER)\b(?: <[\w.]+>)?"""
    return re.sub(words, reword, text)
