"""One large gzip file, sorted by its label."""

import gzip
import io
import shutil
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import rapidgzip

import rowcast as rc
from harness import Bench, against, best_seconds, rates, timer, under
from processes import Process
from suite_training import resume_times
from workloads import BATCH, WORKLOADS

_COPIES = 16
_CLICKS = WORKLOADS["clicks"]


def _sorted_file(bench: Bench) -> tuple[Path, int]:
    """Return the path of the gzip file, and the size of its text."""
    plain = bench.file(_CLICKS)
    path = plain.with_suffix(".sorted.gz")
    if not path.exists():
        lines = plain.read_bytes().splitlines(keepends=True)
        with gzip.open(path.with_suffix(".part"), "wb", compresslevel=6) as out:
            for label in (b"0", b"1"):
                out.writelines([b"".join(line for line in lines if line[:1] == label)] * _COPIES)
        path.with_suffix(".part").rename(path)
    return path, _COPIES * plain.stat().st_size


def _rapidgzip(path: Path, index: bytes, threads: int) -> int:
    total = 0
    with rapidgzip.open(str(path), parallelization=threads) as file:
        file.import_index(io.BytesIO(index))
        while text := file.read(1 << 22):
            total = zlib.crc32(text[:64], total)
    return total


def _speeds(bench: Bench, path: Path, size: int, index: Path) -> None:
    with rapidgzip.open(str(path)) as file:
        file.export_index(theirs := io.BytesIO())
    with Process() as ours, Process() as streaming:
        job = partial(ours.timer, "Reader", path, "clicks", index=index)
        checksums = [
            process.run("Reader", path, "clicks", 2, check=True, **options)["checksum"]
            for process, options in ((ours, {"index": index}), (streaming, {}))
        ]
        if len(set(checksums)) != 1:
            raise AssertionError("the index changes the result")
        timers = [job(cores, shuffle=shuffle) for shuffle in (False, True) for cores in (1, 2)]
        timers += [streaming.timer("Reader", path, "clicks", cores) for cores in (1, 2)]
        timers += [
            timer(partial(_rapidgzip, path, theirs.getvalue(), cores), cores) for cores in (1, 2)
        ]
        speeds = rates(size, *timers)
        peak = ours.run("first batch", path, "clicks", 2, index=index)["peak"]
    names = ("in order", "shuffled", "in order, with no index", "rapidgzip, only inflating")
    for at, name in enumerate(names):
        one, two = speeds[2 * at : 2 * at + 2]
        row = {"pass": name, "one core": one, "two cores": two}
        bench.add(
            "A gzip file of clicks, MB of text a second",
            row | against(two / one, 1.6 if at < 2 else None),
        )
    ratio = min(speeds[2] / speeds[0], speeds[3] / speeds[1])
    row = {"rapidgzip's index, % of the text": 100 * len(theirs.getvalue()) / size} | under(
        "peak MB", peak / 1e6, 1000
    )
    bench.add("The same, shuffled against in order", against(ratio, 0.7) | row)


def run(bench: Bench) -> None:
    path, size = _sorted_file(bench)
    index = bench.folder / "gzip-index"
    reader = partial(rc.Reader, path, _CLICKS.schema, batch_size=BATCH, index=index)

    def make_index() -> None:
        shutil.rmtree(index, ignore_errors=True)
        reader().num_batches()

    (indexing,) = best_seconds(timer(make_index))
    stored = sum(file.stat().st_size for file in index.iterdir())
    shares = np.array([batch["dense"][:, 0].mean() for batch in reader(shuffle=True)])
    furthest = np.abs(np.convolve(shares, np.ones(20) / 20, "valid") - shares.mean()).max()
    with Process() as rank:
        options = {"shuffle": True, "shard": (3, 8), "index": index}
        read = rank.run("Reader", path, "clicks", 2, **options)["bytes"] / path.stat().st_size
    row = {"indexing, MB/s": size / indexing / 1e6} | under(
        "index, % of the text", 100 * stored / size, 2
    )
    row |= under("points off the label's share", 100 * float(furthest), 10)
    bench.add(
        f"Shuffling a sorted gzip file with {size / 1e9:.1f} GB of text",
        row | under("% read by a rank of 8", 100 * read, 20),
    )
    for shuffle in (False, True):
        times = resume_times(partial(reader, shuffle=shuffle))
        bench.add(
            "Resuming in it, ms to the next batch",
            {"order": "shuffled" if shuffle else "in order", **times},
        )
    _speeds(bench, path, size, index)
