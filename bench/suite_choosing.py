"""One core: filters, groups and statistics, against a plain pass and the dataframe libraries."""

import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl

import format_workloads
import rowcast as rc
from harness import Bench, against, best_seconds, check_equal, check_same_rows, drain, timer, under
from workloads import WORKLOADS, Workload

_DAYS = 30
_FOLDERS = 100_000
_NAMES = ["day", "draw", *(f"c{at}" for at in range(40))]


def _log(bench: Bench) -> Path:
    """Write clicks with two more columns in front: a rising day, and a random number below 100."""
    path = bench.folder / f"log-{bench.megabytes:g}.tsv"
    if not path.exists():
        lines = bench.file(WORKLOADS["clicks"]).read_bytes().splitlines(keepends=True)
        draws = np.random.default_rng(0).integers(100, size=len(lines))
        rows = (
            b"%d\t%d\t%s" % (at * _DAYS // len(lines), draws[at], line)
            for at, line in enumerate(lines)
        )
        path.write_bytes("\t".join(_NAMES).encode() + b"\n" + b"".join(rows))
    return path


def _with_index(bench: Bench, path: Path) -> None:
    schema = rc.Schema(
        {
            "keys": rc.Number(["day", "draw"]),
            "dense": rc.Number(range(2, 16), default=0),
            "rest": rc.Hash(range(16, 42), 1 << 20),
        }
    )
    folder = bench.folder / "marks"
    shutil.rmtree(folder, ignore_errors=True)
    everything = rc.read(path, schema)
    rc.Reader(path, schema, batch_size=1, index=folder).num_batches()
    day, draw = everything["keys"].T
    for what, condition, kept, most in (
        ("10% at random", ("draw", "<", 10), draw < 10, 0.4),
        ("one day of 30", ("day", "==", 7), day == 7, 0.05),
    ):
        before = sum(each.stat().st_size for each in folder.iterdir())
        chosen = rc.Reader(path, schema, batch_size=1024, index=folder, filters=[condition])
        chosen.num_batches()
        bits = 8 * (sum(each.stat().st_size for each in folder.iterdir()) - before) / len(day)
        check_same_rows(chosen, [{name: array[kept] for name, array in everything.items()}])
        whole = rc.Reader(path, schema, batch_size=1024)
        some, full = best_seconds(*(timer(partial(drain, reader)) for reader in (chosen, whole)))
        row = under("share of a full pass's time", some / full, most) | under("bits a row", bits, 2)
        bench.add("A filter on clicks, with the index", {"keeping": what} | row)


def _without_index(bench: Bench, path: Path) -> None:
    connection = duckdb.connect(config={"threads": 1})
    query = f"select * from read_csv('{path}', delim='\t') where draw < 10"
    jobs: dict[str, Callable[[], pl.DataFrame]] = {
        "rc.table": lambda: rc.table(path, filters=[("draw", "<", 10)]).to_polars(),
        "Polars": lambda: pl.scan_csv(path, separator="\t").filter(pl.col("draw") < 10).collect(),
        "DuckDB": lambda: connection.sql(query).pl(),
    }
    ours, *others = (job() for job in jobs.values())
    for theirs in others:
        check_equal(ours.get_columns(), theirs.get_columns())
    seconds = best_seconds(*map(timer, jobs.values()))
    row = {name: path.stat().st_size / each / 1e6 for name, each in zip(jobs, seconds, strict=True)}
    bench.add(
        "Keeping 10% of clicks with no index, MB/s",
        row | against(min(seconds[1:]) / seconds[0], 2.5),
    )


def _groups(bench: Bench) -> None:
    path = bench.file(Workload(format_workloads.letor, 0))
    readers = [
        rc.Reader(path, format_workloads.SCHEMAS["letor"], shuffle=True, **options)
        for options in ({"batch_size": 10, "group": "qid"}, {"batch_size": 1000})
    ]
    check_same_rows(*([{"y": b["y"], "x": b["x"].values} for b in reader] for reader in readers))
    groups, rows = best_seconds(*(timer(partial(drain, reader)) for reader in readers))
    bench.add("Shuffled groups of letor, against shuffled rows", against(rows / groups, 0.8))


def _statistics(bench: Bench) -> None:
    for name, workload in WORKLOADS.items():
        path, schema = bench.file(workload), workload.schema
        gaps = schema.replace(
            {"dense": rc.Number(range(workload.numeric), "float32", default=np.nan)}
        )
        values = rc.read(path, gaps)["dense"].astype(float)
        np.testing.assert_allclose(rc.stats(path, schema)["dense"].std, np.nanstd(values, 0), 1e-9)
        reader = rc.Reader(path, schema, batch_size=1024)
        ours, plain = best_seconds(
            timer(partial(rc.stats, path, schema)), timer(partial(drain, reader))
        )
        bench.add("rc.stats, against Reader", {"workload": name} | against(plain / ours, 0.8))


def _pruning(bench: Bench) -> None:
    root = bench.folder / "partitions"
    if not (root / "done").exists():
        for number in range(_FOLDERS):
            folder = root / "data" / f"day={number // 100}" / f"site={number % 100}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "part-0.csv").write_text(f"x\n{number}\n")
        (root / "done").touch()
    options: dict[str, Any] = {"filters": [("day", "==", 617), ("site", "<", 3)]}
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        found = rc.read(root / "data", rc.Schema({"x": rc.Number("x", "int64")}), **options)
        runs.append(time.perf_counter() - start)
        check_equal([found["x"]], [[61_700, 61_701, 61_702]])
    bench.add("Listing 100,000 partition folders, and reading three", under("s", min(runs), 3))


def run(bench: Bench) -> None:
    path = _log(bench)
    _with_index(bench, path)
    _without_index(bench, path)
    _groups(bench)
    _statistics(bench)
    _pruning(bench)
