"""rowcast for PyTorch. Nothing is compiled against it."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import torch
import torch.distributed
import torch.utils.data

from rowcast import _files, _options
from rowcast._errors import Errors, OnError
from rowcast._options import Folder
from rowcast._outputs import Batch, Ragged
from rowcast._reader import Reader
from rowcast._schema import Schema, check_schema

__all__ = ["Dataset"]

_MOST_WORKERS = 1024


def _to_tensor(array: Any) -> Any:
    if isinstance(array, Ragged):
        return Ragged(*map(_to_tensor, array))
    return array if array.dtype == object else torch.from_numpy(array)


def _distributed_shard() -> tuple[int, int] | None:
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return None
    world = torch.distributed.get_world_size()
    return (torch.distributed.get_rank(), world) if world > 1 else None


class Dataset(torch.utils.data.IterableDataset):
    """Batches of tensors that share memory with the decoder. Text stays a NumPy object array.

    Use it with `DataLoader(dataset, batch_size=None)`. It takes `Reader`'s options, and gives
    `Reader`'s batches in `Reader`'s order with any number of workers. Unless `shard` is set, it
    shards by the `torch.distributed` rank. Each pass that starts advances the epoch.
    """

    def __init__(
        self,
        files: _files.Files,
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
        self._options = _options.BatchOptions(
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
        self._schema = check_schema(schema)
        self._progress = progress
        self._files = _files.listed(files)
        inputs = _files.open_files(self._files)
        self._options.open(inputs, schema)
        self._shareable = all(map(_files.is_path, self._files)) and inputs.all_seekable()
        if self._shareable:
            self._files = _files.lasting_paths(inputs)
        # Each worker's next epoch. Workers are copies, so it is kept in memory that they share.
        self._epochs = torch.zeros(_MOST_WORKERS, dtype=torch.int64).share_memory_()
        self._reader: Reader | None = None
        self._reader_key: object = None
        self._loaded: Mapping[str, Any] | None = None
        self._begun = False

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is not in the process group, so it is told its rank.
        options = replace(self._options, shard=self._options.shard or _distributed_shard())
        return {**vars(self), "_options": options, "_reader": None, "_begun": False}

    def _turn(self) -> tuple[int, int]:
        worker = torch.utils.data.get_worker_info()
        return (0, 1) if worker is None else (worker.id, worker.num_workers)

    def _open(self) -> Reader:
        mine, workers = self._turn()
        shard = self._options.shard or _distributed_shard()
        if self._reader is None or self._reader_key != (os.getpid(), shard):
            if workers > 1 and not self._shareable:
                raise ValueError("workers cannot share a pipe or a file object; use num_workers=0")
            options = {**asdict(self._options), "shard": shard}
            del options["zlib"]
            if workers > 1 and options["threads"] is None:
                options["threads"] = 1
            progress = self._progress if mine == 0 else False
            self._reader = Reader(self._files, self._schema, progress=progress, **options)
            self._reader_key, self._begun = (os.getpid(), shard), False
        return self._reader

    @property
    def schema(self) -> Schema:
        """The schema with its unset options filled in from the first file."""
        return self._open().schema

    @property
    def errors(self) -> Errors:
        """What this process's last pass skipped or masked. Workers warn of their own."""
        return self._open().errors

    def num_batches(self) -> int:
        """The batches in an epoch, on this rank and on every other."""
        return self._open().num_batches()

    def set_epoch(self, epoch: int) -> None:
        """Choose the next pass's epoch, for persistent workers too."""
        self._epochs.fill_(_options.epoch_of(epoch))
        if self._loaded is not None and self._loaded["epoch"] != epoch:
            self._loaded = None

    def state_dict(self) -> dict[str, Any]:
        """This process's place. With workers, use torchdata's `StatefulDataLoader`."""
        reader = self._open()
        if self._loaded is not None:
            return dict(self._loaded)
        if not self._begun:
            reader.set_epoch(int(self._epochs[self._turn()[0]]))
        return reader.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass go on from a saved place."""
        self._open().load_state_dict(state)
        self._loaded = state

    def __iter__(self) -> Iterator[Batch]:
        reader = self._open()
        mine, workers = self._turn()
        loaded, self._loaded = self._loaded, None
        epoch = int(self._epochs[mine]) if loaded is None else loaded["epoch"]
        if loaded is None:
            reader.set_epoch(epoch)
        else:
            reader.load_state_dict(loaded)
        batches = reader._begin(mine, workers)
        self._begun = True
        self._epochs[mine] = epoch + 1
        if mine == 0:
            self._epochs[workers:] = epoch + 1
        return ({name: _to_tensor(array) for name, array in batch.items()} for batch in batches)
