"""Inferred schemas, hexadecimal ids, times and vocabularies."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import rowcast as rc
from harness import Bench, against, check_equal, rates, reader_timer, timer, under
from processes import run_script
from workloads import WORKLOADS


def _add(bench: Bench, what: str, peer: str, speeds: list[float], target: float | None) -> None:
    row = {"job": what, "rowcast": speeds[0], "against": peer, "which gives": speeds[1]}
    bench.add("Fields and inference, MB/s", row | against(speeds[0] / speeds[1], target))


def _fields(bench: Bench) -> None:
    path = bench.file(WORKLOADS["wide"])
    written = rc.Schema({"x": rc.Number(range(1976)), "y": rc.Number(1976), "w": rc.Number(1977)})
    inferred = rc.infer(path, label=-2, weight=-1)
    check_equal(rc.read(path, inferred).values(), rc.read(path, written).values())
    _add(
        bench,
        "wide, inferred with a label",
        "a written schema",
        rates(path, reader_timer(path, inferred), reader_timer(path, written)),
        None,
    )

    path, hashed = bench.file(WORKLOADS["clicks"]), WORKLOADS["clicks"].schema
    hexadecimal = hashed.replace({"rest": rc.Number(range(14, 40), "int64", base=16, default=0)})
    with path.open() as file:
        first = [int(cell or "0", 16) for cell in file.readline().rstrip("\n").split("\t")[14:]]
    check_equal([rc.read(path, hexadecimal)["rest"][0]], [first])
    _add(
        bench,
        "hexadecimal ids",
        "hashed ids",
        rates(path, reader_timer(path, hexadecimal), reader_timer(path, hashed)),
        0.8,
    )
    each, pooled = (
        partial(count, path, hashed, "rest") for count in (rc.vocabularies, rc.vocabulary)
    )
    check_equal([sorted(set().union(*each()))], [sorted(pooled())])
    # max_size is for each list, so 26 lists hold more words, and making their strings dominates.
    limits: dict[str, Any] = {
        "every word": {},
        "min_count=10": {"min_count": 10},
        "max_size=100_000": {"max_size": 100_000},
    }
    for name, limit in limits.items():
        speeds = rates(path, *(timer(partial(count, **limit)) for count in (each, pooled)))
        _add(bench, f"26 vocabularies, {name}", "one for all", speeds, 0.8)

    seconds = np.random.default_rng(0).integers(2**31, size=100_000).tolist()
    path = bench.folder / "times.txt"
    path.write_text(
        "".join(f"{(datetime(1970, 1, 1) + timedelta(seconds=s)).isoformat()}\n" for s in seconds)
        * 32
    )
    ours = partial(rc.read, path, rc.Schema({"t": rc.Time(0, unit="us")}))
    theirs = partial(pl.read_csv, path, has_header=False, schema={"t": pl.Datetime("us")})
    check_equal([ours()["t"]], [theirs()["t"].cast(pl.Int64).to_numpy()])
    _add(bench, "ISO times", "Polars", rates(path, timer(ours), timer(theirs)), 3)


def _large_vocabulary(bench: Bench) -> None:
    words, rows = bench.folder / "words.txt", bench.folder / "words.csv"
    words.write_text("".join(f"user_{i:09}\n" for i in range(10_000_000)))
    rows.write_text("".join(f"user_{i * 97:09}\n" for i in range(100_000)))
    found = run_script("large_vocabulary", 2, words, rows)
    bench.add(
        "10 million words, from the file through a TensorFlow epoch",
        under("s", found["seconds"], 5) | under("more MB", found["MB"], 1000),
    )


def run(bench: Bench) -> None:
    _fields(bench)
    _large_vocabulary(bench)
