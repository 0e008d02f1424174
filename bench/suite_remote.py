"""Reading from a slow server. It shares two cores and a network namespace with the reader."""

import json
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rowcast as rc
import slow_store
from harness import Bench, against, digest, drain, on_cores, rates, timer, under
from processes import LOOPBACK_ONLY, Process
from slow_server import PORT
from workloads import BATCH, WORKLOADS

_URL = f"http://127.0.0.1:{PORT}/clicks"


def _sent() -> int:
    return int(urllib.request.urlopen(f"http://127.0.0.1:{PORT}/sent").reason)


def _rows(path: Path, ours: Process) -> Iterator[dict[str, Any]]:
    sizes = {"shuffle_block": 1 << 20, "shuffle_window": 1 << 28}
    for name, options in {"in order": {}, "shuffled": {"shuffle": True}}.items():
        local = ours.run("Reader", path, "clicks", 2, check=True, **options, **sizes)["checksum"]
        if ours.run("Reader", _URL, "clicks", 2, check=True, **options)["checksum"] != local:
            raise AssertionError("the URL gives other batches than the file")
        (speed,) = rates(path, ours.timer("Reader", _URL, "clicks", 2, **options))
        ours.run("first batch", _URL, "clicks", 2, shard=(0, 8), **options)
        with Process() as rank:
            before = _sent()
            rank.run("Reader", _URL, "clicks", 2, shard=(3, 8), **options)
            share = (_sent() - before) / (path.stat().st_size / 8)
        with Process() as rank:
            first = rank.run("first batch", _URL, "clicks", 2, shard=(0, 2), **options)["seconds"]
        row = {"pass": name, "MB/s": speed, "target": against(speed, 500)["target"]}
        yield (
            row
            | under("a rank of 8 fetches, times its share", share, 1.15)
            | under("s to a rank's first batch", first, 2)
        )


def _synchronous(path: Path) -> dict[str, Any]:
    schema = WORKLOADS["clicks"].schema
    reader = rc.Reader(f"slow://{path}", schema, batch_size=BATCH, shuffle=True, threads=2)
    if digest(reader) != digest(rc.Reader(path, schema, batch_size=BATCH)):
        raise AssertionError("the store gives other rows than the file")
    slow_store.fetched.clear()
    drain(reader)
    share = sum(slow_store.fetched) / path.stat().st_size
    (speed,) = rates(path, timer(lambda: drain(reader), 2))
    row = {"MB/s": speed, "target": against(speed, 500)["target"]}
    return row | under("fetched, times its size", share, 1.15)


def run(bench: Bench) -> None:
    path = bench.copies(WORKLOADS["clicks"], 16)
    with on_cores(2):
        printed = subprocess.check_output([*LOOPBACK_ONLY, sys.executable, __file__, str(path)])
    for row in json.loads(printed):
        bench.add("1 GB of clicks over HTTP, at 30 ms an answer and 80 MB/s a connection", row)
    with on_cores(2):
        bench.add("The same from a synchronous fsspec file system, shuffled", _synchronous(path))


if __name__ == "__main__":
    command = [sys.executable, str(Path(__file__).with_name("slow_server.py")), sys.argv[1]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout is not None and server.stdout.readline()
            with Process() as process:
                print(json.dumps(list(_rows(Path(sys.argv[1]), process))))
        finally:
            server.terminate()
