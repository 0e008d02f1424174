"""Files in the page cache, to arrays and to tensors."""

from functools import partial
from typing import Any

import numpy as np

import dataframes
import rowcast as rc
import rowcast.tensorflow as rtf
import tf_peers
from harness import Bench, against, check_equal, drain, rates, timer
from workloads import BATCH, WORKLOADS, Workload

# Speed-ups over the fastest peer: rc.read's target, its higher goal, and rtf.dataset's target.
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


def _against_dataframes(bench: Bench, workload: Workload, target: float, goal: float) -> None:
    path = bench.file(workload)
    ours = rc.read(path, workload.schema)
    check = partial(dataframes.check, "Polars", ours)

    def check_columns(columns: dict[str, Any]) -> None:
        numbers = np.stack(list(columns.values())[: workload.numeric], axis=1).astype(np.float32)
        # A column of float64 is rounded twice here.
        np.testing.assert_allclose(np.nan_to_num(numbers), ours["dense"], rtol=2e-7)

    timers = {
        "rc.read": timer(
            partial(rc.read, path, workload.schema),
            check=lambda found: check_equal(found.values(), ours.values()),
        ),
        "with no schema": timer(partial(rc.read, path, header=False), check=check_columns),
        "Polars' own frame": timer(
            partial(dataframes.polars_frame, workload, path),
            check=lambda frame: check(dataframes.polars_arrays(workload, frame)),
        ),
    } | {
        peer: timer(partial(read, workload, path), check=partial(dataframes.check, peer, ours))
        for peer, read in dataframes.PEERS.items()
    }
    speeds = dict(zip(timers, rates(path, *timers.values()), strict=True))
    ratio = speeds["rc.read"] / max(speeds[peer] for peer in dataframes.PEERS)
    row = {"workload": workload.name, **speeds, **against(ratio, target)}
    bench.add("rc.read, MB/s", row | {"goal": against(ratio, goal)["target"]})


def _against_tensorflow(bench: Bench) -> None:
    for name, (_, _, target) in _TARGETS.items():
        workload = WORKLOADS[name]
        path = bench.file(workload)
        ours = rtf.dataset(path, workload.schema, batch_size=BATCH)
        records = tf_peers.csv_dataset(workload, path)
        tf_peers.check_datasets(ours, records)
        tf_peers.check_whole(ours, rc.read(path, workload.schema))
        datasets = {"CsvDataset": records}
        if name != "reviews":  # Its quoted line breaks rule out TextLineDataset.
            datasets["decode_csv"] = tf_peers.text_line_dataset(workload, path)
        speed, *others = tf_peers.dataset_rates(path, ours, *datasets.values())
        peers = {"decode_csv": None, **dict(zip(datasets, others, strict=True))}
        ratio = speed / max(others)
        row = {"workload": name, "rtf.dataset": speed, **peers, **against(ratio, target)}
        bench.add("rtf.dataset, MB/s", row)


def run(bench: Bench) -> None:
    for name, (target, goal, _) in _TARGETS.items():
        _against_dataframes(bench, WORKLOADS[name], target, goal)
    _against_tensorflow(bench)
