"""Files in the page cache, to arrays and to tensors."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from isal import igzip, isal_zlib

import dataframes
import rowcast as rc
import rowcast.tensorflow as rtf
import tf_peers
from harness import CORES, Bench, against, check_equal, drain, on_cores, rate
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
        peers = {}
        for peer, read in dataframes.PEERS.items():
            dataframes.check(peer, read(workload, path), ours)
            peers[peer] = rate(partial(read, workload, path), path)
        speed = rate(partial(rc.read, path, workload.schema), path)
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
        peers: dict[str, float | None] = {"decode_csv": None}
        if name != "reviews":  # Its lines are not records.
            lines = tf_peers.text_line_dataset(workload, path)
            peers["decode_csv"] = tf_peers.dataset_rate(lines, path)
        peers["CsvDataset"] = tf_peers.dataset_rate(records, path)
        speed = tf_peers.dataset_rate(ours, path)
        ratio = speed / max(filter(None, peers.values()))
        row = {"workload": name, "rtf.dataset": speed, **peers, **against(ratio, target)}
        bench.add("rtf.dataset, MB/s", row)


def _twice_at_once(work: Callable[[], object]) -> object:
    with ThreadPoolExecutor(2) as pool:
        return [future.result() for future in [pool.submit(work), pool.submit(work)]]


def _cores(bench: Bench) -> None:
    """Two unconnected one-thread readers show what the machine lets a second core add."""
    for name, workload in WORKLOADS.items():
        path = bench.file(workload)
        row: dict[str, object] = {"workload": name}
        for what, work in (
            ("rc.read", partial(rc.read, path, workload.schema)),
            ("Reader", partial(stream, path, workload)),
        ):
            one = rate(work, path)
            with on_cores(2):
                two = rate(work, path)
                apart = 2 * rate(partial(_twice_at_once, partial(work, threads=1)), path)
            row |= {what: two, f"{what} gain": two / one, f"two {what}s": apart / one}
        bench.add("Two cores, MB/s and the gain over one", row)


def _without_schema(bench: Bench) -> None:
    speeds = {
        name: rate(partial(rc.read, bench.file(workload), header=False), bench.file(workload))
        for name, workload in WORKLOADS.items()
    }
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
    inflating, decoding = (
        rate(partial(_inflate, packed), path),
        rate(partial(stream, path, clicks), path),
    )
    both = 1 / (1 / inflating + 1 / decoding)
    speed = rate(partial(stream, packed, clicks), path)
    with on_cores(2):
        four = 4 * rate(partial(stream, [packed] * 4, clicks), path)
    row = {"Reader": speed, "inflating": inflating, "decoding": decoding, "both allow": both}
    bench.add("Gzipped clicks, MB/s", row | against(speed / both, 0.7) | {"4 files, 2 cores": four})


def run(bench: Bench) -> None:
    _against_dataframes(bench)
    _without_schema(bench)
    _against_tensorflow(bench)
    if len(CORES) > 1:
        _cores(bench)
    _gzip(bench)
