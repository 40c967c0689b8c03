"""A result has the caller's ids and rows, with their types."""

import gzip
import uuid
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import simjoin

TEXTS = ["a b", "c d", "A B"]


@pytest.mark.parametrize(
    "ids",
    [
        pd.Index(["007", "8", "1e3"]),
        pd.Index([3, 2, 1], dtype="uint8"),
        pd.Index([None, 2, 2], dtype="Int64"),
        pd.Index([0.5, 1, 2]),
        pd.Index([1, "one", Decimal("1.0")]),
        pd.Index([uuid.UUID(int=number) for number in range(3)]),
        pd.CategoricalIndex(["x", "y", "z"]),
        pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"),
        pd.MultiIndex.from_tuples([(1, "a"), (1, "b"), (2, "a")]).to_flat_index(),
    ],
)
def test_ids_keep_their_type_as_a_column_and_as_an_index(ids):
    expected = pd.DataFrame({"left": ids[[0]], "right": ids[[2]], "score": 1.0})
    indexed = pd.DataFrame({"text": TEXTS}, index=ids)
    assert_frame_equal(simjoin.cosine(indexed, threshold=1), expected)
    keyed = pd.DataFrame({"key": ids, "text": TEXTS}, index=[5, 5, 5])
    assert_frame_equal(simjoin.cosine(keyed, id="key", threshold=1), expected)
    assert_frame_equal(simjoin.cosine(keyed[:2], id="key", threshold=1), expected[:0])


@pytest.mark.parametrize("options", [{"id": "text"}, {"id": "text", "text": "text"}])
def test_the_compared_column_may_be_the_id(options):
    pairs = simjoin.cosine(pl.DataFrame({"text": TEXTS}), threshold=1, **options)
    assert pairs.rows() == [("a b", "A B", 1)]


def test_an_id_that_only_the_command_finds_is_not_taken_for_a_row_number():
    frame = pl.DataFrame({"My Key": [2, 0, 1], "text": TEXTS})
    alone = simjoin.cosine(frame, id="my_key", threshold=1, unmatched=True, show=True)
    assert alone.rows() == [(0, "0", "c d")]
    with pytest.raises(ValueError, match="My Key"):
        simjoin.cosine(frame, id="lock", threshold=1)


def test_polars_ids_keep_their_type():
    kind = pl.Enum(["x", "y", "z"])
    frame = pl.DataFrame({"key": pl.Series(["x", "y", "z"], dtype=kind), "text": TEXTS})
    groups = simjoin.cosine(frame, id="key", threshold=1, groups=True)
    assert groups.schema == {"id": kind, "group": kind, "size": pl.Int64}
    assert groups.rows() == [("x", "x", 2), ("z", "x", 2)]


def test_show_gives_the_original_rows():
    frame = pd.DataFrame({"id": [7, 7, 7], "text": TEXTS, "price": [1.5, None, 3]}, index=[4, 5, 6])
    shown = {"id": "id", "threshold": 1, "show": True}
    assert_frame_equal(simjoin.cosine(frame, unique=True, **shown), frame[:2])
    alone = simjoin.cosine(frame, unmatched=True, **shown)
    expected = pd.DataFrame({"id": [7], "id_2": 7, "text": "c d", "price": float("nan")})
    assert_frame_equal(alone, expected)
    assert simjoin.cosine(frame, **shown).iloc[0].tolist() == [7, 7, 1, "a b", "A B"]


def test_links_between_frames_of_two_kinds_show_both_rows():
    ours = pd.DataFrame({"id": [1, 2], "name": ["Kettle KX-1250", "Toaster"]})
    theirs = pl.DataFrame({"id": ["t", "k"], "name": ["toaster", "kettle kx1250"], "cost": [9, 8]})
    links = simjoin.cosine(ours, other=theirs, id="id", link=True, show=True)
    assert list(links) == [
        *["left", "right", "score", "left_id", "left_name"],
        *["right_id", "right_name", "right_cost"],
    ]
    assert links[["left", "right", "right_cost"]].to_numpy().tolist() == [[1, "k", 8], [2, "t", 9]]


def test_a_group_is_named_by_a_known_record_or_a_new_one():
    new = pd.DataFrame({"text": ["c d", "a b", "c d"]}, index=[10, 11, 12])
    known = pd.DataFrame({"text": ["x", "a b"]}, index=[20, 21])
    groups = simjoin.cosine(new, other=known, threshold=1, groups=True).sort_values("id")
    assert groups.to_numpy().tolist() == [
        [10, 10, 2, "new"],
        [11, 21, 1, "known"],
        [12, 10, 2, "new"],
    ]


def test_with_an_output_the_command_writes_the_real_ids():
    frame = pd.DataFrame({"key": ["x", "y", "z"], "text": TEXTS})
    assert simjoin.cosine(frame, id="key", threshold=1, output=Path("pairs.csv.gz")) is None
    assert gzip.decompress(Path("pairs.csv.gz").read_bytes()) == b"left,right,score\nx,z,1\n"
