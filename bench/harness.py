"""Timing, checking and reporting."""

import os
import time
from collections import deque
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


def seconds(run: Callable[[], object], fewest: int = 2, budget: float = 0.6) -> float:
    """The best of as many runs as fit in `budget` seconds, and at least `fewest`.

    The last two results are kept, so that no run is handed the memory of the one before. The first
    three runs may then be the machine's first touch of their pages, and seldom count to the budget.
    """
    times: list[float] = []
    kept: deque[object] = deque(maxlen=2)
    while len(times) < fewest or (sum(times[3:]) < budget and sum(times) < 6 * budget):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        kept.append(result)
    return min(times)


def rate(run: Callable[[], object], size: int | Path) -> float:
    """MB of text a second."""
    return (size.stat().st_size if isinstance(size, Path) else size) / seconds(run) / 1e6


def drain(batches: Iterable[object]) -> None:
    deque(batches, maxlen=0)


def check_equal(ours: Any, theirs: Any) -> None:
    for mine, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(mine, other)


@dataclass
class Bench:
    folder: Path
    megabytes: float
    real_files: list[Path]
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def file(self, workload: Workload) -> Path:
        return workload.write(self.folder, self.megabytes)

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
