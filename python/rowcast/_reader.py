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


class Reader:
    """Reads files as batches. Each batch is a dict of NumPy arrays, which you may keep.

    Each pass that finishes moves on to the next epoch, and a pass that is abandoned starts again.
    The order depends only on the files, the options, the seed and the epoch. Polars, pyarrow and
    DuckDB can take a reader as a stream of Arrow batches.

    Args:
        files: A path, glob, folder, URL or binary file object, a list of them, or a `Mix`.
        schema: The fields of each batch.

    Keyword Args:
        batch_size: The rows in a batch, for one rank. It is the only option that is required.
        shuffle: Whether to give the rows in a new order in each epoch.
        seed: Decides the shuffled orders and the samples. By default 0, so each run has the same.
        shard: `(rank, world)`. Each row goes to one rank, and all ranks get as many batches.
        drop_remainder: Whether to drop the rows that do not fill a batch on every rank.
        on_error: "raise", the default, stops at the earliest bad record. "skip" drops bad records
            and warns. "mask" keeps their rows, zeroed, and adds a bool output named "valid".
        threads: The most cores to keep busy. By default, all that the process may use.
        progress: Whether to show a bar. By default there is one for a long read on a terminal.
        split: `(start, stop)`. Read only the rows between these fractions, in file order.
        split_seed: Makes `split` a random choice of single rows, whatever `seed` is.
        index: The folder or URL for indexes. By default `ROWCAST_INDEX`, or the user's cache.
        shuffle_block: The bytes of text that a shuffle moves together.
        shuffle_window: The bytes of text whose rows are shuffled among each other.
        storage_options: Options for fsspec, which opens URLs.
        filters: Conditions that a row must all pass, as in `[("day", ">=", "2024-01-05")]`, or a
            list of such lists, of which it must pass one.
        limit: Read only this many of the rows that the filters keep.
        sample: A share of the rows to draw in each epoch, or `(name, {value: share})` to thin only
            the rows with those values.
        split_by: Makes `split` go by a hash of this field or column, so that no value is on both
            sides.
        group: Keeps together neighbouring rows with one value of this field or column. `batch_size`
            then counts groups, and a batch gains `group_splits`.
        group_length: Cuts or pads each group to this many rows, and gives `group_mask`.
        pack: Packs the documents of the schema's `Tokens`, `Chat` or list of ids into rows of this
            many positions. Batches are then `input_ids`, `labels` and `position_ids`.
        pack_whole: Whether to cut only the documents that are longer than a row. It is always so
            for a `Chat`.
        partitions: Overrides the schema's option.
        file_column: Overrides the schema's option, and adds a `Text` field unless one reads that
            column.
        union: Overrides the schema's option.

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
        """The bad records that this pass, or else the last one, skipped or masked."""
        return self._epochs.errors()

    def num_batches(self) -> int:
        """The batches in an epoch. Needs the index, which takes one pass unless it is stored."""
        with Progress(self._files, self._progress) as bar:
            return self._epochs.num_batches(bar.tick)

    def set_epoch(self, epoch: int) -> None:
        """Choose the next pass's epoch. A state that was just loaded in that same epoch is kept.

        Args:
            epoch: The number of the epoch, from 0.
        """
        self._epochs.set_epoch(epoch_of(epoch))

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch delivered: the same on every rank, and fit for JSON."""
        return dict(json.loads(self._epochs.state()))

    def state_at(self, epoch: int, batch: int) -> dict[str, Any]:
        """The state after that many batches of an epoch, for loops that prefetch.

        In the epoch of a loaded state, batches count from that state.

        Args:
            epoch: The number of the epoch, from 0.
            batch: How many of its batches the loop has used.
        """
        place = epoch_of(epoch), count_of("batch", batch, 0, 2**48)
        return dict(json.loads(self._epochs.state_at(*place)))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass go on from a saved place.

        With the same world and batch size, the very next batch follows. Otherwise the rest of the
        epoch is shared out again.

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
        self._epochs.load_state(json.dumps(dict(state)))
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
        """Every `of`th batch, or as many in one run.

        The pass begins here, so that `state_dict` tells of it at once.
        """
        with Progress(self._files, self._progress and None) as bar:
            begun = self._epochs.begin(mine, of, is_one_run, gives_tables, bar.tick)
            return self._batches(begun, convert)

    def _batches(
        self, current: _core.Pass, convert: Callable[[Batch], Batch] | None
    ) -> Iterator[Batch]:
        is_exiting = sys.is_finalizing  # By then, the modules may be gone.
        failed = False
        bar = Progress(self._files, self._progress)
        try:
            # With no bytecode between the core and the caller, no signal handler runs there.
            yield from iter(partial(current.next, bar.tick, report, convert), None)
        except Exception:
            failed = True
            raise
        finally:
            if not is_exiting():
                errors = current.errors()
                # A traceback keeps this frame, and must not keep the threads.
                current.close()
                bar.close()
                if not failed:
                    report(self._epochs.take_notices(), errors)
