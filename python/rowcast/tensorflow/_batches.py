"""A tf.data.Dataset of batches, from the stateless read op and TensorFlow's own datasets."""

import os
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from rowcast import _core
from rowcast._errors import report
from rowcast._files import lasting_paths
from rowcast._options import BatchOptions, threads_of
from rowcast._outputs import Batch, outputs_of
from rowcast._progress import Progress
from rowcast._schema import Schema
from rowcast.tensorflow._decode import unconverted
from rowcast.tensorflow._library import ops
from rowcast.tensorflow._tensors import flat_types, named_tensors

# The cursor's layout is Cursor in src/tensorflow/read_op.cc. Checkpoints store it.
_CURSOR_VERSION = 1
_EPOCH, _BATCH, _MORE = 4, 5, 9


def _signed(value: int) -> int:
    return value - 2**64 if value >= 2**63 else value


def _draws() -> Any:
    """Endless numbers that start differently at each pass, repeatably and alike on every rank.

    The raw op, since Dataset.random would mix in the global seed, which ranks may not share.
    """
    variant = tf.raw_ops.RandomDatasetV2(
        seed=1,
        seed2=1,
        seed_generator=tf.raw_ops.DummySeedGenerator(),
        rerandomize_each_iteration=True,
        output_types=[tf.int64],
        output_shapes=[[]],
    )
    return tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.int64))


class Batches:
    """Looks at the files once, when it is made, for the shapes and the number of batches."""

    def __init__(
        self, files: _core.Files, schema: Schema, options: BatchOptions, progress: bool | None
    ) -> None:
        epochs = options.open(files, schema)
        self.paths = [os.fsencode(path) for path in lasting_paths(files)]
        self._count = -1
        if options.shuffle or options.shard:
            with Progress(files, progress) as bar:
                self._count = epochs.num_batches(bar.tick)
        elif files.all_seekable():
            epochs.resolved()
        elif any("slice" in str(field["columns"]) for field in schema._stored["fields"]):
            # A look at a pipe would take its first rows, so the schema must tell the width.
            schema._decoder(options.on_error)
        notices = epochs.take_notices()
        report(notices)
        self.outputs = outputs_of(epochs.outputs())
        self._identity = [_signed(part) for part in epochs.identity()]
        self._options = options
        rank, world = options.shard or (0, 0)
        self._attributes = {
            "schema": schema.to_json(),
            "output_types": flat_types(self.outputs),
            "batch_size": options.batch_size,
            "shuffle": options.shuffle,
            "seed": _signed(options.seed),
            "rank": rank,
            "world": world,
            "drop_remainder": options.drop_remainder,
            "on_error": options.on_error,
            "threads": threads_of(options.threads),
            "zlib": options.zlib,
            "warn_of_header": not notices,
            "num_batches": self._count,
            "index": os.fsencode(options.index or ""),
            "shuffle_block": options.shuffle_block or 0,
            "shuffle_window": options.shuffle_window or 0,
        }

    def dataset(
        self,
        arrange: Callable[[Batch], Any],
        epoch: int | None = None,
        paths: Any = None,
        open_passes: int = 2,
    ) -> Any:
        """Batch numbers come from a range, which the tf.data service can share out.

        Args:
            arrange: Makes an element from the named tensors.
            paths: A tensor of some of `self.paths`, to read only those.
        """
        options = self._options
        full = options.drop_remainder and options.on_error != "skip"
        paths = tf.constant(self.paths) if paths is None else paths
        numbers = tf.data.Dataset.range(self._count if self._count >= 0 else 2**62)
        first_draw = None
        if options.shuffle and epoch is None:
            with tf.init_scope():
                first_draw = int(next(iter(_draws())))
            numbers = tf.data.Dataset.zip((numbers, _draws()))

        def element(flat: Any) -> Any:
            return arrange(named_tensors(self.outputs, flat, options.batch_size if full else None))

        @unconverted
        def step(cursor: Any, number: Any) -> Any:
            if first_draw is not None:
                # A pass's first draw is its epoch, shifted so that the first pass has epoch 0.
                number, draw = number
                drawn = tf.where(cursor[_BATCH] == 0, draw - first_draw, cursor[_EPOCH])
                cursor = tf.tensor_scatter_nd_update(cursor, [[_EPOCH]], [drawn])
            identity = tf.constant(self._identity, tf.int64)
            after, flat = ops.rowcast_read(
                paths, identity, cursor, number, open_passes=open_passes, **self._attributes
            )
            after.set_shape(cursor.shape)
            return after, element(flat) if self._count >= 0 else (after[_MORE] != 0, tuple(flat))

        start = [_CURSOR_VERSION, *self._identity, epoch or 0, 0, 0, 0, 1, 1]
        batches = numbers.scan(tf.constant(start, tf.int64), step)
        if self._count >= 0:
            return batches
        # A stream's last element is empty, and only says that it is the last. TensorFlow skips
        # the call of a function that only picks among its arguments.
        batches = batches.take_while(unconverted(lambda more, _: more))
        return batches.map(unconverted(lambda _, flat: element(flat)))
