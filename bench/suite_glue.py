"""From a first look to a model: tables, inferred schemas, hexadecimal ids, times and vocabularies."""

import statistics
import warnings
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import rowcast as rc
from harness import Bench, Timer, against, check_equal, drain, rates, timer
from workloads import BATCH, WORKLOADS


def _streaming(path: Path, schema: rc.Schema) -> Timer:
    return timer(lambda: drain(rc.Reader(path, schema, batch_size=BATCH)))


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
        rates(path, _streaming(path, inferred), _streaming(path, written)),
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
        rates(path, _streaming(path, hexadecimal), _streaming(path, hashed)),
        0.8,
    )
    counts = (
        partial(count, path, hashed, "rest", max_size=100_000)
        for count in (rc.vocabularies, rc.vocabulary)
    )
    _add(bench, "26 vocabularies", "one for all", rates(path, *map(timer, counts)), 0.8)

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


def _table(bench: Bench, source: Path) -> float:
    """The peers are told the dialect, and infer their types from as much as they need."""
    import pyarrow.csv

    schema = rc.infer(source)
    header, rows = b"", source.read_bytes().rstrip(b"\r\n") + b"\n"
    if schema.header:
        header, rows = rows[: rows.index(b"\n") + 1], rows[rows.index(b"\n") + 1 :]
    path = bench.folder / "table.txt"
    path.write_bytes(header + rows * int(bench.megabytes * 1e6 / len(rows) + 1))
    options: dict[str, Any] = {
        "separator": schema.delimiter,
        "has_header": schema.header,
        "decimal_comma": schema.decimal == ",",
    }
    try:
        frame = pl.read_csv(path, **options)
    except pl.exceptions.ComputeError:
        options["infer_schema_length"] = rows.count(b"\n")
        frame = pl.read_csv(path, **options)
    frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    for ours, theirs in zip(pl.DataFrame(rc.table(path)), frame, strict=True):
        # Polars keeps the spaces that rowcast trims, and so reads such numbers as text.
        theirs = (
            theirs.str.strip_chars(" ") if schema.trim and theirs.dtype == pl.String else theirs
        )
        if not ours.equals(theirs.cast(ours.dtype)):
            raise AssertionError(f"{source.name}: column {ours.name} differs")
    arrow = partial(
        pyarrow.csv.read_csv,
        path,
        pyarrow.csv.ReadOptions(autogenerate_column_names=not schema.header),
        pyarrow.csv.ParseOptions(schema.delimiter, newlines_in_values=b'"' in rows),
        pyarrow.csv.ConvertOptions(decimal_point=schema.decimal),
    )
    speeds = rates(
        path,
        timer(lambda: pl.DataFrame(rc.table(path))),
        timer(partial(pl.read_csv, path, **options)),
        timer(arrow),
    )
    row = {"file": source.name, **dict(zip(("rc.table", "Polars", "Arrow"), speeds, strict=True))}
    bench.add("Real files to a dataframe, MB/s", row | against(speeds[0] / max(speeds[1:]), 1.2))
    return speeds[0] / max(speeds[1:])


def run(bench: Bench) -> None:
    _fields(bench)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "rowcast: dropped")
        ratios = [_table(bench, source) for source in bench.real_files]
    if ratios:
        bench.add("Their median", against(statistics.median(ratios), 3.5))
