"""Timing, checking and reporting."""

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

from workloads import Workload

CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """For this thread, and the threads that it starts."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


# Runs something once, and gives the seconds that count.
Timer = Callable[[], float]

_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 7
_MOST_SECONDS = 4


def timer(
    run: Callable[[], Any], cores: int = 1, check: Callable[[Any], object] | None = None
) -> Timer:
    """Every result is kept, so that no run of any library gets the pages of an earlier one."""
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
    """All run equally often, in turns, so that a slow spell of the machine falls on all alike."""
    rounds: list[list[float]] = []
    end = time.perf_counter() + _MOST_SECONDS
    while len(rounds) < _FEWEST_ROUNDS or (
        len(rounds) < _MOST_ROUNDS and time.perf_counter() < end
    ):
        rounds.append([once() for once in timers])
    return list(map(min, zip(*rounds, strict=True)))


def paired_ratio(ours: Timer, theirs: Timer, pairs: int = 21) -> float:
    """How many times faster ours is: the median of pairs of runs, which take turns to go first."""
    ratios = []
    for pair in range(pairs):
        first, second = (once() for once in (ours, theirs)[:: 1 if pair % 2 else -1])
        ratios.append(second / first if pair % 2 else first / second)
    return float(np.median(ratios))


def rates(size: int | Path, *timers: Timer) -> list[float]:
    """MB of text a second."""
    count = size.stat().st_size if isinstance(size, Path) else size
    return [count / best / 1e6 for best in best_seconds(*timers)]


def seconds_waited(items: Iterable[Any], use: Callable[[Any], object]) -> float:
    """For the items alone, which `use` takes off the clock. Nothing may work in the background."""
    waited, start = 0.0, time.perf_counter()
    for item in items:
        waited += time.perf_counter() - start
        use(item)
        start = time.perf_counter()
    return waited + time.perf_counter() - start


def gzipped(path: Path) -> Path:
    """A compressed copy, unless an earlier run left one."""
    packed = path.with_suffix(".gz")
    if not packed.exists():
        packed.write_bytes(gzip.compress(path.read_bytes(), 6))
    return packed


def peak_bytes() -> int:
    """getrusage would give the peak of the process that started this one."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def drain(batches: Iterable[object]) -> None:
    deque(batches, maxlen=0)


def check_equal(ours: Any, theirs: Any) -> None:
    for mine, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(mine, other)


def digest(batches: Iterable[dict[str, Any]]) -> dict[str, int]:
    """The same for the same values in any order and any batches."""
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
    folder: Path
    megabytes: float
    real_files: list[Path]
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def file(self, workload: Workload) -> Path:
        return workload.write(self.folder, self.megabytes)

    def copies(self, workload: Workload, count: int) -> Path:
        """One file that is the workload's so many times over."""
        once = self.file(workload)
        path = once.with_stem(f"{once.stem}x{count}")
        if not path.exists() or path.stat().st_size != count * once.stat().st_size:
            with path.open("wb") as out:
                out.writelines([once.read_bytes()] * count)
        return path

    def add(self, table: str, row: dict[str, Any]) -> None:
        """Print one row of a Markdown table, at once."""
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
    verdict = None if target is None else f"{target:g}" + ("" if ratio >= target else " MISSED")
    return {"ratio": ratio, "target": verdict}


def under(name: str, value: float, limit: float) -> dict[str, Any]:
    return {name: value, f"limit of {name}": f"{limit:g}" + ("" if value <= limit else " MISSED")}
