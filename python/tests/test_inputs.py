"""Each kind of data gives the pairs of a plain computation, or of the same data in a file."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, stats

import simjoin

TEXTS = ["red\tfox", "blue\nwhale", None, "Red fox", "blue whale\\", "NULL", ""]


def rows(frame):
    return list(frame.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (list, pd.DataFrame),
        (tuple, pd.DataFrame),
        (np.array, pd.DataFrame),
        (pd.Index, pd.DataFrame),
        (pd.Series, pd.DataFrame),
        (lambda texts: pd.Series(texts, dtype="category"), pd.DataFrame),
        (lambda texts: pd.DataFrame({"other": 1j, "text": texts}), pd.DataFrame),
        (pl.Series, pl.DataFrame),
        (lambda texts: pl.DataFrame({"text": texts}), pl.DataFrame),
        (pa.array, pa.Table),
        (lambda texts: pa.table({"text": texts}), pa.Table),
    ],
)
def test_texts_give_a_frame_of_the_callers_kind(make, kind):
    expected = {"left": [0, 1], "right": [3, 4], "score": [1.0, 1.0]}
    for data, lines in ((TEXTS, 2), (TEXTS[:3], 0)):
        pairs = simjoin.cosine(make(data), threshold=0.9)
        assert isinstance(pairs, kind)
        table = pa.table(pairs).select(list(expected))
        assert table.equals(pa.table(expected)[:lines])


@pytest.mark.parametrize(
    "make",
    [
        np.asarray,
        np.asfortranarray,
        np.ndarray.tolist,
        sparse.csr_matrix,
        sparse.lil_array,
        lambda vectors: pd.DataFrame({"embedding": list(vectors)}),
        lambda vectors: pl.DataFrame({"embedding": vectors}),
    ],
)
def test_vectors_give_brute_forces_pairs(make):
    vectors = np.random.default_rng(1).normal(size=(200, 5))
    data = make(vectors)
    column = "embedding" if hasattr(data, "columns") else None
    found = pa.table(simjoin.cosine(data, vector=column, threshold=0.95)).to_pandas()
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    scores = np.triu(units @ units.T, 1)
    assert len(found) > 10
    assert found[["left", "right"]].to_numpy().tolist() == np.argwhere(scores >= 0.95).tolist()
    assert np.allclose(found["score"], scores[scores >= 0.95], rtol=0, atol=1e-9)


def test_paths_are_read_where_they_are():
    Path("-a, $b.csv").write_text("id,text\n007,same\n")
    Path("c.csv").write_text("id,text\n008,same\n")
    both = simjoin.jaccard([Path("-a, $b.csv"), Path("c.csv")], id="id", threshold=1)
    assert rows(both) == [("007", "008", 1)]
    ours = pl.DataFrame({"id": [5], "text": ["same"]})
    assert simjoin.cosine(ours, other="-a, $b.csv", id="id", top=1).rows() == [(5, "007", 1)]
    assert simjoin.cosine("c.csv", other=ours, id="id", top=1).rows() == [("008", 5, 1)]


def test_a_list_is_looked_up_in_a_frame():
    known = pd.DataFrame({"first": ["Ann", "Bo"], 0: ["Lee", 7]}, index=["a", "b"])
    found = simjoin.cosine(["bo 7"], other=known, text=["first", 0], neighbors=1)
    assert rows(found) == [(0, "b", 1)]
    found = simjoin.cosine(["7"], other=known, text=0, id="first", neighbors=1)
    assert rows(found) == [(0, "Bo", 1)]


@pytest.mark.parametrize("data", [[], [None], pd.DataFrame({"text": []}), np.empty((0, 3))])
def test_no_records_give_no_pairs(data):
    assert list(simjoin.cosine(data, threshold=0.5)) == ["left", "right", "score"]


def test_histograms_take_their_bins_as_a_shape_or_as_arrays():
    masses = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
    points = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    costs = np.abs(points[:, None] - points).sum(axis=2)
    for ground in ({"grid": (2, 2)}, {"grid": "2x2"}, {"bins": points}, {"costs": costs}):
        for data in (masses, masses.reshape(3, 2, 2), masses > 0, pd.DataFrame(masses)):
            assert rows(simjoin.emd(data, threshold=1, **ground)) == [(0, 1, 1), (0, 2, 1)]
    assert simjoin.emd(pl.DataFrame(masses), grid=4, top=1).rows() == [(0, 1, 1)]
    named = pd.DataFrame(masses, index=["x", "y", "z"])
    assert rows(simjoin.emd(named, grid=4, top=1, show=True)) == [
        ("x", "y", 1, "0 1 0 0", "1 0 0 0")
    ]


def test_measurements_give_scipys_distances_under_their_own_ids():
    days = pd.date_range("2024-01-01", periods=4)
    wide = pd.DataFrame(np.random.default_rng(2).normal(size=(30, 4)), columns=days)
    long = wide.melt(var_name="day")
    for found in (
        simjoin.emd(wide, by_column=True, threshold=9),
        simjoin.emd(long, id="day", value="value", threshold=9),
        simjoin.emd(long.set_index("day"), id="day", value="value", threshold=9),
    ):
        assert rows(found[["left", "right"]]) == list(combinations(days, 2))
        expected = [stats.wasserstein_distance(wide[a], wide[b]) for a, b in combinations(days, 2)]
        assert np.allclose(found["score"], expected)


def test_triples_are_gathered_by_their_ids():
    ratings = pl.DataFrame({"user": [7, 9, 7, 9], "film": list("aabb"), "stars": [1, 2, 2, 4]})
    assert simjoin.cosine(ratings, weight="stars", threshold=0.9).rows() == [(7, 9, 1)]
