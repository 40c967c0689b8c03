"""The keywords' names and types, for editors and type checkers. The command checks their values."""

from collections.abc import Hashable, Mapping, Sequence
from os import PathLike
from typing import TypeAlias, TypedDict

from numpy.typing import ArrayLike

File: TypeAlias = str | PathLike[str]
Column: TypeAlias = Hashable
Columns: TypeAlias = Column | Sequence[Column]
Words: TypeAlias = str | Sequence[str]


class _SharedOptions(TypedDict, total=False):
    threshold: float

    id: Column
    with_id: Column
    weight: Column
    format: str
    with_format: str
    encoding: str
    with_encoding: str
    sheet: str
    with_sheet: str
    delimiter: str
    header: bool
    no_header: bool
    skip_bad: int

    groups: bool
    transitive: bool
    unique: bool
    top: int
    neighbors: int
    link: bool
    unmatched: bool

    output: File
    show: bool
    distinct: bool
    report: File
    max_pairs: int
    stats: File
    quiet: bool

    engine: str
    reducers: int
    memory: str | int
    work_dir: File

    D: Mapping[str, object]
    overwrite: bool
    dry_run: bool
    bin_dir: File
    hadoop: File
    streaming_jar: File


class _TextOptions(_SharedOptions, total=False):
    text: Columns
    with_text: Columns
    vector: Column
    with_vector: Column
    names: bool
    chars: int
    within: Column
    ignore_value: Words


class CosineOptions(_TextOptions, total=False):
    """The options of `simjoin cosine`."""

    partition: str
    segments: int


class JaccardOptions(_TextOptions, total=False):
    """The options of `simjoin jaccard`."""

    contained: bool
    words: int


class EmdOptions(_SharedOptions, total=False):
    """The options of `simjoin emd`."""

    grid: int | str | Sequence[int]
    bins: File | ArrayLike
    costs: File | ArrayLike
    metric: str
    dimensions: int

    describe: str
    confirm_within: int

    value: Columns
    with_value: Columns
    by_column: bool
    period: float
    resolution: int

    partition: str
    projections: int
    cells: int
    cell_bounds: Words
    grouping: str
    bounds: Words


KEYWORDS = {
    *CosineOptions.__annotations__,
    *JaccardOptions.__annotations__,
    *EmdOptions.__annotations__,
}
