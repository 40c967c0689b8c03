"""Reads the command's answer into a frame of the caller's kind, with the caller's ids."""

from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from simjoin._inputs import Staged
from simjoin._sides import Side

Frame: TypeAlias = Any
Series: TypeAlias = nw.Series[Any]


def read(path: Path, staged: Staged) -> Frame:
    """Return the answer in a Parquet file."""
    with pq.ParquetFile(path) as file:
        answer = file.read()
    left, right = staged.sides[0], staged.sides[-1]
    backend = left.backend or right.backend or pd
    if staged.shows_rows and staged.options.get("unique"):
        return _rows(left, answer["id"], backend).to_native()

    columns = nw.from_arrow(answer, backend=backend).to_dict()
    is_table = staged.options.get("unique") and staged.options.get("show")
    for name, side in _id_columns(answer.column_names, left, right) if not is_table else []:
        columns[name] = _ids(side, answer[name], backend)
    if staged.options.get("groups") and len(staged.sides) > 1:
        columns["group"] = _groups(answer, left, right, backend)

    if staged.shows_rows:
        for name, side in _id_columns(answer.column_names, left, right):
            if name != "group":
                for own, column in _rows(side, answer[name], backend).to_dict().items():
                    columns[_free(own if name == "id" else f"{name}_{own}", columns)] = column
    frames = (nw.maybe_reset_index(each.alias(name).to_frame()) for name, each in columns.items())
    return nw.concat(frames, how="horizontal").to_native()


def _id_columns(names: list[str], left: Side, right: Side) -> list[tuple[str, Side]]:
    """Go by the first columns, as original ones may have any name."""
    if names[0] == "left":
        return [("left", left), ("right", right)]
    has_groups = names[1:3] == ["group", "size"] and left is right
    return [("id", left), ("group", left)] if has_groups else [("id", left)]


def _places(side: Side, labels: pa.ChunkedArray) -> NDArray[np.int64]:
    if side.labels is not None:
        labels = pc.index_in(labels.cast(pa.string()), side.labels)
    return np.asarray(labels.cast(pa.int64()))


def _ids(side: Side, labels: pa.ChunkedArray, backend: ModuleType) -> Series:
    if side.ids is not None:
        ids = _converted(side.ids[_places(side, labels)].alias("id").to_frame(), backend)
    else:
        table = pa.table({"id": labels.cast(pa.int64()) if side.is_numbered else labels})
        ids = nw.from_arrow(table, backend=backend)
    return ids.get_column("id")


def _rows(side: Side, labels: pa.ChunkedArray, backend: ModuleType) -> nw.DataFrame[Any]:
    assert side.rows is not None  # noqa: S101 - for the type checker
    return _converted(side.rows[_places(side, labels), :], backend)


def _groups(answer: pa.Table, new: Side, known: Side, backend: ModuleType) -> Series:
    """Name each group by a record of the side that its kind says."""
    is_known = np.asarray(pc.equal(answer["kind"], "known"))
    parts = [
        _ids(side, answer["group"].filter(is_own), backend)
        for side, is_own in ((new, ~is_known), (known, is_known))
    ]
    if parts[0].dtype != parts[1].dtype:
        parts = [part.cast(nw.String) for part in parts]
    order = np.argsort(np.argsort(is_known, kind="stable"))
    groups: nw.DataFrame[Any] = nw.concat([part.to_frame() for part in parts])
    return groups.get_column("id")[order]


def _converted(frame: nw.DataFrame[Any], backend: ModuleType) -> nw.DataFrame[Any]:
    if nw.get_native_namespace(frame) is backend:
        return frame
    return nw.from_arrow(nw.maybe_reset_index(frame).to_arrow(), backend=backend)


def _free(name: str, taken: dict[str, Series]) -> str:
    """Add a number to a name that is taken, as the command does."""
    names = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(each for each in names if each not in taken)
