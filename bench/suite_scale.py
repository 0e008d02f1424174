"""Data that is not in memory, many ranks and many files."""

import os
import random
import re
import shutil
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from harness import Bench, Timer, against, best_seconds, on_cores, rates, under
from processes import ROOT, Process, check_same
from workloads import WORKLOADS

_LARGE_COPIES = 32
_MANY_FILES = 100_000


def _cold(path: Path, timed: Timer) -> float:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return timed()


def _read_plainly(path: Path) -> float:
    """Time a loop that only reads the file in order, through the page cache."""
    buffer = bytearray(1 << 20)
    start = time.perf_counter()
    with on_cores(2), path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def _read_scattered(path: Path) -> float:
    """Time a loop that only reads blocks in random order, prefetching one window ahead."""
    block, window = 32 << 10, 512
    offsets = random.Random(0).sample(
        range(0, path.stat().st_size, block), path.stat().st_size // block
    )
    buffer = bytearray(block)
    start = time.perf_counter()
    with on_cores(2), path.open("rb", buffering=0) as file:
        for at in range(0, len(offsets) + window, window):
            for offset in offsets[at : at + window]:
                os.posix_fadvise(file.fileno(), offset, block, os.POSIX_FADV_WILLNEED)
            for offset in offsets[max(at - window, 0) : at]:
                os.preadv(file.fileno(), [buffer], offset)
    return time.perf_counter() - start


def _from_disk(bench: Bench, ours: Process, release: Process) -> None:
    path = bench.copies(WORKLOADS["clicks"], _LARGE_COPIES)
    job = ("Reader", path, "clicks", 2)
    check_same([ours, release], *job, shuffle=True)
    (warm,) = rates(path, ours.timer(*job))
    timers = [p.timer(*job, shuffle=s) for s in (False, True) for p in (ours, release)]
    loops = [partial(loop, path) for loop in (_read_plainly, _read_scattered)]
    disk, scattered, plain, plain_before, shuffled, shuffled_before = rates(
        path, *(partial(_cold, path, timed) for timed in loops + timers)
    )
    table = f"{path.stat().st_size / 1e9:.1f} GB of clicks from a cold disk on two cores, MB/s"
    for what, speed, peer, other, target in (
        ("in order", plain, "the slower of the disk and a warm pass", min(disk, warm), 0.8),
        ("in order", plain, "the disk", disk, None),
        ("in order", plain, "the release", plain_before, None),
        ("shuffled", shuffled, "in order", plain, 0.4),
        ("shuffled", shuffled, "the disk, for scattered blocks", scattered, None),
        ("shuffled", shuffled, "the release", shuffled_before, 3),
    ):
        row = {"pass": what, "Reader": speed, "against": peer, "which gives": other}
        bench.add(table, row | against(speed / other, target))


def _ranks(bench: Bench) -> None:
    for name in ("clicks", "reviews"):
        path = bench.copies(WORKLOADS[name], 16)
        folder = bench.folder / "shared-index"
        shutil.rmtree(folder, ignore_errors=True)
        with ExitStack() as stack:
            ranks = [stack.enter_context(Process()) for _ in range(4)]
            for rank in ranks:  # Warm up, so that the ranks start together.
                rank.run("first batch", path, name, 2)
            for number, rank in enumerate(ranks):
                rank.start(
                    "first batch", path, name, 2, shuffle=True, shard=(number, 4), index=folder
                )
            share = sum(rank.result()["bytes"] for rank in ranks) / path.stat().st_size
        row = {"workload": name} | under("times the data", share, 1.5)
        bench.add("Read by four ranks with no index, up to their first batches", row)


def _made_up_index(bench: Bench) -> None:
    build = ROOT / "build" / "release"
    folder, program = bench.folder / "made-up", build / "tests" / "plan_epoch"
    with on_cores(2):
        subprocess.run(
            ["cmake", "--build", build, "-t", "plan_epoch"], check=True, stdout=subprocess.DEVNULL
        )
    for choice in ("all", "filter", "sample", "groups", "pack"):
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([program, "write", choice, folder, str(_MANY_FILES), "10000000"], check=True)
        runs = [
            subprocess.check_output([program, "plan", choice, folder], text=True) for _ in range(2)
        ]
        shutil.rmtree(folder)
        opening, planning = (min(float(run.split()[at]) for run in runs) for at in (1, 2))
        peak = int(re.findall(r"VmHWM:\s*(\d+)", runs[-1])[0]) / 1e3
        row = {"rows": choice, "s to look at the files and load it": opening}
        bench.add(
            "One rank of 1,000 on a made-up index of 1 TB in 100,000 files",
            row | under("s to plan", planning, 3) | under("peak MB", peak, 300),
        )


def _small_files(bench: Bench, ours: Process, release: Process) -> None:
    folder = bench.folder / "small"
    if not (folder / str(_MANY_FILES - 1)).exists():
        folder.mkdir(exist_ok=True)
        lines = bench.file(WORKLOADS["clicks"]).read_bytes().splitlines(keepends=True)
        for number in range(_MANY_FILES):
            first = 10 * number % (len(lines) - 10)
            (folder / str(number)).write_bytes(b"".join(lines[first : first + 10]))
    job = ("first batch", folder / "*", "clicks", 2)
    check_same([ours, release], *job, shuffle=True)
    now, before = best_seconds(*(p.timer(*job, shuffle=True) for p in (ours, release)))
    row = under("s", now, 3) | {"the release": before}
    bench.add("The first shuffled batch of 100,000 files of ten rows, with a warm index", row)


def run(bench: Bench) -> None:
    with Process() as ours, Process(bench.folder) as release:
        _from_disk(bench, ours, release)
        _small_files(bench, ours, release)
    _ranks(bench)
    _made_up_index(bench)
