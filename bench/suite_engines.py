"""A scan inside Polars and on Ray, against their own readers."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import polars as pl
from polars.testing import assert_frame_equal

import format_workloads
import rowcast as rc
from harness import Bench, against, gzipped, on_cores, rates, timer
from processes import LOOPBACK_ONLY
from workloads import WORKLOADS, Workload


def _polars(bench: Bench) -> None:
    path = bench.copies(WORKLOADS["floats"], 4)
    names = [f"column_{i}" for i in range(101)]
    some = [names[i] for i in (3, 50, 97)]
    queries = {
        "3 of 101 columns": lambda frame: frame.select(some),
        "The same, where one is below 0": lambda frame: frame.filter(pl.col(some[0]) < 0).select(
            some
        ),
    }
    for name, query in queries.items():

        def ours(query: Any = query) -> Any:
            return query(rc.scan(path).to_polars()).collect()

        def theirs(query: Any = query) -> Any:
            return query(pl.scan_csv(path, has_header=False, new_columns=names)).collect()

        assert_frame_equal(ours(), theirs(), check_exact=True)
        speed, other = rates(path, timer(ours), timer(theirs))
        row = {"query": name, "Scan.to_polars": speed, "pl.scan_csv": other}
        bench.add("Polars queries on floats, MB/s", row | against(speed / other, 1.5))


def _on_ray(*arguments: str) -> list[dict[str, Any]]:
    command = [*LOOPBACK_ONLY, sys.executable, str(Path(__file__).with_name("ray_jobs.py"))]
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "AWS_EC2_METADATA_DISABLED": "true"}
    with on_cores(2):
        done = subprocess.run(
            [*command, *arguments], env=os.environ | quiet, capture_output=True, text=True
        )
    if done.returncode != 0:
        raise RuntimeError(done.stderr[-4000:])
    return list(json.loads(done.stdout.splitlines()[-1]))


def _ray(bench: Bench) -> None:
    floats, clicks, chat = (
        bench.copies(workload, 8)
        for workload in (
            WORKLOADS["floats"],
            WORKLOADS["clicks"],
            Workload(format_workloads.chat, 0),
        )
    )
    packed = gzipped(clicks)
    files = [
        ("floats", floats, floats, ","),
        ("clicks", clicks, clicks, "\t"),
        ("chat", chat, chat, ""),
        ("clicks as one gzip, indexed", packed, clicks, "\t"),
    ]
    jobs = [
        json.dumps([name, str(path), text.stat().st_size, delimiter])
        for name, path, text, delimiter in files
    ]
    for row in _on_ray("race", *jobs):
        bench.add("Ray Data on two cores, MB/s", row)


def _planning(bench: Bench) -> None:
    """Planning reads the head of the first file alone, so the others can be sparse files."""
    folder = bench.folder / "terabyte"
    try:
        for number in range(100_000):
            path = folder / f"day={number // 1000}" / f"{number}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.write(b"0.25,1.5,17,3\n" * (700_000 if number == 0 else 0))
                file.truncate(10**7)
        (row,) = _on_ray("plan", str(folder))
        bench.add("Ray's driver, planning 1 TB in 100,000 files", row)
    finally:
        shutil.rmtree(folder)


def run(bench: Bench) -> None:
    _polars(bench)
    _ray(bench)
    _planning(bench)
