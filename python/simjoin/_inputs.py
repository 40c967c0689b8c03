"""Writes data in memory as files that the command reads.

A table's ids are replaced by row numbers, so that the result can take them from the table itself,
whatever their type. Only where rows with one id make one record do ids travel as text.
"""

import json
import os
from dataclasses import dataclass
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
ANSWERS_OF_ROWS = ("groups", "transitive", "unique", "unmatched", "link")
ROW_COLUMN = "__row__"


@dataclass
class Side:
    """What is needed to give a side's records back as the caller knows them."""

    paths: list[str]
    rows: nw.DataFrame[Any] | None = None
    # The kind of frame that the caller gave.
    backend: ModuleType | None = None
    ids: nw.Series[Any] | None = None
    # What the command calls each of the ids, unless that is its row number.
    labels: pa.Array | None = None
    # It has no ids but row numbers, which the command may take for texts.
    is_numbered: bool = False


@dataclass
class Staged:
    """A call whose data is all in files."""

    sides: list[Side]
    options: Options
    # The result gets its original rows from the frames, with their types.
    shows_rows: bool

    @property
    def paths(self) -> list[str]:
        """Return the files of the left side."""
        return self.sides[0].paths


def stage(measure: str, data: Data, other: Data, options: Options, folder: Path) -> Staged:
    """Write what is not in files yet to `folder`, each under the name of its argument."""
    given = {"data": (data, options)}
    if other is not None:
        own = {name.removeprefix("with_"): options[name] for name in options if "with_" in name}
        given["other"] = (other, options | own)
    sides = [_side(source, own, folder / name) for name, (source, own) in given.items()]

    shown_sides = sides if options.get("link") and not options.get("unmatched") else sides[:1]
    shows_rows = (
        bool(options.get("show"))
        and any(map(options.get, ANSWERS_OF_ROWS))
        and not ("output" in options or options.get("by_column") or _gathers_rows(options))
        and all(side.rows is not None for side in shown_sides)
    )
    options = options | ({"show": False} if shows_rows else {})
    for side, (name, (_, own)) in zip(sides, given.items(), strict=True):
        if side.rows is not None:
            path = folder / f"{name}.parquet"
            table = _table(side, side.rows, measure, own | {"show": options.get("show")})
            pq.write_table(
                table, path, compression="none", use_dictionary=False, write_statistics=False
            )
            side.paths = [str(path)]

    for name in ("bins", "costs"):
        if is_list(options.get(name)):
            np.savetxt(path := folder / f"{name}.csv", np.asarray(options[name]), delimiter=",")
            options[name] = path
    if options.get("dry_run") and any(folder.iterdir()):
        message = "dry_run needs files, as its script runs when data in memory is gone"
        raise ValueError(message)
    if other is not None:
        options["other"] = sides[1].paths
    return Staged(sides, options, shows_rows)


def _side(data: Data, options: Options, stem: Path) -> Side:
    """Write an array at once, and leave a table for later."""
    if isinstance(data, str | os.PathLike):
        return Side([os.fsdecode(data)])
    if isinstance(data, list | tuple) and data:
        if isinstance(data[0], os.PathLike):
            return Side([os.fsdecode(path) for path in data])
        if is_list(data[0]) and np.asarray(data[0]).dtype.kind in "iuf":
            data = np.asarray(data)
    if hasattr(data, "tocsr"):
        from scipy.sparse import save_npz  # noqa: PLC0415 - only its users have SciPy

        save_npz(path := stem.with_suffix(".npz"), data.tocsr(), compressed=False)
        return Side([str(path)])
    if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
        np.save(path := stem.with_suffix(".npy"), data.view("u1") if data.dtype == bool else data)
        return Side([str(path)])
    return _table_side(data, options)


def _table_side(data: Data, options: Options) -> Side:
    """Make a list or a series the column that is compared."""
    is_plain = isinstance(data, list | tuple | np.ndarray | pd.Index)
    if is_plain:
        data = pd.Series(np.asarray(data) if isinstance(data, pd.Index) else data)
    elif isinstance(data, pa.Array):
        data = pa.chunked_array([data])
    elif isinstance(data, pa.RecordBatch):
        data = pa.table(data)
    rows = nw.from_native(data, eager_only=True, allow_series=True)
    if isinstance(rows, nw.Series):
        names = _named(options, COMPARED) or ["text"]
        rows = rows.alias(names[0]).to_frame().with_columns(nw.lit("").alias(n) for n in names[1:])
    return Side([], rows, None if is_plain else nw.get_native_namespace(rows))


def _table(side: Side, rows: nw.DataFrame[Any], measure: str, options: Options) -> pa.Table:
    """Return the columns that the command needs, and note in `side` where the ids are."""
    columns = {str(name): rows.get_column(name) for name in rows.columns}
    id_name = str(options["id"]) if "id" in options else None
    if (index := nw.maybe_get_index(rows)) is not None:
        if not index.equals(pd.RangeIndex(len(rows))):
            side.ids = _series(index.to_flat_index())
        for level in set(_named(options, ("id", "within", *COMPARED))) & set(index.names):
            columns.setdefault(level, _series(index.get_level_values(level)))

    named = _named(options, ("id", "within", "weight", *COMPARED))
    if _named(options, COMPARED) and not options["show"] and set(named) <= set(columns):
        columns = {name: columns[name] for name in named}
    if id_name is None and _gathers_rows(options) and not options.get("by_column"):
        id_name = "id" if "id" in columns else next(iter(columns), None)
    if id_name is not None:
        side.ids = columns.get(id_name)

    side.is_numbered = id_name is None
    row_numbers = pa.array(np.arange(len(rows)))
    keeps_ids = "output" in options or _gathers_rows(options)
    arrays = {
        name: row_numbers if name == id_name and not keeps_ids else _arrow(column)
        for name, column in columns.items()
    }
    if options.get("by_column"):
        side.ids, side.labels = _series(pd.Index(rows.columns)), pa.array(list(arrays), pa.string())
    elif "output" not in options and _gathers_rows(options) and side.ids is not None:
        side.labels = arrays[id_name or ""] = _labels(side.ids)
    elif measure == "emd" and id_name is None and not _gathers_rows(options):
        # Otherwise the command would take the first mass for the id.
        as_index = {"pandas": json.dumps({"index_columns": [ROW_COLUMN]})}
        return pa.table({ROW_COLUMN: row_numbers} | arrays, metadata=as_index)
    return pa.table(arrays)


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
