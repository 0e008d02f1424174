"""A tf.data.Dataset of batches, from the stateless read op and TensorFlow's own datasets."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from rowcast import _core
from rowcast._errors import report
from rowcast._options import BatchOptions, threads_of
from rowcast._outputs import Batch, outputs_of
from rowcast._progress import Progress
from rowcast._schema import Schema
from rowcast.tensorflow._decode import unconverted
from rowcast.tensorflow._library import run_with_schema
from rowcast.tensorflow._tensors import flat_types, named_tensors, stacks_of

# The cursor's layout is Cursor in src/tensorflow/read_op.cc. Checkpoints store it.
_KIND, _EPOCH, _BATCH, _MORE = 0, 4, 5, 9
_USUAL, _FIXED_SHARES, _RESUMED = 2, 3, 4


def _signed(value: int) -> int:
    return value - 2**64 if value >= 2**63 else value


def _bits(number: float) -> int:
    return int(np.float64(number).view(np.int64))


def _draws() -> Any:
    """Return an endless dataset of random numbers that starts differently on each pass.

    The numbers are repeatable, and the same on every rank. This uses the raw op, since
    Dataset.random would mix in the global seed, which ranks may not share.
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
    """Builds datasets over the read op. It opens the files once, for the shapes and batch count."""

    def __init__(
        self,
        files: _core.Files,
        schema: Schema,
        options: BatchOptions,
        state: Mapping[str, Any] | None = None,
    ) -> None:
        schema = options.applied_to(schema)
        epochs = options.open(files, schema)
        self._addresses, self.paths = files.addresses(), files.addresses(only_read=True)
        self.count = -1
        self._state = "" if state is None else json.dumps(dict(state))
        if state is not None:
            epochs.load_state(self._state)
        needs_index = options.varies_by_epoch or options.shard or options.split or options.group
        if needs_index or options.pack or (state and files.all_seekable()):
            with Progress(files, options.progress) as bar:
                self.count = epochs.num_batches(bar.tick)
        elif files.all_seekable():
            epochs.resolved()
        elif any("slice" in str(field["columns"]) for field in schema._stored["fields"]):
            # Sampling a pipe would consume its first rows, so the schema alone must give the width.
            # Compiling a decoder raises if it does not.
            schema._decoder(options.on_error)
        notices = epochs.take_notices()
        report(notices)
        self.outputs = outputs_of(epochs.outputs())
        self._identity = [_signed(part) for part in epochs.identity()]
        if state is not None:
            self._identity[2] ^= _signed(_core.fingerprint(self._state.encode()))
        self._options, self._schema = options, schema
        rank, world = options.shard or (0, 0)
        split_seed = () if options.split_seed is None else (options.split_seed,)
        sources, mix_rows = files.mix()
        self._attributes: dict[str, Any] = {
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
            "num_batches": self.count,
            "index": options.index_address(files),
            "split": [*map(_bits, options.split or ()), *map(_signed, split_seed)],
            "mix": [number for count, share in sources for number in (count, _bits(share))],
            "mix_rows": mix_rows or 0,
            "state": self._state,
            "shuffle_block": options.shuffle_block or 0,
            "shuffle_window": options.shuffle_window or 0,
            "choice": options.choice,
        }

    def dataset(
        self,
        arrange: Callable[[Batch], Any],
        epoch: Any = None,
        paths: Any = None,
        open_passes: int = 2,
    ) -> Any:
        """Build the dataset over a range of batch numbers, which the tf.data service can split.

        Args:
            arrange: Makes an element from the named tensors.
            epoch: The epoch of every pass. By default each pass draws its own.
            paths: A tensor of some of `self.paths`, to read only those.
            open_passes: The most passes that the op keeps open at once.
        """
        options = self._options
        has_splits = options.group is not None and options.group_length is None
        full = options.drop_remainder and options.on_error != "skip"
        paths = tf.constant(self._addresses) if paths is None else paths
        numbers = tf.data.Dataset.range(self.count if self.count >= 0 else 2**62)
        is_reshuffled = options.varies_by_epoch and epoch is None
        # A rank that peeks at a batch is a pass ahead of the others, so each rank keeps the same
        # rows in every pass.
        kind = _FIXED_SHARES if is_reshuffled else _USUAL
        is_exact = self.count >= 0 and not self._state
        # A tf.data function's cost grows with its number of tensors, so many fields are stacked.
        stacks = {} if is_exact or options.group else stacks_of(self.outputs)
        attributes = {
            **self._attributes,
            "output_types": flat_types(self.outputs, stacks),
            "stacked": bool(stacks),
        }
        first_draw = None
        if is_reshuffled or self._state:
            first_draw = _draws().take(1).get_single_element()
            first_draw = int(first_draw) if tf.executing_eagerly() else first_draw
            numbers = tf.data.Dataset.zip((numbers, _draws()))

        def element(flat: Any) -> Any:
            rows = options.batch_size if full and not has_splits else None
            batch = named_tensors(self.outputs, flat, rows, stacks)
            if full and has_splits:
                batch["group_splits"].set_shape([options.batch_size + 1])
            return arrange(batch)

        @unconverted
        def step(cursor: Any, number: Any) -> Any:
            if first_draw is not None:
                # A pass's first draw is its epoch, shifted so that the first pass has epoch 0.
                number, draw = number
                drawn = draw - first_draw
                is_resumed = tf.logical_and(bool(self._state), tf.equal(drawn, 0))
                own_kind = tf.cast(tf.where(is_resumed, _RESUMED, kind), tf.int64)
                own = [own_kind, drawn if is_reshuffled else cursor[_EPOCH]]
                begun = tf.tensor_scatter_nd_update(cursor, [[_KIND], [_EPOCH]], own)
                cursor = tf.where(tf.equal(cursor[_BATCH], 0), begun, cursor)
            identity = tf.constant(self._identity, tf.int64)
            after, flat = run_with_schema(
                "rowcast_read",
                self._schema,
                paths,
                identity,
                cursor,
                number,
                open_passes=open_passes,
                **attributes,
            )
            after.set_shape(cursor.shape)
            if is_exact:
                return after, element(flat)
            return after, (tf.not_equal(after[_MORE], 0), tuple(flat))

        start = [kind, *self._identity, 0 if epoch is None else epoch, 0, 0, 0, 1, 1]
        batches = numbers.scan(
            tf.stack(
                [
                    tf.cast(tf.convert_to_tensor(part, dtype_hint=tf.int64), tf.int64)
                    for part in start
                ]
            ),
            step,
        )
        if is_exact:
            return batches
        # The last element is empty, and only marks the end. The predicate costs little, since
        # TensorFlow does not call a function that only returns one of its arguments.
        batches = batches.take_while(unconverted(lambda more, _: more))
        return batches.map(unconverted(lambda _, flat: element(flat)))
