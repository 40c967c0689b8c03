"""Exact similarity joins on frames, arrays and files.

Each function runs the `simjoin` command, and its keywords are that command's options:
`with_text` is `--with-text`, and `other` is `--with`.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from simjoin import _command, _inputs, _results
from simjoin._command import JoinError
from simjoin._options import CosineOptions, EmdOptions, JaccardOptions
from simjoin._results import Frame
from simjoin._sides import Data

__all__ = ["JoinError", "cosine", "emd", "jaccard"]


def cosine(data: Data, *, other: Data = None, **options: Unpack[CosineOptions]) -> Frame:
    """Join names, texts or vectors by their cosine similarity.

    `data` and `other` are each a pandas or polars frame, an Arrow table, a NumPy array, a SciPy
    sparse matrix, a list of strings, or paths. The result is a frame of the same kind, or else of
    pandas; pairs have the columns `left`, `right` and `score`. With `output`, there is no result.
    """
    return _join("cosine", data, other, dict(options))


def jaccard(data: Data, *, other: Data = None, **options: Unpack[JaccardOptions]) -> Frame:
    """Join documents by the share of their runs of words that both have. See `cosine`."""
    return _join("jaccard", data, other, dict(options))


def emd(data: Data, *, other: Data = None, **options: Unpack[EmdOptions]) -> Frame:
    """Join histograms, measurements or photos by their Earth Mover's Distance. See `cosine`."""
    return _join("emd", data, other, dict(options))


def _join(measure: str, data: Data, other: Data, options: dict[str, Any]) -> Frame:
    options = {name: value for name, value in options.items() if value is not None}
    with TemporaryDirectory(prefix="simjoin-") as name:
        folder = Path(name)
        staged = _inputs.stage(measure, data, other, options, folder)
        paths = staged.sides[0].paths
        if "output" in options or options.get("dry_run"):
            _command.run(measure, paths, staged.options, folder)
            return None
        answer = folder / "answer.parquet"
        _command.run(measure, paths, staged.options | {"output": answer}, folder)
        return _results.read(answer, staged)
