"""Timing, checking and reporting for the suites. A "peer" is what rowcast is compared with."""

import gzip
import os
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import rowcast as rc
from workloads import BATCH, Workload

CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Pin this thread, and the threads that it starts, to `count` cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


# A timer runs a job once, and returns the seconds that it took.
Timer = Callable[[], float]

_MIN_ROUNDS, _MAX_ROUNDS = 3, 7
_BUDGET_SECONDS = 4


def timer(
    run: Callable[[], Any], cores: int = 1, check: Callable[[Any], object] | None = None
) -> Timer:
    """Make a timer for `run`. It keeps every result, so no run reuses an earlier one's pages."""
    kept = []

    def once() -> float:
        with on_cores(cores):
            start = time.perf_counter()
            kept.append(run())
            elapsed = time.perf_counter() - start
        if check is not None:
            check(kept[-1])
        return elapsed

    return once


def best_seconds(*timers: Timer) -> list[float]:
    """Return each timer's best time. They take turns, so that noise affects all of them alike."""
    rounds: list[list[float]] = []
    end = time.perf_counter() + _BUDGET_SECONDS
    while len(rounds) < _MIN_ROUNDS or (len(rounds) < _MAX_ROUNDS and time.perf_counter() < end):
        rounds.append([once() for once in timers])
    return list(map(min, zip(*rounds, strict=True)))


def paired_ratio(ours: Timer, theirs: Timer, pairs: int = 21) -> float:
    """Return the median speed-up of `ours` over pairs of runs, alternating which goes first."""
    ratios = []
    for pair in range(pairs):
        first, second = (once() for once in (ours, theirs)[:: 1 if pair % 2 else -1])
        ratios.append(second / first if pair % 2 else first / second)
    return float(np.median(ratios))


def rates(size: int | Path, *timers: Timer) -> list[float]:
    """Return each timer's best rate in MB/s, for `size` bytes or the size of that file."""
    count = size.stat().st_size if isinstance(size, Path) else size
    return [count / best / 1e6 for best in best_seconds(*timers)]


def seconds_waited(items: Iterable[Any], use: Callable[[Any], object]) -> float:
    """Time the iteration of `items`, but not `use`. Work in the background would go uncounted."""
    waited, start = 0.0, time.perf_counter()
    for item in items:
        waited += time.perf_counter() - start
        use(item)
        start = time.perf_counter()
    return waited + time.perf_counter() - start


def gzipped(path: Path) -> Path:
    """Return a gzipped copy of the file, which later runs reuse."""
    packed = path.with_suffix(".gz")
    if not packed.exists():
        packed.write_bytes(gzip.compress(path.read_bytes(), 6))
    return packed


def _status_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def resident_bytes() -> int:
    return _status_bytes("VmRSS")


def peak_bytes() -> int:
    """Return this process's peak memory. getrusage would include the peak of its parent."""
    return _status_bytes("VmHWM")


def drain(batches: Iterable[object]) -> None:
    deque(batches, maxlen=0)


def reader_timer(files: Any, schema: rc.Schema, **options: Any) -> Timer:
    """Time making a Reader and taking all of its batches."""
    options = {"batch_size": BATCH, **options}
    return timer(lambda: drain(rc.Reader(files, schema, **options)))


def check_equal(ours: Any, theirs: Any) -> None:
    for mine, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(mine, other)


def digest(batches: Iterable[dict[str, Any]]) -> dict[str, int]:
    """Return a checksum for each field that ignores the order of rows and how they are batched."""
    sums: Counter[str] = Counter()
    for name, array in (item for batch in batches for item in batch.items()):
        if array.dtype == object:
            sums[name] += sum(map(hash, array.flat))
        else:
            sums[name] += int(array.view(f"u{array.itemsize}").sum(dtype=np.uint64))
        sums["values"] += array.size
    return {name: total % 2**64 for name, total in sums.items()}


def check_same_rows(*passes: Iterable[dict[str, Any]]) -> None:
    first, *others = map(digest, passes)
    if any(other != first for other in others):
        raise AssertionError("the passes give different rows")


@dataclass
class Bench:
    """The settings of a run, and the tables of results that its suites add."""

    folder: Path
    megabytes: float
    real_files: list[Path]
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def file(self, workload: Workload) -> Path:
        return workload.write(self.folder, self.megabytes)

    def copies(self, workload: Workload, count: int) -> Path:
        """Return a file that repeats the workload's file `count` times."""
        once = self.file(workload)
        path = once.with_stem(f"{once.stem}x{count}")
        if not path.exists() or path.stat().st_size != count * once.stat().st_size:
            with path.open("wb") as out:
                out.writelines([once.read_bytes()] * count)
        return path

    def add(self, table: str, row: dict[str, Any]) -> None:
        """Record a row, and print it at once as part of a Markdown table."""
        if table not in self.tables:
            print(f"\n### {table}\n\n| {' | '.join(row)} |\n|{'---|' * len(row)}")
        self.tables.setdefault(table, []).append(row)
        print(f"| {' | '.join(map(_shown, row.values()))} |", flush=True)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return (
            f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
        )
    return "" if value is None else str(value)


def against(ratio: float, target: float | None) -> dict[str, Any]:
    """Return a table's cells for a ratio and its target, marked MISSED if the ratio is lower."""
    verdict = None if target is None else f"{target:g}" + ("" if ratio >= target else " MISSED")
    return {"ratio": ratio, "target": verdict}


def under(name: str, value: float, limit: float) -> dict[str, Any]:
    """Return a table's cells for a value and its limit, marked MISSED if the value is higher."""
    return {name: value, f"limit of {name}": f"{limit:g}" + ("" if value <= limit else " MISSED")}
