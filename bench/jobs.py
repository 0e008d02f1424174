"""The child of processes.Process. It reads jobs as lines of JSON, and prints each one's costs."""

import functools
import itertools
import json
import os
import sys
import tempfile
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import rowcast as rc
from format_workloads import SCHEMAS
from harness import peak_bytes
from rowcast import _core
from workloads import BATCH, WORKLOADS


@functools.cache
def _schema_of(workload: str) -> rc.Schema:
    if workload != "tokenized reviews":
        return SCHEMAS[workload] if workload in SCHEMAS else WORKLOADS[workload].schema
    from tokenizers import Tokenizer

    tokens = rc.Tokens(3, Tokenizer.from_pretrained("openai-community/gpt2"))
    return rc.Schema({"ids": tokens}, delimiter=",", header=False)


def _reader(files: Any, schema: rc.Schema, **options: Any) -> rc.Reader:
    return rc.Reader(files, schema, **{"batch_size": BATCH, **options})


def _dataset(files: Any, schema: rc.Schema, **options: Any) -> Any:
    import rowcast.tensorflow as rtf

    return rtf.dataset(files, schema, batch_size=BATCH, **options)


def _index(files: Any, schema: rc.Schema) -> Iterator[Any]:
    """Build an index. Only a check reads the batches, which are shuffled so that they use it."""
    folder = tempfile.TemporaryDirectory()
    reader = _reader(files, schema, shuffle=True, index=folder.name)
    reader.num_batches()
    # Naming `folder` keeps the temporary folder alive as long as the generator.
    return (batch for batch in reader if folder)


_JOBS: dict[str, Callable[..., Iterable[Any]]] = {
    "Reader": _reader,
    "rc.read": lambda *given, **options: [rc.read(*given, **options)],
    "rc.read, no schema": lambda files, _: [rc.read(files)],
    "rc.table": lambda files, _: [rc.table(files)],
    "index": _index,
    "first batch": lambda *given, **options: itertools.islice(_reader(*given, **options), 1),
    "rtf.dataset": lambda *given, **options: _dataset(*given, **options).as_numpy_iterator(),
}


@functools.cache
def _dataset_timer(path: str, workload: str) -> Callable[[], float]:
    from tf_peers import dataset_timer

    return dataset_timer(_dataset(path, _schema_of(workload)))


def _arrays(batch: Any) -> Iterator[Any]:
    if not isinstance(batch, dict):
        import pyarrow as pa

        yield from (
            np.array(column.to_pylist(), object) for column in pa.table(batch)[:2000].columns
        )
        return
    for _, value in sorted(batch.items()):
        yield from value if isinstance(value, tuple) else [value]


def _checksum(batches: Iterable[Any]) -> int:
    total = 0
    for array in (array for batch in batches for array in _arrays(batch)):
        data = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
        total = zlib.crc32(data, total)
    return total


def _costs() -> dict[str, float]:
    return {
        "bytes": int(Path("/proc/self/io").read_text().split()[1]),
        "cpu": time.process_time(),
        "caller": time.thread_time(),
        "locked": _core.serial_seconds(),
        "seconds": time.perf_counter(),
    }


def main() -> None:
    # Keep the last results, so that no run reuses the memory of the one before.
    kept: deque[object] = deque(maxlen=2)
    for line in sys.stdin:
        job, files, workload, cores, options = json.loads(line)
        os.sched_setaffinity(0, cores)
        schema, checks = _schema_of(workload), options.pop("check", False)
        if job == "rtf.dataset" and not checks:
            print(json.dumps({"seconds": _dataset_timer(files, workload)()}), flush=True)
            continue
        before = _costs()
        batches = _JOBS[job](files, schema, **options)
        checksum = _checksum(batches) if checks else 0
        if not checks and job != "index":
            deque(batches, maxlen=0)
        costs = {name: after - before[name] for name, after in _costs().items()}
        kept.append(batches)
        costs["peak"] = peak_bytes()
        print(json.dumps({**costs, "checksum": checksum}), flush=True)


if __name__ == "__main__":
    main()
