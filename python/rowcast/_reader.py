"""Files as batches."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from rowcast import _core
from rowcast._errors import Errors, report
from rowcast._files import Files, open_files
from rowcast._options import BatchOptions, count_of, epoch_of, takes_options
from rowcast._outputs import Batch
from rowcast._progress import Progress
from rowcast._schema import Schema


def state_of(state: Mapping[str, Any] | str | bytes) -> dict[str, Any]:
    """Return a copy of a saved state."""
    if isinstance(state, str | bytes):
        raise TypeError("the state must be a dict; if it was saved as JSON, use json.loads first")
    return dict(state)


class Reader:
    """Reads files as batches. Each batch is a dict of NumPy arrays, which you may keep.

    Iterating over a reader makes one pass over the data. A pass that finishes moves the reader on
    to the next epoch. After a pass that is abandoned, the same epoch starts again. The order
    depends only on the files, the options, the seed and the epoch.

    Polars, pyarrow and DuckDB can take a reader as a stream of Arrow batches.

    Args:
        files: A path, glob, folder, URL or binary file object, a list of them, or a `Mix`.
        schema: The fields of each batch.

    Keyword Args:
        batch_size: The number of rows in a batch, on one rank. It is the only required option.
        shuffle: Whether to give the rows in a new order in each epoch.
        seed: The seed of `shuffle` and `sample`. It is 0 by default, so runs are repeatable.
        shard: `(rank, world)`, for distributed training. Each row goes to one rank, and all ranks
            get the same number of batches.
        drop_remainder: Whether to drop the rows that do not fill a batch on every rank.
        on_error: "raise", the default, stops at the earliest bad record. "skip" drops bad records
            and warns. "mask" keeps their rows, zeroed, and adds a bool output named "valid".
        threads: The most cores to keep busy. By default, all that the process may use.
        progress: Whether to show a progress bar. By default, a long read shows one on a terminal.
        split: `(start, stop)`, such as `(0, 0.9)`. Read only the rows between these fractions of
            the data, in file order.
        split_seed: Makes `split` choose its rows at random, with this seed. `seed` does not affect
            that choice.
        index: The folder or URL where indexes are stored. By default, the environment variable
            `ROWCAST_INDEX`, or else the user's cache folder.
        shuffle_block: The size of the blocks of text that a shuffle permutes, in bytes.
        shuffle_window: The size of the window within which single rows are then shuffled, in bytes
            of text.
        storage_options: Options for fsspec, which opens URLs.
        filters: A list of conditions, such as `[("day", ">=", "2024-01-05")]`. A row is kept if it
            passes all of them. With a list of such lists, it must pass any one list.
        limit: Read only the first so many rows that the filters keep.
        sample: The fraction of the rows to draw in each epoch. With `(name, {value: fraction})`,
            only the rows that have those values are sampled, and all others are kept.
        split_by: Makes `split` choose rows by a hash of this field or column, so that all rows with
            one value fall in the same split.
        group: A field or column. Neighbouring rows with the same value in it stay together as a
            group. `batch_size` then counts groups, and each batch gains `group_splits`, the offsets
            of its groups.
        group_length: Pad or cut each group to this many rows. Each batch then has a bool
            `group_mask` in place of `group_splits`.
        pack: Pack the documents of the schema's `Tokens`, `Chat` or list of ids into rows of this
            many tokens. A batch then holds `input_ids`, `labels` and `position_ids`.
        pack_whole: Whether to keep each document in one row, unless it is longer than a row. A
            `Chat` is always packed this way.
        partitions: Whether folders named `key=value` give columns. Overrides the schema's option.
        file_column: The name of a column that holds the file's path. Overrides the schema's option,
            and adds a `Text` field unless a field reads that column.
        union: Whether a column that a file lacks reads as missing values. Overrides the schema's
            option.

    Example:
        ```python
        for batch in rc.Reader("clicks.csv", schema, batch_size=2, shuffle=True):
            assert batch["x"].shape == (2, 1)
        ```
    """

    @takes_options()
    def __init__(self, files: Files, schema: Schema, **options: Any) -> None:
        given = BatchOptions(**options)
        self._start(open_files(files, given.storage_options), schema, given)

    @classmethod
    def _of(
        cls, files: _core.Files, schema: Schema, options: BatchOptions, *narrowing: Any
    ) -> "Reader":
        reader = cls.__new__(cls)
        reader._start(files, schema, options, *narrowing)
        return reader

    def _start(
        self, files: _core.Files, schema: Schema, options: BatchOptions, *narrowing: Any
    ) -> None:
        self._files = files
        self._epochs = options.open(files, schema, *narrowing)
        self._progress = options.progress

    @cached_property
    def schema(self) -> Schema:
        """The schema with its unset options filled in from the first file."""
        return Schema._wrap(self._epochs.resolved())

    @property
    def errors(self) -> Errors:
        """The bad records that the current pass, or else the last one, skipped or masked."""
        return self._epochs.errors()

    def num_batches(self) -> int:
        """Return the number of batches in an epoch.

        This needs the files' index. If none is stored, making it takes one pass over the files.
        """
        with Progress(self._files, self._progress) as bar:
            return self._epochs.num_batches(bar.tick)

    def set_epoch(self, epoch: int) -> None:
        """Set the epoch of the next pass.

        If a state of that same epoch was just loaded, the pass still resumes from the state.

        Args:
            epoch: The number of the epoch, from 0.
        """
        self._epochs.set_epoch(epoch_of(epoch))

    def state_dict(self) -> dict[str, Any]:
        """Return the position after the last batch delivered, for `load_state_dict`.

        The state is the same on every rank, and can be saved as JSON.
        """
        return dict(json.loads(self._epochs.state()))

    def state_at(self, epoch: int, batch: int) -> dict[str, Any]:
        """Return the state after `batch` batches of an epoch, for `load_state_dict`.

        Use it in a loop that prefetches, where `state_dict` would be ahead of the loop. In an epoch
        that was resumed from a state, batches are counted from that state.

        Args:
            epoch: The number of the epoch, from 0.
            batch: How many of its batches the loop has used.
        """
        place = epoch_of(epoch), count_of("batch", batch, 0, 2**48)
        return dict(json.loads(self._epochs.state_at(*place)))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass resume from a saved state.

        With the same world size and batch size, the pass starts at the very next batch. Otherwise
        the rest of the epoch is divided among the ranks again.

        Args:
            state: What `state_dict` or `state_at` gave, on any rank.

        Raises:
            ValueError: If the state is damaged, or was saved with other files or options.

        Example:
            ```python
            reader = rc.Reader("clicks.csv", schema, batch_size=2)
            reader.load_state_dict(reader.state_at(0, 1))
            assert [batch["x"].tolist() for batch in reader] == [[[45], [27]]]
            ```
        """
        self._epochs.load_state(json.dumps(state_of(state)))
        report(self._epochs.take_notices())

    def __iter__(self) -> Iterator[Batch]:
        return self._begin(0, 1)

    def __arrow_c_schema__(self) -> object:
        return self._epochs.blank_table().schema(False)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """One pass, which begins when its first batch is asked for."""

        def tables() -> Iterator[Any]:
            yield from self._begin(0, 1, gives_tables=True)

        return self._epochs.blank_table().stream(False, requested_schema, tables())

    def _begin(
        self,
        mine: int,
        of: int,
        convert: Callable[[Batch], Batch] | None = None,
        gives_tables: bool = False,
        is_one_run: bool = False,
    ) -> Iterator[Batch]:
        """Begin a pass over share `mine` of `of`: every `of`th batch, or one contiguous run.

        This is not a generator, so `state_dict` reflects the new pass before its first batch.
        """
        with Progress(self._files, self._progress and None) as bar:
            begun = self._epochs.begin(mine, of, is_one_run, gives_tables, bar.tick)
            return self._batches(begun, convert)

    def _batches(
        self, current: _core.Pass, convert: Callable[[Batch], Batch] | None
    ) -> Iterator[Batch]:
        is_exiting = sys.is_finalizing  # Keep a reference, since `sys` may be gone at exit.
        failed = False
        bar = Progress(self._files, self._progress)
        try:
            # No bytecode runs between the core and the caller, so no signal handler can lose a
            # batch that the core has counted as delivered.
            yield from iter(partial(current.next, bar.tick, report, convert), None)
        except Exception:
            failed = True
            raise
        finally:
            if not is_exiting():
                errors = current.errors()
                # Stop the threads here, since a traceback may keep this frame alive.
                current.close()
                bar.close()
                if not failed:
                    report(self._epochs.take_notices(), errors)
