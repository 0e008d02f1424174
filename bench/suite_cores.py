"""Two cores, and the serial work that would limit more."""

import statistics
from functools import partial
from typing import Any

from format_workloads import tokens
from harness import CORES, Bench, against, paired_ratio, rates, under
from processes import Process, check_same
from workloads import WORKLOADS, Workload

_FILES = WORKLOADS | {"tokens": Workload(tokens, 0), "tokenized reviews": WORKLOADS["reviews"]}


def _side_by_side(processes: list[Process], *job: Any, **options: Any) -> float:
    for process in processes:
        process.start(*job, threads=1, **options)
    return max(float(process.result()["seconds"]) for process in processes)


def _two_cores(bench: Bench, ours: Process, other: Process) -> None:
    """Compare with two independent one-thread readers, the most that a second core can add."""
    for title, job, options in (
        ("Reader", "Reader", {}),
        ("Reader, shuffled,", "Reader", {"shuffle": True}),
        ("rc.read", "rc.read", {}),
    ):
        for name, workload in _FILES.items():
            request = (job, bench.copies(workload, 4), name)
            check_same([ours, other], *request, 2, **options)
            both = ours.timer(*request, 2, **options)
            apart = partial(_side_by_side, [ours, other], *request, 2, **options)
            one, two = rates(request[1], ours.timer(*request, 1, **options), both)
            runs = [ours.run(*request, 2, **options) for _ in range(5)]
            caller, locked = (
                statistics.median(100 * run[part] / run["cpu"] for run in runs)
                for part in ("caller", "locked")
            )
            row = {"workload": name, "MB/s": two, "gain": two / one}
            row |= against(paired_ratio(both, apart, 7) / 2, 0.9)
            row |= {"caller %": caller, "locked %": locked} | under("serial %", caller + locked, 2)
            bench.add(f"{title} on two cores, against two separate readers", row)


def run(bench: Bench) -> None:
    if len(CORES) > 1:
        with Process() as ours, Process() as other:
            _two_cores(bench, ours, other)
