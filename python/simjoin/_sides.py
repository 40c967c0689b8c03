"""One argument's data, in files that the command reads.

A table's records go by row number, so that the result can take their ids from the table itself,
whatever their type. Only where rows with one id make one record do ids travel as text.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from simjoin._command import is_list

Data: TypeAlias = Any
Options: TypeAlias = dict[str, Any]

COMPARED = ("text", "vector", "value")
ROW_COLUMN = "__row__"


@dataclass
class Side:
    """The files of one side, and what it takes to give its records back as the caller has them."""

    # With the values that hold for this side.
    options: Options
    paths: list[str] = field(default_factory=list)
    rows: nw.DataFrame[Any] | None = None
    # The kind of frame that the caller gave.
    backend: ModuleType | None = None
    ids: nw.Series[Any] | None = None
    # What the command calls each of the ids, where that is text.
    labels: pa.Array | None = None
    # The command calls each record by its place in `rows`.
    is_numbered: bool = False


def side_of(data: Data, options: Options, stem: Path) -> Side:
    """Write an array at once, and leave a table to `write_table`."""
    if isinstance(data, str | os.PathLike):
        return Side(options, [os.fsdecode(data)])
    if isinstance(data, list | tuple) and data:
        if isinstance(data[0], os.PathLike):
            return Side(options, [os.fsdecode(path) for path in data])
        if is_list(data[0]) and np.asarray(data[0]).dtype.kind in "iuf":
            data = np.asarray(data)
    if hasattr(data, "tocsr"):
        from scipy.sparse import save_npz  # noqa: PLC0415 - only its users have SciPy

        save_npz(path := stem.with_suffix(".npz"), data.tocsr(), compressed=False)
        return Side(options, [str(path)])
    if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
        np.save(path := stem.with_suffix(".npy"), data.view("u1") if data.dtype == bool else data)
        return Side(options, [str(path)])
    return _table_side(data, options)


def _table_side(data: Data, options: Options) -> Side:
    is_plain = isinstance(data, list | tuple | np.ndarray | pd.Index)
    if is_plain:
        data = pd.Series(np.asarray(data) if isinstance(data, pd.Index) else data)
    elif isinstance(data, pa.Array):
        data = pa.chunked_array([data])
    elif isinstance(data, pa.RecordBatch):
        data = pa.table(data)
    rows = nw.from_native(data, eager_only=True, allow_series=True)
    has_columns = not isinstance(rows, nw.Series)
    if not has_columns:
        names = _named(options, COMPARED) or ["text"]
        rows = rows.alias(names[0]).to_frame().with_columns(nw.lit("").alias(n) for n in names[1:])
    side = Side(options, [], rows, None if is_plain else nw.get_native_namespace(rows))

    columns = _columns(rows, options)
    if has_columns and (name := _id_name(columns, options)) is not None:
        # The command has its own ways to find a column, and its own words for a missing one.
        side.ids = columns.get(name)
        side.is_numbered = side.ids is not None and not _gathers_rows(options)
    elif options.get("by_column"):
        side.ids, side.labels = _series(pd.Index(rows.columns)), pa.array(map(str, rows.columns))
    else:
        index = nw.maybe_get_index(rows)
        if index is not None and not index.equals(pd.RangeIndex(len(rows))):
            side.ids = _series(index.to_flat_index())
        side.is_numbered = True
    if "output" in options and (has_columns and "id" in options):
        side.is_numbered = False
    return side


def write_table(side: Side, path: Path, *, has_masses: bool, is_shown: bool) -> None:
    """Write the columns that the command needs, and set the side's `id` to the one to take."""
    if side.rows is None:
        return
    columns, options = _columns(side.rows, side.options), side.options
    id_name, compared = _id_name(columns, options), _named(options, COMPARED)
    used = [*compared, *_named(options, ("within", "weight"))]
    if compared and not is_shown and {*used, *_named(options, ("id",))} <= set(columns):
        columns = {name: column for name, column in columns.items() if name in (*used, id_name)}
    if side.is_numbered and id_name not in (*used, "text"):
        columns.pop(id_name or "", None)
    arrays = {name: _arrow(column) for name, column in columns.items()}

    metadata = None
    if side.is_numbered and (id_name is not None or (has_masses and not compared)):
        arrays = {ROW_COLUMN: pa.array(np.arange(len(side.rows)))} | arrays
        # Without an id, the command takes a frame's index, and else the first mass.
        metadata = {"pandas": json.dumps({"index_columns": [ROW_COLUMN]})}
        side.options = options | ({} if id_name is None else {"id": ROW_COLUMN})
    elif id_name is not None and side.ids is not None and "output" not in options:
        side.labels = arrays[id_name] = _labels(side.ids)
    table = pa.table(arrays, metadata=metadata)
    pq.write_table(table, path, compression="none", use_dictionary=False, write_statistics=False)
    side.paths = [str(path)]


def _columns(rows: nw.DataFrame[Any], options: Options) -> dict[str, nw.Series[Any]]:
    """Include the levels of a pandas index that the options name."""
    columns = {str(name): rows.get_column(name) for name in rows.columns}
    if (index := nw.maybe_get_index(rows)) is not None:
        for level in set(_named(options, ("id", "within", *COMPARED))) & set(index.names):
            columns.setdefault(level, _series(index.get_level_values(level)))
    return columns


def _id_name(columns: dict[str, nw.Series[Any]], options: Options) -> str | None:
    if "id" in options:
        return str(options["id"])
    is_triples = _gathers_rows(options) and not (options.get("by_column") or "value" in options)
    return ("id" if "id" in columns else next(iter(columns), None)) if is_triples else None


def _gathers_rows(options: Options) -> bool:
    return "value" in options or "weight" in options or options.get("format") == "triples"


def _named(options: Options, keywords: tuple[str, ...]) -> list[str]:
    values = [options[keyword] for keyword in keywords if keyword in options]
    return [str(name) for value in values for name in (value if is_list(value) else [value])]


def _series(index: pd.Index) -> nw.Series[Any]:
    series: nw.Series[Any] = nw.from_native(pd.Series(index), series_only=True)
    return series


def _arrow(column: nw.Series[Any]) -> pa.Array:
    try:
        return column.to_arrow()
    except (pa.ArrowException, OverflowError):
        # pandas lets one column hold values of any type, and of several.
        return pa.array(column.to_native().astype("string"))


def _labels(ids: nw.Series[Any]) -> pa.Array:
    """Return texts that the command gives back unchanged, so without spaces at their ends."""
    encoded = _arrow(ids).dictionary_encode()
    texts = [str(value).strip() for value in encoded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(encoded.indices).fill_null("")
