"""TensorFlow's own ways of reading, and the timing of a dataset."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from harness import Timer, check_equal, rates, timer
from workloads import BATCH, BUCKETS, Workload


def defaults_of(workload: Workload) -> list[Any]:
    return [0.0] * workload.numeric + [""] * workload.text


def stacked(workload: Workload, columns: Any) -> dict[str, Any]:
    result = {"dense": tf.stack(columns[: workload.numeric], axis=1)}
    if workload.text:
        rest = tf.stack(columns[workload.numeric :], axis=1)
        result["rest"] = tf.strings.to_hash_bucket_fast(rest, BUCKETS) if workload.hashed else rest
    return result


def decode_csv(workload: Workload, lines: Any) -> dict[str, Any]:
    return stacked(workload, tf.io.decode_csv(lines, defaults_of(workload), workload.delimiter))


def text_line_dataset(workload: Workload, path: Path) -> Any:
    lines = tf.data.TextLineDataset(str(path)).batch(BATCH)
    return lines.map(lambda batch: decode_csv(workload, batch), tf.data.AUTOTUNE)


def csv_dataset(workload: Workload, path: Path) -> Any:
    rows = tf.data.experimental.CsvDataset(
        str(path), defaults_of(workload), field_delim=workload.delimiter
    )
    return rows.batch(BATCH).map(lambda *columns: stacked(workload, columns))


def lines_in_memory(path: Path) -> Any:
    batches = tf.data.TextLineDataset(str(path)).batch(BATCH).cache()
    batches.reduce(0, lambda count, _: count + 1)
    return batches


def dataset_timer(dataset: Any) -> Timer:
    """Time one pass over a dataset, with no Python in the loop.

    A call optimises and instantiates its pipeline, which with thousands of tensors takes longer
    than a pass. So a call that takes one batch is timed too, and subtracted.
    """
    passes, most = tf.Variable(1, dtype=tf.int64), tf.Variable(1, dtype=tf.int64)
    run = timer(
        tf.function(lambda: dataset.repeat(passes).take(most).reduce(0, lambda n, _: n + 1))
    )
    starting = min(run() for _ in range(4))
    most.assign(-1)

    def once() -> float:
        while (elapsed := run()) < 0.05 + 4 * starting:
            passes.assign(3 * passes)
        return (elapsed - starting) / int(passes)

    return once


def dataset_rates(path: Path, *datasets: Any) -> list[float]:
    return rates(path, *map(dataset_timer, datasets))


def check_datasets(ours: Any, theirs: Any) -> None:
    """Compare only the first four batches, since the slowest peers take many seconds a pass."""
    for mine, other in zip(ours.take(4), theirs.take(4), strict=True):
        check_equal(*(tf.nest.flatten(batch, expand_composites=True) for batch in (mine, other)))


def check_whole(dataset: Any, arrays: dict[str, Any]) -> None:
    batches = list(dataset.as_numpy_iterator())
    for name, array in arrays.items():
        found = np.concatenate([batch[name] for batch in batches])
        is_text = array.dtype == object
        check_equal([np.frompyfunc(bytes.decode, 1, 1)(found) if is_text else found], [array])
