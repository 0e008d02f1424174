"""The schema and the made-up click data that the other examples import.

The data is in Criteo's format: each line has a label, 13 counts and 26 categories, separated by
tabs. In the made-up rows the first category decides the label, so a model learns quickly.
"""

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


def temporary_folder() -> Path:
    """Make a folder that is deleted when the program exits."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return Path(folder.name)


def made_up_rows() -> list[str]:
    rng = np.random.default_rng(0)
    rows = []
    for ids in rng.integers(20, size=(4000, 26)):
        counts = [str(count) if count else "" for count in rng.poisson(3, 13)]
        rows.append(
            "\t".join([str(ids[0] % 2), *counts, *(f"{i:02}{at:06x}" for at, i in enumerate(ids))])
        )
    return rows


def data_file() -> str:
    """Return the path on the command line, or else that of a new file of 4,000 made-up rows."""
    if len(sys.argv) > 1:
        return sys.argv[1]
    path = temporary_folder() / "clicks.tsv"
    path.write_text("\n".join(made_up_rows()) + "\n")
    return str(path)


def log_folder() -> Path:
    """Write the made-up rows as a log, in folders from day=2024-01-01 to day=2024-01-08.

    Each file has a header. From the fifth day on, the files have one more column, `seconds`.
    """
    folder, rows = temporary_folder(), made_up_rows()
    names = ["label", *(f"count_{i}" for i in range(13)), *(f"id_{i}" for i in range(26))]
    for day in range(1, 9):
        lines = ["\t".join(names), *rows[day - 1 :: 8]]
        if day >= 5:
            lines = [f"{line}\t{at % 90 if at else 'seconds'}" for at, line in enumerate(lines)]
        (day_folder := folder / f"day=2024-01-{day:02}").mkdir()
        (day_folder / "part-0.tsv").write_text("\n".join(lines) + "\n")
    return folder
