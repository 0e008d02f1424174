"""Ray Data's readers beside rowcast's, on one node of two CPUs. It prints rows of JSON."""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import ray
import ray.data

import rowcast as rc
import rowcast.ray
from harness import against, peak_bytes, rates, under

_Read = Callable[[], Any]
# A small object store soon reuses its pages. On a virtual machine, touching a new page is slow.
_STORE_BYTES = 3 << 30


def _timer(read: _Read) -> Callable[[], float]:
    def once() -> float:
        start = time.perf_counter()
        read().materialize()
        return time.perf_counter() - start

    return once


def _peers(path: Path, schema: Any, delimiter: str) -> list[_Read]:
    """Return Ray's reader under each setting that may be fastest. For CSV it is given the types."""
    if not delimiter:
        parsing = pyarrow.json.ParseOptions()
        sizes = [pyarrow.json.ReadOptions(block_size=size << 20) for size in (1, 16)]
        given = [{"read_options": size, "parse_options": parsing} for size in sizes]
        return [
            partial(
                ray.data.read_json,
                str(path),
                file_extensions=None,
                override_num_blocks=1,
                num_cpus=cpus,
                **own,
            )
            for own in [*given, {"lines": True}]
            for cpus in (1, 2)
        ]
    return [
        partial(
            ray.data.read_csv,
            str(path),
            file_extensions=None,
            override_num_blocks=1,
            num_cpus=cpus,
            read_options=pyarrow.csv.ReadOptions(column_names=schema.names, block_size=size << 20),
            parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=schema, strings_can_be_null=True
            ),
        )
        for cpus in (1, 2)
        for size in (1, 16)
    ]


def _whole(read: _Read) -> Any:
    dataset = read()
    dataset.context.execution_options.preserve_order = True
    return pa.concat_tables(ray.get(dataset.to_arrow_refs()))


def _race(name: str, path: Path, size: int, delimiter: str) -> dict[str, Any]:
    index = path.with_name("ray-index")
    shutil.rmtree(index, ignore_errors=True)

    def ours() -> Any:
        if path.suffix != ".gz":
            shutil.rmtree(index, ignore_errors=True)
        return rowcast.ray.read(path, index=index)

    expected = rc.table(path).to_arrow()
    peers = _peers(path, expected.schema, delimiter)
    if _whole(ours) != expected or _whole(peers[0]).cast(expected.schema) != expected:
        raise AssertionError(f"the tables of {name} differ")
    del expected
    best = min(peers, key=lambda peer: _timer(peer)())
    speed, theirs = rates(size, _timer(ours), _timer(best))
    return {"file": name, "rowcast.ray.read": speed, "Ray": theirs} | against(speed / theirs, 3)


def _plan(folder: Path) -> dict[str, Any]:
    """Time all that the driver does before the first task can start."""
    start = time.perf_counter()
    dataset = rowcast.ray.read(folder, rc.Schema({"x": rc.Number(range(4))}, header=False))
    read = dataset._logical_plan.dag
    tasks = read.datasource.get_read_tasks(read.parallelism, data_context=dataset.context)
    held = [ray.put(task) for task in tasks]
    seconds = time.perf_counter() - start
    peak = peak_bytes() / 1e6
    return {"tasks": len(held)} | under("s", seconds, 10) | under("peak MB", peak, 500)


def main(job: str, *arguments: str) -> None:
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            log_to_driver=False,
            _temp_dir=folder,
            object_store_memory=_STORE_BYTES,
        )
        try:
            ray.data.DataContext.get_current().enable_progress_bars = False
            if job == "plan":
                rows = [_plan(Path(arguments[0]))]
            else:
                files = map(json.loads, arguments)
                rows = [_race(name, Path(path), *rest) for name, path, *rest in files]
        finally:
            ray.shutdown()
    print(json.dumps(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
