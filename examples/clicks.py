"""The examples' data: Criteo's format, a label, 13 counts and 26 categories between tabs."""

import atexit
import sys
import tempfile
from pathlib import Path

import numpy as np

import rowcast as rc

BUCKETS = 1 << 12

SCHEMA = rc.Schema(
    {
        "label": rc.Number(0),
        "counts": rc.Number(range(1, 14), default=0),
        "ids": rc.Hash(range(14, 40), buckets=BUCKETS),
    }
)


def data_file() -> str:
    """The file on the command line, or else 4,000 made-up rows."""
    if len(sys.argv) > 1:
        return sys.argv[1]
    rng = np.random.default_rng(0)
    rows = []
    for ids in rng.integers(20, size=(4000, 26)):
        counts = [str(count) if count else "" for count in rng.poisson(3, 13)]
        rows.append(
            "\t".join([str(ids[0] % 2), *counts, *(f"{i:02}{at:06x}" for at, i in enumerate(ids))])
        )
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name) / "clicks.tsv"
    path.write_text("\n".join(rows) + "\n")
    return str(path)
