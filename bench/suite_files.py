"""Files in the page cache, to arrays and to tensors."""

from functools import partial
from pathlib import Path

from isal import igzip, isal_zlib

import dataframes
import rowcast as rc
import rowcast.tensorflow as rtf
import tf_peers
from harness import Bench, against, check_equal, drain, rates, timer
from workloads import BATCH, WORKLOADS, Workload

# rc.read's target and goal, and rtf.dataset's target.
_TARGETS = {
    "wide": (20, 40, 70),
    "pixels": (10, 20, 22),
    "floats": (4, 8, 10),
    "higgs": (2.5, 5, 10),
    "clicks": (4, 8, 9),
    "reviews": (1.5, 3, 5),
}


def stream(files: object, workload: Workload, **options: object) -> None:
    drain(rc.Reader(files, workload.schema, batch_size=BATCH, **options))  # type: ignore[arg-type]


def _against_dataframes(bench: Bench) -> None:
    for name, (target, goal, _) in _TARGETS.items():
        workload = WORKLOADS[name]
        path = bench.file(workload)
        ours = rc.read(path, workload.schema)
        for peer, read in dataframes.PEERS.items():
            dataframes.check(peer, read(workload, path), ours)
        reads = [timer(partial(read, workload, path)) for read in dataframes.PEERS.values()]
        speed, *others = rates(path, timer(partial(rc.read, path, workload.schema)), *reads)
        peers = dict(zip(dataframes.PEERS, others, strict=True))
        ratio = speed / max(peers.values())
        row = {"workload": name, "rc.read": speed, **peers, **against(ratio, target)}
        bench.add("rc.read, MB/s", row | {"goal": against(ratio, goal)["target"]})


def _against_tensorflow(bench: Bench) -> None:
    for name, (_, _, target) in _TARGETS.items():
        workload = WORKLOADS[name]
        path = bench.file(workload)
        ours = rtf.dataset(path, workload.schema, batch_size=BATCH)
        records = tf_peers.csv_dataset(workload, path)
        tf_peers.check_datasets(ours, records)
        datasets = {"CsvDataset": records}
        if name != "reviews":  # Its lines are not records.
            datasets["decode_csv"] = tf_peers.text_line_dataset(workload, path)
        speed, *others = tf_peers.dataset_rates(path, ours, *datasets.values())
        peers = {"decode_csv": None, **dict(zip(datasets, others, strict=True))}
        ratio = speed / max(others)
        row = {"workload": name, "rtf.dataset": speed, **peers, **against(ratio, target)}
        bench.add("rtf.dataset, MB/s", row)


def _without_schema(bench: Bench) -> None:
    speeds = {}
    for name, workload in WORKLOADS.items():
        path = bench.file(workload)
        (speeds[name],) = rates(path, timer(partial(rc.read, path, header=False)))
    bench.add("rc.read with no schema, MB/s", speeds)


def _inflate(path: Path) -> None:
    inflater = isal_zlib.decompressobj(31)
    with path.open("rb") as file:
        while block := file.read(128 << 10):
            inflater.decompress(block)


def _gzip(bench: Bench) -> None:
    clicks = WORKLOADS["clicks"]
    path = bench.file(clicks)
    packed = path.with_suffix(".gz")
    packed.write_bytes(igzip.compress(path.read_bytes()))
    check_equal(rc.read(packed, clicks.schema).values(), rc.read(path, clicks.schema).values())
    speed, inflating, decoding, four = rates(
        path,
        timer(partial(stream, packed, clicks)),
        timer(partial(_inflate, packed)),
        timer(partial(stream, path, clicks)),
        timer(partial(stream, [packed] * 4, clicks), 2),
    )
    both = 1 / (1 / inflating + 1 / decoding)
    row = {"Reader": speed, "inflating": inflating, "decoding": decoding, "both allow": both}
    bench.add(
        "Gzipped clicks, MB/s", row | against(speed / both, 0.7) | {"4 files, 2 cores": 4 * four}
    )


def run(bench: Bench) -> None:
    _against_dataframes(bench)
    _without_schema(bench)
    _against_tensorflow(bench)
    _gzip(bench)
