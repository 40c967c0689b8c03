"""The records of each workload, drawn from public data that Debian packages."""

import csv
import gzip
import string
import subprocess
from collections.abc import Iterable, Iterator
from itertools import islice, product
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

Masses = NDArray[np.integer]
# Tiles with fewer colours are left out: plain sky matches all other plain sky.
FEWEST_COLOURS = 4
TILE_TRACE = 40
SIGNATURE_COLOURS = 16
# The pixels of each red, green and blue.
Signature = dict[tuple[int, ...], int]


def glosses(debs: Path) -> Iterable[str]:
    """Return the 117,659 definitions of WordNet 3.0 (Princeton University)."""
    files = sorted((unpack(debs, "wordnet-base") / "wordnet").glob("data.*"))
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return (line.split("|", 1)[1] for line in lines if line[0] != " ")


def gcide(debs: Path) -> Iterable[str]:
    """Return the entries of the GNU Collaborative International Dictionary of English."""
    path = unpack(debs, "dict-gcide") / "dictd/gcide.dict.dz"
    texts = [""]
    for line in gzip.decompress(path.read_bytes()).decode("latin-1").split("\n"):
        if line[:1].strip():
            texts.append("")
        texts[-1] += " " + line
    return texts


def vendors(debs: Path) -> Iterable[str]:
    """Return the distinct names and addresses in the IEEE's MAC address registries."""
    names: list[str] = []
    for path in sorted((unpack(debs, "ieee-data") / "ieee-data").glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file)
            names += (f"{row['Organization Name']} {row['Organization Address']}" for row in rows)
    return dict.fromkeys(" ".join(name.split()) for name in names)


def entries(debs: Path) -> Iterable[str]:
    """Return a million distinct entries of GCIDE and FreeDict's German-English, shuffled."""
    texts = []
    for name in ("freedict-deu-eng", "freedict-eng-deu", "gcide"):
        folder = unpack(debs, f"dict-{name}") / "dictd"
        raw = gzip.decompress((folder / f"{name}.dict.dz").read_bytes())
        for line in (folder / f"{name}.index").read_bytes().splitlines():
            start, size = map(_dictd_number, line.split(b"\t")[-2:])
            texts.append(" ".join(raw[start : start + size].decode(errors="replace").split()))
    distinct = list(dict.fromkeys(filter(None, texts)))
    return (distinct[row] for row in _million_rows(len(distinct)))


def fashion(debs: Path, side: int = 7, count: int | None = None) -> Masses:
    """Return `count` of the 70,000 images of Fashion-MNIST (Zalando), with `side` bins a side."""
    folder = unpack(debs, "dataset-fashion-mnist") / "datasets/fashion-mnist"
    files = sorted(folder.glob("*images*"))
    raw = b"".join(gzip.decompress(file.read_bytes())[16:] for file in files)
    pixels = np.frombuffer(raw, np.uint8).reshape(-1, side, 28 // side, side, 28 // side)[:count]
    return np.reshape(pixels.sum(axis=(2, 4), dtype=int), (-1, side * side))


def tiles(debs: Path) -> Masses:
    """Return the 4 x 4 x 4 RGB histograms of 64 x 64 tiles of MATE's nature photos."""
    photos = sorted(_mate_photos(debs))
    return np.concatenate(
        [_tile_histograms(photo, side=64, step=16, trace=TILE_TRACE) for photo in photos]
    )


def patches(debs: Path) -> Masses:
    """Return a million distinct histograms of 32 x 32 tiles of MATE and KDE photos, shuffled."""
    kde = unpack(debs, "plasma-workspace-wallpapers")
    photos = sorted([*_mate_photos(debs), *kde.glob("wallpapers/*/contents/images/2560x1600.jpg")])
    histograms = [_tile_histograms(photo, side=32, step=4, trace=10) for photo in photos]
    distinct = np.unique(np.concatenate(histograms), axis=0)
    return distinct.take(_million_rows(len(distinct)), axis=0)


def colour_signatures(debs: Path, count: int) -> Iterator[Signature]:
    """Return the 64 x 64 tiles that `tiles` counts, shuffled, each cut down to 16 colours."""
    photos = [Image.open(path).convert("RGB") for path in sorted(_mate_photos(debs))]
    tiles = [
        (photo, (left, top, left + 64, top + 64))
        for photo in photos
        for left, top in product(*(range(0, side - 63, 16) for side in photo.size))
    ]
    order = np.random.RandomState(0).permutation(len(tiles))
    crops = (photo.crop(box) for photo, box in map(tiles.__getitem__, order))
    signatures = (_signature(crop) for crop in crops if _is_colourful(crop))
    return islice((colours for colours in signatures if len(colours) == SIGNATURE_COLOURS), count)


def _is_colourful(tile: Image.Image) -> bool:
    masses = np.bincount((np.asarray(tile) // 64 @ [16, 4, 1]).ravel())
    return bool((masses > TILE_TRACE).sum() >= FEWEST_COLOURS)


def _signature(tile: Image.Image) -> Signature:
    pixels = np.asarray(tile.quantize(SIGNATURE_COLOURS).convert("RGB")).reshape(-1, 3)
    colours, counts = np.unique(pixels, axis=0, return_counts=True)
    return dict(zip(map(tuple, colours.tolist()), counts.tolist(), strict=True))


def unpack(debs: Path, package: str) -> Path:
    """Return the usr/share folder of a Debian package, unpacked but not installed."""
    root = debs / package
    if not (root / "usr").exists():
        root.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "-qq", "download", package], cwd=root, check=True)
        subprocess.run(["dpkg", "-x", next(root.glob("*.deb")), root / "partial"], check=True)
        (root / "partial/usr").rename(root / "usr")
    return root / "usr/share"


def _dictd_number(field: bytes) -> int:
    """Decode an offset or a length in a dictd index, which is in base 64."""
    digits = (string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/").encode()
    return sum(digits.index(digit) << 6 * place for place, digit in enumerate(reversed(field)))


def _million_rows(count: int) -> NDArray[np.integer]:
    """Return shuffled row numbers. NumPy never changes RandomState's stream."""
    return np.random.RandomState(0).choice(count, 1_000_000, replace=False)


def _mate_photos(debs: Path) -> Iterable[Path]:
    return unpack(debs, "mate-backgrounds").glob("backgrounds/mate/nature/*.jpg")


def _tile_histograms(photo: Path, side: int, step: int, trace: int) -> Masses:
    """Count each tile's colours; one on no more than `trace` pixels leaves a tile plain."""
    colours = np.asarray(Image.open(photo).convert("RGB")) // 64 @ [16, 4, 1]
    windows = sliding_window_view(colours, (side, side))[::step, ::step]
    masses = np.array([np.bincount(tile.ravel(), minlength=64) for row in windows for tile in row])
    return np.asarray(masses[(masses > trace).sum(axis=1) >= FEWEST_COLOURS], np.int16)
