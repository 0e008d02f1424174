"""Synthetic files with the shapes of well-known training sets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import rowcast as rc

BATCH = 1024
BUCKETS = 1 << 20
ROWS_PER_STEP = 512
Rng = np.random.Generator

_PROSE = 'the a good, bad works price. ""new"" café 很好 fast and 12,5 but\n'


def wide(rng: Rng, rows: int) -> Iterator[str]:
    """1,976 one-digit features, a 0/1 label and an integer weight."""
    digits = np.where(rng.random((rows, 1976)) < 0.2, rng.integers(1, 10, (rows, 1976)), 0)
    text = np.full((rows, 2 * 1976), ord(","), np.uint8)
    text[:, ::2] = digits + ord("0")
    for row in text:
        yield f"{row.tobytes().decode()}{rng.integers(2)},{rng.integers(1, 2000)}"


def pixels(rng: Rng, rows: int) -> Iterator[str]:
    """MNIST as CSV: a label and 784 integers from 0 to 255, four in five of them 0."""
    ink = np.repeat(rng.random((rows, 196)) < 0.2, 4, axis=1)
    for row in np.where(ink, rng.integers(1, 256, (rows, 784)), 0).tolist():
        yield f"{rng.integers(10)}," + ",".join(map(str, row))


def floats(rng: Rng, rows: int) -> Iterator[str]:
    """A label and 100 signed decimals of up to six significant digits, 1% of them empty."""
    values = rng.normal(size=(rows, 100)) * 10.0 ** (np.arange(100) % 4 - 1)
    values[rng.random(values.shape) < 0.01] = np.nan
    for row in values.tolist():
        yield f"{rng.integers(2)}," + ",".join("" if v != v else f"{v:.6g}" for v in row)


def higgs(rng: Rng, rows: int) -> Iterator[str]:
    """HIGGS: a label and 28 features, all in numpy.savetxt's default `%.18e`."""
    values = rng.normal(size=(rows, 29)).astype(np.float32)
    values[:, 0] = rng.integers(0, 2, rows)
    for row in values.tolist():
        yield ",".join(f"{v:.18e}" for v in row)


def clicks(rng: Rng, rows: int) -> Iterator[str]:
    """Criteo, tab-separated: a label, 13 counts and 26 hex categories, with gaps."""
    counts = (rng.lognormal(1.5, 1.8, (rows, 13)) - 1.5).astype(int).tolist()
    ids = ((rng.zipf(1.2, (rows, 26)) + np.arange(26)) * 2654435761 % 2**32).tolist()
    for row_counts, row_ids in zip(counts, ids, strict=True):
        cells = [str(c) for c in row_counts] + [f"{i:08x}" for i in row_ids]
        gaps = rng.random(39) < 0.12
        kept = ("" if gap else cell for gap, cell in zip(gaps, cells, strict=True))
        yield f"{rng.integers(2)}\t" + "\t".join(kept)


def reviews(rng: Rng, rows: int) -> Iterator[str]:
    """An id, a rating, a price and quoted prose holding commas, quotes and line breaks."""
    words = np.array(_PROSE.split(" "))
    odds = np.array([8.0] * (len(words) - 1) + [1.0])
    for _ in range(rows):
        prose = " ".join(rng.choice(words, rng.integers(5, 120), p=odds / odds.sum()))
        yield f'{rng.integers(10**9)},{rng.integers(1, 6)},{rng.random() * 200:.2f},"{prose}"'


@dataclass(frozen=True)
class Workload:
    """A generator of rows that have `numeric` columns and then `text` columns, with no header.

    JSON Lines and libsvm workloads use only `make` and `write`, and pass 0 for `numeric`.
    """

    make: Callable[[Rng, int], Iterator[str]]
    numeric: int
    text: int = 0
    delimiter: str = ","
    hashed: bool = False

    @property
    def name(self) -> str:
        return self.make.__name__

    @property
    def schema(self) -> rc.Schema:
        """The schema of the arrays that rowcast and every peer must produce."""
        rest = range(self.numeric, self.numeric + self.text)
        dense = {"dense": rc.Number(range(self.numeric), "float32", default=0)}
        others = {"rest": rc.Hash(rest, BUCKETS) if self.hashed else rc.Text(rest)} if rest else {}
        return rc.Schema({**dense, **others}, delimiter=self.delimiter)

    def write(self, folder: Path, megabytes: float) -> Path:
        """Write a file of at least `megabytes`, unless an earlier run did, and return its path."""
        path = folder / f"{self.name}-{megabytes:g}.txt"
        if not path.exists():
            rng = np.random.default_rng(0)
            with path.with_suffix(".part").open("wb") as out:
                while out.tell() < megabytes * 1e6:
                    out.write("".join(f"{row}\n" for row in self.make(rng, ROWS_PER_STEP)).encode())
            path.with_suffix(".part").rename(path)
        return path


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload(wide, 1978),
        Workload(pixels, 785),
        Workload(floats, 101),
        Workload(higgs, 29),
        Workload(clicks, 14, 26, "\t", hashed=True),
        Workload(reviews, 3, 1),
    )
}
