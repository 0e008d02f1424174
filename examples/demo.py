"""Compare rowcast with tf.io.decode_csv on a wide CSV file.

    python examples/demo.py

The script writes the file, checks that both decoders give the same tensors, trains a small model
on them, and prints each decoder's speed. `make demo` installs what it needs and runs it.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import keras
import numpy as np
import tensorflow as tf

import rowcast.tensorflow as rtf

ROWS, FEATURES, BATCH = 8192, 1976, 1024


def write_wide(path: Path) -> None:
    """Write lines of one-digit features, a label that depends on them, and a weight."""
    rng = np.random.default_rng(0)
    features = rng.integers(1, 10, (ROWS, FEATURES)) * (rng.random((ROWS, FEATURES)) < 0.2)
    labels = features[:, :20].sum(axis=1) > features[:, 20:40].sum(axis=1)
    np.savetxt(path, np.column_stack([features, labels, rng.integers(1, 6, ROWS)]), "%d", ",")


def with_decode_csv(lines: Any) -> tuple[Any, Any, Any]:
    table = tf.stack(tf.io.decode_csv(lines, [0.0] * (FEATURES + 2)), axis=1)
    return table[:, :-2], table[:, -2:-1], table[:, -1:]


def seconds_per_pass(dataset: Any, passes: int) -> float:
    run = tf.function(lambda: dataset.repeat(passes).reduce(0, lambda count, _: count + 1))
    run()  # The first call traces the function, so it is not timed.
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) / passes


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "wide.csv"
    write_wide(path)
    megabytes = path.stat().st_size / 1e6
    print(f"Wrote {ROWS:,} lines of {FEATURES:,} features ({megabytes:.0f} MB).")

    lines = tf.data.TextLineDataset(str(path)).batch(BATCH).cache()
    # rtf.fextract decodes such lines to (features, label, weight).
    ours, theirs = lines.map(rtf.fextract), lines.map(with_decode_csv)
    for mine, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(tf.concat(mine, 1), tf.concat(other, 1))

    model = keras.Sequential([keras.Input((FEATURES,)), keras.layers.Dense(1, "sigmoid")])
    model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy", metrics=["accuracy"])
    batches = ours.apply(tf.data.experimental.assert_cardinality(ROWS // BATCH))
    model.fit(batches, epochs=5, verbose=2, shuffle=False)

    fast, slow = seconds_per_pass(ours, 30), seconds_per_pass(theirs, 1)
    print("\nLines in memory, with equal results:")
    print(f"  tf.io.decode_csv {megabytes / slow:8,.0f} MB/s")
    print(f"  rtf.fextract     {megabytes / fast:8,.0f} MB/s ({slow / fast:.0f}x)")
