"""Turns a call on data in memory into one on files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from simjoin._command import is_list
from simjoin._sides import Data, Options, Side, side_of, write_table

ANSWERS_OF_ROWS = ("groups", "transitive", "unique", "unmatched", "link")


@dataclass
class Staged:
    """A call whose data is all in files."""

    sides: list[Side]
    options: Options
    # The result gets its original rows from the frames, with their types.
    shows_rows: bool


def stage(measure: str, data: Data, other: Data, options: Options, folder: Path) -> Staged:
    """Write what is not in files yet to `folder`, each under the name of its argument."""
    sides = {"data": side_of(data, options, folder / "data")}
    if other is not None:
        own = {name.removeprefix("with_"): options[name] for name in options if "with_" in name}
        sides["other"] = side_of(other, options | own, folder / "other")

    shows_both = options.get("link") and not options.get("unmatched")
    shown = sides.values() if shows_both else [sides["data"]]
    shows_rows = (
        bool(options.get("show"))
        and any(map(options.get, ANSWERS_OF_ROWS))
        and "output" not in options
        and all(side.is_numbered for side in shown)
    )
    is_shown = bool(options.get("show")) and not shows_rows
    for name, side in sides.items():
        path = folder / f"{name}.parquet"
        write_table(side, path, has_masses=measure == "emd", is_shown=is_shown)

    options = sides["data"].options | {"show": is_shown}
    if other is not None:
        options["other"] = sides["other"].paths
        if "id" in sides["other"].options:
            options["with_id"] = sides["other"].options["id"]
    for name in ("bins", "costs"):
        if is_list(options.get(name)):
            np.savetxt(path := folder / f"{name}.csv", np.asarray(options[name]), delimiter=",")
            options[name] = path
    if options.get("dry_run") and any(folder.iterdir()):
        message = "dry_run needs files, as its script runs when data in memory is gone"
        raise ValueError(message)
    return Staged(list(sides.values()), options, shows_rows)
