"""Files as batches."""

import json
import threading
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from rowcast import _core
from rowcast._errors import Errors, OnError, report
from rowcast._files import Files, open_files
from rowcast._options import BatchOptions, Folder, epoch_of
from rowcast._outputs import Batch
from rowcast._progress import Progress
from rowcast._schema import Schema


class Reader:
    """An iterable of batches, each a dict of NumPy arrays that is the caller's to keep.

    The order depends on the files, options, seed and epoch alone. Each finished pass advances
    the epoch; one that is abandoned starts again.

    Args:
        files: A path, glob or binary file object, or a list of them; plain, gzip or zstd.
        batch_size: Records in a batch, for one rank.
        shuffle: Permute blocks of the files, then the rows of a window of blocks.
        shard: (rank, world): each row goes to one rank, and all get as many batches.
        drop_remainder: Drop the rows that do not fill a batch on every rank.
        on_error: "raise", "skip" or "mask", as for `decode`.
        threads: By default, the cores that the process may use.
        progress: Whether to show a bar. By default, for a long read on a terminal.
        index: The folder that holds indexes. By default `ROWCAST_INDEX`, or the user's cache.
        shuffle_block: Bytes that move together. By default 32 KiB.
        shuffle_window: Bytes whose rows are shuffled together. By default 16 MiB.
    """

    def __init__(
        self,
        files: Files,
        schema: Schema,
        *,
        batch_size: int,
        shuffle: bool = False,
        seed: int = 0,
        shard: tuple[int, int] | None = None,
        drop_remainder: bool = False,
        on_error: OnError = "raise",
        threads: int | None = None,
        progress: bool | None = None,
        index: Folder | None = None,
        shuffle_block: int | None = None,
        shuffle_window: int | None = None,
    ) -> None:
        options = BatchOptions(
            batch_size,
            shuffle,
            seed,
            shard,
            drop_remainder,
            on_error,
            threads,
            index,
            shuffle_block,
            shuffle_window,
        )
        self._files = open_files(files)
        self._epochs = options.open(self._files, schema)
        self._progress = progress
        # Re-entrant, so that a signal handler can save the state.
        self._lock = threading.RLock()

    @cached_property
    def schema(self) -> Schema:
        """The schema with its unset options filled in from the first file."""
        with self._lock:
            return Schema._wrap(self._epochs.resolved())

    @property
    def errors(self) -> Errors:
        """What the current or last pass skipped or masked: `count`, `examples` and `causes`."""
        with self._lock:
            return self._epochs.errors()

    def num_batches(self) -> int:
        """The batches in an epoch. Needs the index, which takes one pass unless it is cached."""
        with self._lock, Progress(self._files, self._progress) as bar:
            return self._epochs.num_batches(bar.tick)

    def set_epoch(self, epoch: int) -> None:
        """Choose the next pass's epoch. A place just loaded in that same epoch is kept."""
        with self._lock:
            self._epochs.set_epoch(epoch_of(epoch))

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch delivered: small, versioned, and fit for JSON."""
        with self._lock:
            return dict(json.loads(self._epochs.state()))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass go on from a saved place.

        Raises:
            ValueError: If it was saved with other files, schema or options, saying which.
        """
        with self._lock:
            self._epochs.load_state(json.dumps(dict(state)))

    def __iter__(self) -> Iterator[Batch]:
        return self._begin(0, 1)

    def _begin(self, mine: int, of: int) -> Iterator[Batch]:
        """Every `of`th batch. The pass begins here, so that `state_dict` tells of it at once."""
        with self._lock, Progress(self._files, self._progress and None) as bar:
            return self._batches(self._epochs.begin(mine, of, bar.tick))

    def _batches(self, current: _core.Pass) -> Iterator[Batch]:
        failed = False
        try:
            with Progress(self._files, self._progress) as bar:
                lock, tick = self._lock, bar.tick
                with lock:
                    batch = current.next(tick)
                report(self._epochs.take_notices())
                while batch is not None:
                    yield batch
                    del batch  # Its memory is the best to decode into next.
                    with lock:
                        batch = current.next(tick)
        except Exception:
            failed = True
            raise
        finally:
            errors = current.errors()
            # A traceback keeps this frame, and must not keep the threads.
            del current
            if not failed:
                report(self._epochs.take_notices(), errors)
