"""Vocabularies, lists, and the latency of serving."""

from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
import tf_peers
from harness import Bench, Timer, against, best_seconds, check_equal, drain, rates, timer
from tf_peers import check_datasets, dataset_rates, lines_in_memory
from workloads import BATCH, WORKLOADS

_CALLS = 100


def _compare(bench: Bench, what: str, path: Any, schema: rc.Schema, peer: Any, target: int) -> None:
    lines = lines_in_memory(path)
    ours, theirs = lines.map(partial(rtf.decode, schema=schema)), lines.map(peer)
    check_datasets(ours, theirs)
    speed, other = dataset_rates(path, ours, theirs)
    row = {"field": what, "rtf.decode": speed, "TensorFlow": other}
    bench.add("Vocabularies and lists, MB/s", row | against(speed / other, target))


def _vocabulary(bench: Bench) -> dict[str, float]:
    clicks = WORKLOADS["clicks"]
    path = bench.file(clicks)
    count = partial(rc.vocabulary, path, clicks.schema, "rest", max_size=100_000)
    words = count()
    lookup = keras.layers.StringLookup(vocabulary=words)
    fields = {"dense": clicks.schema.fields["dense"], "rest": rc.Vocab(range(14, 40), words)}

    def peer(lines: Any) -> dict[str, Any]:
        columns = tf.io.decode_csv(lines, tf_peers.defaults_of(clicks), "\t")
        return {"dense": tf.stack(columns[:14], 1), "rest": lookup(tf.stack(columns[14:], 1))}

    schema = rc.Schema(fields, delimiter="\t")
    _compare(bench, "Vocab of 100,000 on clicks", path, schema, peer, 5)
    readers = (rc.Schema({"rest": rc.Text(range(14, 40))}, header=False), clicks.schema)
    reading = (timer(partial(drain, rc.Reader(path, s, batch_size=BATCH))) for s in readers)
    names = ("rc.vocabulary", "Reader, as Text", "Reader, hashed")
    return dict(zip(names, rates(path, timer(count), *reading), strict=True))


def _lists(bench: Bench, what: str, separator: str, dtype: str) -> None:
    rng = np.random.default_rng(0)

    def items() -> list[str]:
        if dtype == "int64":
            return [str(item) for item in rng.integers(10**6, size=rng.integers(1, 60))]
        return [f"{item:.6f}" for item in rng.normal(size=64)]

    path = bench.folder / "lists.txt"
    text = "".join(f"{row % 2},{separator.join(items())}\n" for row in range(20_000))
    path.write_text(text * max(int(bench.megabytes * 1e6 / 2 / len(text)), 1))

    def peer(lines: Any) -> dict[str, Any]:
        label, cell = tf.io.decode_csv(lines, [0.0, ""])
        return {
            "label": label,
            "list": tf.strings.to_number(tf.strings.split(cell, separator), dtype),
        }

    schema = rc.Schema({"label": rc.Number(0), "list": rc.List(rc.Number(1, dtype), separator)})
    _compare(bench, what, path, schema, peer, 10)


def _calling(decode: Any, lines: Any) -> Timer:
    """Time calls inside a running graph, since Python's overhead would hide the decoders' cost."""
    calls = tf.data.Dataset.from_tensors(lines).repeat(_CALLS).map(decode)
    return tf_peers.dataset_timer(calls)


def _latency(bench: Bench) -> None:
    for name in ("clicks", "wide"):
        workload = WORKLOADS[name]
        ours = partial(rtf.decode, schema=workload.schema)
        theirs = partial(tf_peers.decode_csv, workload)
        for count in (1, 32):
            lines = tf.constant(bench.file(workload).read_bytes().split(b"\n", count)[:count])
            check_equal(ours(lines).values(), theirs(lines).values())
            times = best_seconds(_calling(ours, lines), _calling(theirs, lines))
            mine, other = (seconds / _CALLS * 1e6 for seconds in times)
            row = {"workload": name, "lines": count, "rtf.decode": mine, "decode_csv": other}
            bench.add("Latency, microseconds a call", row | against(other / mine, 1))


def run(bench: Bench) -> None:
    counting = _vocabulary(bench)
    _lists(bench, "List of ids", "|", "int64")
    _lists(bench, "List of 64 floats", " ", "float32")
    bench.add("Counting 26 columns of clicks, MB/s", counting)
    _latency(bench)
