"""The command line of the two cosine peers."""

import argparse


def parse(description: str | None) -> argparse.Namespace:
    """Return the file, the threshold and the rows to match."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("path")
    parser.add_argument("threshold", type=float)
    parser.add_argument(
        "--rows",
        type=int,
        help="match only the first ROWS rows, and end stderr with the seconds the rest would take",
    )
    return parser.parse_args()
