"""Shuffling, resuming, training, and the binary formats."""

import itertools
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import keras
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
import tf_peers
from harness import (
    Bench,
    against,
    best_seconds,
    check_equal,
    check_same_rows,
    drain,
    rates,
    reader_timer,
    timer,
    under,
)
from suite_files import stream
from workloads import BATCH, WORKLOADS, Workload


def _index(path: Path, workload: Workload) -> None:
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, XDG_CACHE_HOME=empty):
        rc.Reader(path, workload.schema, batch_size=BATCH).num_batches()


def _shuffling(bench: Bench) -> None:
    for name, workload in WORKLOADS.items():
        path = bench.file(workload)
        reader = partial(rc.Reader, path, workload.schema, batch_size=BATCH)
        check_same_rows([rc.read(path, workload.schema)], reader(), reader(shuffle=True))
        plain, shuffled, indexing = rates(
            path,
            timer(partial(stream, path, workload)),
            timer(partial(stream, path, workload, shuffle=True)),
            timer(partial(_index, path, workload)),
        )
        row = {"workload": name, "in order": plain, "shuffled": shuffled}
        bench.add("Shuffling, MB/s", row | against(shuffled / plain, 0.7) | {"indexing": indexing})


def resume(reader: Any, state: dict[str, Any]) -> Any:
    resumed = reader()
    resumed.load_state_dict(state)
    return next(iter(resumed))


def resume_times(reader: Any) -> dict[str, float]:
    timers = []
    for share in (0.1, 0.9):
        first = reader()
        batches = iter(first)
        drain(itertools.islice(batches, int(share * first.num_batches())))
        resumed = partial(resume, reader, first.state_dict())
        check_equal(resumed().values(), next(batches).values())
        timers.append(timer(resumed))
    early, late = best_seconds(*timers)
    return {"at 10%": 1e3 * early, "at 90%": 1e3 * late}


def _resuming(bench: Bench) -> None:
    clicks = WORKLOADS["clicks"]
    large = bench.copies(clicks, 16)
    for shuffle in (False, True):
        reader = partial(rc.Reader, large, clicks.schema, batch_size=BATCH, shuffle=shuffle)
        before = reader(shard=(0, 2))
        state = before.state_at(0, int(0.9 * before.num_batches()))
        (moved,) = best_seconds(
            timer(partial(resume, partial(reader, shard=(3, 5), batch_size=700), state))
        )
        row = {"order": "shuffled" if shuffle else "in order", **resume_times(reader)}
        bench.add(
            "Resuming in 16 copies of clicks, ms to the next batch",
            row | under("at 90%, from 2 ranks to 5", 1e3 * moved, 1000),
        )


def _selections(bench: Bench) -> None:
    clicks = WORKLOADS["clicks"]
    path, other = bench.copies(clicks, 4), bench.file(clicks)
    size = path.stat().st_size

    read = partial(reader_timer, schema=clicks.schema)
    reader = partial(rc.Reader, path, clicks.schema, batch_size=BATCH, shuffle=True)
    for seed in (None, 1):
        parts = (reader(split=split, split_seed=seed) for split in ((0, 0.9), (0.9, 1)))
        check_same_rows(reader(), itertools.chain(*parts))

    # A case is its files, its options, and the text that it must read as a share of `size`.
    cases: dict[str, tuple[Any, dict[str, Any], float]] = {
        "the first 90%": (path, {"split": (0, 0.9)}, 0.9),
        "the last 10%": (path, {"split": (0.9, 1)}, 0.1),
        "the first 90%, shuffled": (path, {"split": (0, 0.9), "shuffle": True}, 0.9),
        "a random 90%, shuffled": (path, {"split": (0, 0.9), "split_seed": 1, "shuffle": True}, 1),
        "two sources, half each": (rc.Mix({path: 1, other: 1}), {"shuffle": True}, 1.25),
    }
    for name, (files, options, share) in cases.items():
        plain, chosen = rates(
            size, read(path, shuffle="shuffle" in options), read(files, **options)
        )
        row = {"rows": name, "MB/s": chosen * share, "the plain pass": plain}
        bench.add("Splits and mixes of clicks", row | against(chosen * share / plain, 0.85))


def _epoch(bench: Bench) -> None:
    wide = WORKLOADS["wide"]
    path = bench.file(wide)
    schema = rc.Schema({"x": rc.Number(range(1976)), "y": rc.Number(1976), "w": rc.Number(1977)})
    ours = rtf.dataset(path, schema, batch_size=BATCH, label="y", weight="w")

    def split(batch: dict[str, Any]) -> Any:
        return {"x": batch["dense"][:, :1976]}, batch["dense"][:, 1976], batch["dense"][:, 1977]

    theirs = tf_peers.text_line_dataset(wide, path).map(split)
    tf_peers.check_datasets(ours, theirs)
    cached = ours.cache()
    count = int(cached.reduce(0, lambda count, _: count + 1))
    features = keras.Input((1976,), name="x")
    hidden = keras.layers.Dense(32, "relu")(features)
    model = keras.Model({"x": features}, keras.layers.Dense(1, "sigmoid")(hidden))
    model.compile("adam", "binary_crossentropy")
    sources = {"in memory": cached, "rowcast": ours, "decode_csv": theirs}
    counted = (d.apply(tf.data.experimental.assert_cardinality(count)) for d in sources.values())
    times = best_seconds(*(timer(partial(model.fit, d, verbose=0, shuffle=False)) for d in counted))
    row = {source: seconds * 1e3 for source, seconds in zip(sources, times, strict=True)}
    bench.add("One Keras epoch on wide, ms", row)


def _tfrecord(arrays: dict[str, Any], path: Path) -> Any:
    with tf.io.TFRecordWriter(str(path)) as writer:
        for row in zip(*arrays.values(), strict=True):
            example = tf.train.Example()
            for name, values in zip(arrays, row, strict=True):
                feature = example.features.feature[name]
                held = feature.float_list if values.dtype == np.float32 else feature.int64_list
                held.value.extend(values.tolist())
            writer.write(example.SerializeToString())
    spec = {name: tf.io.FixedLenFeature(a.shape[1:], a.dtype) for name, a in arrays.items()}
    records = tf.data.TFRecordDataset(str(path), buffer_size=1 << 20).batch(BATCH)
    return records.map(partial(tf.io.parse_example, features=spec))


def _parquet_batches(path: Path) -> Any:
    for batch in pyarrow.parquet.ParquetFile(path).iter_batches(BATCH, use_threads=False):
        yield [column.flatten().to_numpy().reshape(len(batch), -1) for column in batch.columns]


def _drain_parquet(path: Path) -> None:
    drain(_parquet_batches(path))


def _binary_formats(bench: Bench) -> None:
    for name in ("wide", "pixels", "floats", "higgs", "clicks"):
        workload = WORKLOADS[name]
        path = bench.file(workload)
        arrays = rc.read(path, workload.schema)
        ours = rtf.dataset(path, workload.schema, batch_size=BATCH)
        records = _tfrecord(arrays, bench.folder / "rows.tfrecord")
        tf_peers.check_datasets(ours, records)
        parquet = bench.folder / "rows.parquet"
        lists = {
            k: pa.FixedSizeListArray.from_arrays(a.ravel(), a.shape[1]) for k, a in arrays.items()
        }
        pyarrow.parquet.write_table(pa.table(lists), parquet)
        check_equal(
            arrays.values(), map(np.concatenate, zip(*_parquet_batches(parquet), strict=True))
        )
        speeds = rates(
            path,
            *map(tf_peers.dataset_timer, (ours, records)),
            timer(partial(_drain_parquet, parquet)),
        )
        formats = dict(zip(("rtf.dataset", "TFRecord", "Parquet"), speeds, strict=True))
        row = {"workload": name, **formats}
        bench.add("The same rows in binary formats, MB of their text a second", row)


def run(bench: Bench) -> None:
    _shuffling(bench)
    _resuming(bench)
    _selections(bench)
    _epoch(bench)
    _binary_formats(bench)
