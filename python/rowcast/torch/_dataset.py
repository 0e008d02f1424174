"""The dataset: a `Reader` in each process, and the schedule that keeps them in step."""

import os
import uuid
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import torch
import torch.distributed
import torch.utils.data

from rowcast import _files
from rowcast._errors import DecodeError, Errors, merged, warn
from rowcast._options import BatchOptions, epoch_of, takes_options
from rowcast._outputs import Batch
from rowcast._reader import Reader
from rowcast._schema import Schema, check_schema
from rowcast.torch._schedule import Schedule, Start
from rowcast.torch._trainers import is_prepared_by_accelerate, is_resumed_by_lightning
from rowcast.torch._transfer import Inbox, Note, Parcel, WorkerDecodeError, inboxes, to_tensors

_datasets: "weakref.WeakSet[Dataset]" = weakref.WeakSet()


def _before_fork() -> None:
    for dataset in _datasets:
        dataset._settle()


os.register_at_fork(before=_before_fork)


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

    @takes_options()
    def __init__(self, files: _files.Files, schema: Schema, **options: Any) -> None:
        self._options = BatchOptions(**options)
        self._schema = check_schema(schema)
        self._files = _files.Reopenable(files, self._options.storage_options)
        self._options.open(self._files.opened, schema)
        self._schedule = Schedule()
        self._name = uuid.uuid4().hex
        self._is_dealt_out = False
        self._loaded: Mapping[str, Any] | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._reader: Reader | None = None
        self._reader_key: object = None
        self._inbox: Inbox | None = None
        self._begun = False
        self._worker_start: Start | None = None  # Loaded in this worker, for it alone.
        self._turn: int | None = None  # Which of every `num_workers` batches this worker has.
        self._unfinished: Start | None = None  # This process's last pass, until it ends.
        self._delivered = 0
        _datasets.add(self)

    def __getstate__(self) -> dict[str, Any]:
        self._settle()
        # A spawned worker is not in the process group, so it is told its rank.
        options = replace(self._options, shard=self._shard())
        return {**vars(self), "_options": options, "_reader": None, "_inbox": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start_afresh()

    def _settle(self) -> None:
        """What only a rank's own process can do, before any use and before it starts workers."""
        if torch.utils.data.get_worker_info() is not None:
            return
        self._schedule.own()
        if self._inbox is None:
            self._inbox = inboxes.setdefault(self._name, Inbox())
        if (
            self._is_dealt_out
            or _distributed_shard() is None
            or not is_prepared_by_accelerate(self)
        ):
            return
        self._is_dealt_out = True
        if self._options.shard is None or self._options.shard[1] > 1:
            effect = (
                "may repeat the last few rows"
                if self._options.shard is None
                else "drops the other shards"
            )
            warn(
                f"a loader from accelerator.prepare reads on rank 0 alone, and {effect}; "
                "leave the loader out of prepare, since the dataset shards itself"
            )

    def _shard(self) -> tuple[int, int] | None:
        return self._options.shard or (None if self._is_dealt_out else _distributed_shard())

    def _open(self) -> Reader:
        self._settle()
        worker = torch.utils.data.get_worker_info()
        shard = self._shard()
        if self._reader is None or self._reader_key != (os.getpid(), shard):
            options = replace(self._options, shard=shard)
            if worker is not None and worker.num_workers > 1:
                if not self._files.is_shareable:
                    raise ValueError(
                        "workers cannot share a pipe or a file object; use num_workers=0"
                    )
                options.threads = options.threads or 1
            if worker is not None and worker.id != 0:
                options.progress = False
            self._reader = Reader.__new__(Reader)
            self._reader._start(self._files.opened, self._schema, options)
            self._reader_key, self._begun = (os.getpid(), shard), False
            if self._loaded is not None and worker is None:
                self._reader.load_state_dict(self._loaded)
        return self._reader

    @property
    def schema(self) -> Schema:
        """The schema with its unset options filled in from the first file."""
        return self._open().schema

    @property
    def errors(self) -> Errors:
        """What the current or last pass skipped or masked on this rank, in any of its workers."""
        own = self._open().errors
        if self._inbox is None or not self._inbox.errors:
            return own
        return merged(self._inbox.errors.values())

    def num_batches(self) -> int:
        """The batches in an epoch, on this rank and on every other."""
        return self._open().num_batches()

    def __len__(self) -> int:
        if not self._files.opened.all_seekable():
            raise TypeError("a pipe has no length")
        return self.num_batches()

    def __bool__(self) -> bool:
        return True

    def set_epoch(self, epoch: int) -> None:
        """Choose the next pass's epoch, for persistent workers too."""
        self._settle()
        self._take_back_look()
        upcoming = self._schedule.upcoming(0)
        if upcoming.state is not None and upcoming.epoch == epoch:
            return
        self._schedule.choose(Start(epoch_of(epoch), None))
        self._begun = (
            self._begun and self._unfinished is not None and self._unfinished.epoch == epoch
        )
        self._unfinished = None
        if self._loaded is not None and self._loaded["epoch"] == epoch:
            self._loaded = self._reader = None

    def state_at(self, epoch: int, batch: int) -> dict[str, Any]:
        """The state after that many batches of an epoch, as for `Reader`. It suits any loader."""
        return self._open().state_at(epoch, batch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch. With workers, use `state_at` or `StatefulDataLoader`."""
        reader = self._open()
        worker = torch.utils.data.get_worker_info()
        if worker is not None:
            own = {"workers": worker.num_workers, "turn": self._turn}
            return {**self._own_state(reader, worker.id), **own}
        if not self._schedule.workers_have_begun():
            return self._own_state(reader, 0)
        epoch = self._schedule.upcoming(0).epoch
        given = self._schedule.batches_given()
        if given is not None and self._inbox is not None and self._inbox.batches in (0, given):
            return reader.state_at(epoch, 0)
        warn(
            "the dataset cannot see how far a loader with workers has come, so this state is where "
            "its pass began; use dataset.state_at(epoch, batch), torchdata's StatefulDataLoader, "
            "or num_workers=0"
        )
        return reader.state_at(epoch - 1, 0)

    def _own_state(self, reader: Reader, worker: int) -> dict[str, Any]:
        epoch, state = self._worker_start or self._schedule.upcoming(worker)
        if state is not None:
            return dict(state)
        return reader.state_dict() if self._begun else reader.state_at(epoch, 0)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass go on from a saved place, with any loader."""
        state = dict(state)
        worker = torch.utils.data.get_worker_info()
        workers, turn = state.pop("workers", 1), state.pop("turn", worker and worker.id)
        reader = self._open()
        reader.load_state_dict(state)
        now = reader.state_dict()
        if workers > 1 and any(now[key] != state[key] for key in ("world", "batch_size")):
            raise ValueError(
                "cannot resume: each of this loader's workers saved its own place, which needs the "
                "same world and batch_size; save dataset.state_at(epoch, batch), or use no workers"
            )
        self._unfinished = None
        if worker is None:
            self._loaded = state
            self._schedule.choose(Start(state["epoch"], state))
        else:
            self._worker_start, self._turn = Start(state["epoch"], state), turn

    def _take_back_look(self) -> None:
        """One rank that looks at a batch must not be an epoch ahead of the others from then on."""
        start, reader = self._unfinished, self._reader
        if start is None or reader is None or self._schedule.workers_have_begun():
            return
        is_shared = (self._shard() or (0, 1))[1] > 1
        if self._delivered == 0 or (
            self._delivered == 1 and is_shared and _has_batches(reader, start, 2)
        ):
            self._schedule.choose(start)
            self._unfinished = None

    def __iter__(self) -> Iterator[Batch]:
        reader = self._open()
        worker = torch.utils.data.get_worker_info()
        mine, workers = (0, 1) if worker is None else (worker.id, worker.num_workers)
        if worker is None:
            self._take_back_look()
        own_start, self._worker_start = self._worker_start, None
        start = own_start or self._schedule.upcoming(mine)
        if start.state is not None:
            reader.load_state_dict(start.state)
            if workers == 1 and is_resumed_by_lightning() and not _has_batches(reader, start, 1):
                start = Start(start.epoch + 1, None)
        if start.state is None:
            reader.set_epoch(start.epoch)
        if own_start is None or self._turn is None:
            # A loader asks its first worker first, whichever batch the pass starts at.
            self._turn = (mine + (reader.state_dict()["batch"] if start.state else 0)) % workers
        self._schedule.begin(start.epoch, None if worker is None else mine, workers)
        self._begun = True
        if worker is not None:
            return self._parcels(
                reader, reader._begin(self._turn, workers, to_tensors), start.epoch, mine
            )
        self._unfinished, self._delivered = start, 0
        if self._inbox is not None:
            self._inbox.errors = {}
        return self._until_finished(reader._begin(0, 1, self._deliver), start)

    def _deliver(self, batch: Batch) -> Batch:
        self._delivered += 1
        return to_tensors(batch)

    def _until_finished(self, batches: Iterator[Batch], start: Start) -> Iterator[Batch]:
        yield from batches
        if self._unfinished is start:
            self._unfinished = None

    def _parcels(
        self, reader: Reader, batches: Iterator[Batch], epoch: int, worker: int
    ) -> Iterator[Batch]:
        given, reported = 0, (0, 0)
        try:
            for given, batch in enumerate(batches, 1):  # noqa: B007
                errors = reader.errors
                has_news, reported = (
                    reported != (errors.count, errors.empty_rows),
                    (errors.count, errors.empty_rows),
                )
                yield Parcel(batch, Note(self._name, epoch, worker, errors if has_news else None))
        except DecodeError as error:
            raise WorkerDecodeError.of(error) from None
        self._schedule.end(worker, given)


def _has_batches(reader: Reader, start: Start, count: int) -> bool:
    try:
        reader.state_at(start.epoch, count)
    except ValueError:
        return False
    return True
