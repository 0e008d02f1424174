"""What users meet first: no schema, prose, a gzip's index, and TensorFlow's pipeline."""

from functools import partial
from pathlib import Path
from typing import Any

import rapidgzip

import rowcast as rc
import rowcast.tensorflow as rtf
import tf_peers
from harness import Bench, Timer, against, gzipped, paired_ratio, rates, timer
from processes import Process, check_same
from suite_files import stream
from workloads import BATCH, WORKLOADS

_PAIRS = 11


def _add(bench: Bench, row: dict[str, Any], size: Path, timers: list[Timer], target: float) -> None:
    ours, theirs = timers
    row |= {"MB/s": rates(size, ours)[0]} | against(paired_ratio(ours, theirs, _PAIRS), target)
    bench.add("The first calls, by medians of paired runs", row)


def _rapidgzip_index(path: Path) -> None:
    with rapidgzip.open(str(path), parallelization=1) as file:
        file.block_offsets()


def _against_the_release(bench: Bench) -> None:
    clicks = bench.file(WORKLOADS["clicks"])
    packed = gzipped(clicks)
    with Process() as ours, Process(bench.folder) as release:
        for job, name, target in (
            ("rc.read, no schema", "wide", 1.5),
            ("rc.read, no schema", "clicks", 1.5),
            ("Reader", "reviews", 1.3),
            ("rc.read", "reviews", 1.3),
            ("index", "clicks", 2),
        ):
            text = bench.file(WORKLOADS[name])
            request = (job, packed if job == "index" else text, name, 1)
            check_same([ours, release], *request)
            row = {"job": job, "workload": name, "against": "the release"}
            _add(bench, row, text, [ours.timer(*request), release.timer(*request)], target)
        row = {"job": "index", "workload": "clicks", "against": "rapidgzip"}
        timers = [
            ours.timer("index", packed, "clicks", 1),
            timer(partial(_rapidgzip_index, packed)),
        ]
        _add(bench, row, clicks, timers, 1)


def _datasets(bench: Bench) -> None:
    for name, workload in WORKLOADS.items():
        path = bench.file(workload)
        for job, shard in (("rtf.dataset", None), ("rtf.dataset, with an index", (0, 1))):
            dataset = rtf.dataset(path, workload.schema, batch_size=BATCH, shard=shard)
            tf_peers.check_whole(dataset, rc.read(path, workload.schema))
            reader = timer(partial(stream, path, workload, shard=shard))
            row = {"job": job, "workload": name, "against": "Reader"}
            _add(bench, row, path, [tf_peers.dataset_timer(dataset), reader], 0.9)


def run(bench: Bench) -> None:
    _against_the_release(bench)
    _datasets(bench)
