"""The dataset: a `Reader` in each process, and the schedule that keeps them in step."""

import os
import uuid
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import torch
import torch.utils.data

from rowcast import _files
from rowcast._callers import callers_in, is_called_from
from rowcast._errors import DecodeError, Errors, merged, warn
from rowcast._options import BatchOptions, epoch_of, takes_options
from rowcast._outputs import Batch
from rowcast._reader import Reader, state_of
from rowcast._schema import Schema, check_schema
from rowcast.torch._accelerate import Accelerate, warn_of_empty_pass
from rowcast.torch._lightning import Lightning
from rowcast.torch._ranks import Ranks, shard_of
from rowcast.torch._schedule import Schedule, Start
from rowcast.torch._stock_trainer import check_trainer
from rowcast.torch._transfer import Inbox, Note, Parcel, WorkerDecodeError, inboxes, to_tensors

_datasets: "weakref.WeakSet[Dataset]" = weakref.WeakSet()


def _before_fork() -> None:
    for dataset in _datasets:
        dataset._before_workers()


os.register_at_fork(before=_before_fork)


class Dataset(torch.utils.data.IterableDataset):
    """A PyTorch `IterableDataset` that yields whole batches, as dicts of tensors.

    Use it with `DataLoader(dataset, batch_size=None)`. It gives the same batches as `Reader`, in
    the same order, with any number of workers. Text stays a NumPy object array. Starting a pass
    moves the dataset on to the next epoch.

    Args:
        files: A path, glob, folder, URL or binary file object, a list of them, or a `Mix`.
        schema: The fields of each batch.
        **options: Passed on to `Reader`. `batch_size` is required. `shard` may also be a process
            group or a device mesh, and is by default the `torch.distributed` rank and world size.

    Example:
        ```python
        from torch.utils.data import DataLoader

        import rowcast.torch

        dataset = rowcast.torch.Dataset("clicks.csv", schema, batch_size=2, shuffle=True)
        for batch in DataLoader(dataset, batch_size=None):
            assert batch["x"].shape == (2, 1)
        ```
    """

    @takes_options()
    def __init__(self, files: _files.Files, schema: Schema, **options: Any) -> None:
        self._options = BatchOptions(**{**options, "shard": shard_of(options.get("shard"))})
        self._schema = check_schema(schema)
        self._files = _files.Reopenable(files, self._options.storage_options)
        self._options.open(self._files.opened, schema)
        self._schedule = Schedule()
        self._name = uuid.uuid4().hex
        self._ranks = Ranks()
        self._is_dealt_out = False
        # Whether `set_epoch` or a state chose a start that this process has not begun yet.
        self._was_chosen = False
        self._loaded: Mapping[str, Any] | None = None
        # Whether Accelerate loaded a state whose epoch the user has neither read nor set.
        self._is_epoch_unasked = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._reader: Reader | None = None
        self._reader_key: object = None
        self._inbox: Inbox | None = None
        self._begun = False
        self._worker_start: Start | None = None  # A state that was loaded in this worker alone.
        self._turn: int | None = None  # Which of every `num_workers` batches this worker has.
        self._unfinished: Start | None = None  # This process's last pass, until it ends.
        self._delivered = 0
        # The loader iterator that last started workers.
        self._iterator: weakref.ref[Any] | None = None
        self._lightning, self._accelerate = Lightning(), Accelerate()
        _datasets.add(self)

    def __getstate__(self) -> dict[str, Any]:
        self._before_workers()
        # A spawned worker is not in the process group, so it is told its rank.
        options = replace(self._options, shard=self._shard())
        local = dict.fromkeys(["_reader", "_inbox", "_iterator", "_lightning", "_accelerate"])
        return {**vars(self), **local, "_options": options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start_afresh()

    def _settle(self) -> None:
        """Set up shared memory and sync with any trainer. It does nothing in a worker.

        It must run before any use of the dataset, and before workers start.
        """
        if torch.utils.data.get_worker_info() is not None:
            return
        self._schedule.own()
        if self._inbox is None:
            self._inbox = inboxes.setdefault(self._name, Inbox())
        check_trainer(self)
        self._ranks.ask_trainer()
        if not self._is_dealt_out and self._ranks.shard() and self._accelerate.deals_out(self):
            self._is_dealt_out = True
            shard = self._options.shard
            if shard is None or shard[1] > 1:
                effect = "drops the other shards" if shard else "may repeat the last few rows"
                warn(
                    f"a loader from accelerator.prepare reads on rank 0 alone, and {effect}; "
                    "leave the loader out of prepare, since the dataset shards itself"
                )
        self._accelerate.follow(self)
        self._lightning.follow(self)

    def _before_workers(self) -> None:
        self._settle()
        for frame in callers_in("torch.utils.data.dataloader", "torchdata.stateful_dataloader"):
            iterator = frame.f_locals.get("self")
            if getattr(iterator, "_dataset", None) is self and getattr(iterator, "_in_order", True):
                self._iterator = weakref.ref(iterator)
                self._accelerate.begin_pass(self)

    def _shard(self) -> tuple[int, int] | None:
        return self._options.shard or (None if self._is_dealt_out else self._ranks.shard())

    def _has_choice(self) -> bool:
        """Whether the user has chosen where the next pass starts."""
        return self._was_chosen and not self._schedule.workers_have_begun()

    def _start_at(self, start: Start) -> None:
        """Set the next pass's start for a trainer. This does not count as the user's choice."""
        self._schedule.choose(start)
        if self._loaded is not None or start.state is not None:
            self._loaded, self._reader = start.state, None
        self._begun, self._unfinished, self._was_chosen = False, None, False

    def _open(self) -> Reader:
        self._settle()
        worker = torch.utils.data.get_worker_info()
        shard = self._shard()
        key = os.getpid(), shard, self._ranks.threads
        if self._reader is None or self._reader_key != key:
            options = replace(self._options, shard=shard)
            if worker is not None and worker.num_workers > 1:
                if not self._files.is_shareable:
                    raise ValueError(
                        "workers cannot share a pipe or a file object; use num_workers=0"
                    )
                options.threads = options.threads or 1
            options.threads = options.threads or self._ranks.threads
            if worker is not None and worker.id != 0:
                options.progress = False
            self._reader = Reader._of(self._files.opened, self._schema, options)
            self._reader_key, self._begun = key, False
            if self._loaded is not None and worker is None:
                self._reader.load_state_dict(self._loaded)
        return self._reader

    @property
    def schema(self) -> Schema:
        """The schema with its unset options filled in from the first file."""
        return self._open().schema

    @property
    def errors(self) -> Errors:
        """The bad records that the current or last pass skipped or masked.

        It covers all of this rank's workers.
        """
        own = self._open().errors
        if self._inbox is None or not self._inbox.errors:
            return own
        return merged(self._inbox.errors.values())

    def num_batches(self) -> int:
        """Return the number of batches in an epoch, which is the same on every rank."""
        return self._open().num_batches()

    def __len__(self) -> int:
        if not self._files.opened.all_seekable():
            raise TypeError("a pipe has no length")
        return self.num_batches()

    def __bool__(self) -> bool:
        return True

    def set_epoch(self, epoch: int) -> None:
        """Set the epoch of the next pass. This reaches persistent workers too.

        Args:
            epoch: The number of the epoch, from 0.
        """
        self._settle()
        if not self._accelerate.obeys_set_epoch(self):
            return
        self._rewind_peek()
        self._was_chosen, self._is_epoch_unasked = True, False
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
        """Return the state after `batch` batches of an epoch, as `Reader.state_at` does.

        It works with any loader.

        Args:
            epoch: The number of the epoch, from 0.
            batch: How many of its batches the loop has used.
        """
        return self._open().state_at(epoch, batch)

    def state_dict(self) -> dict[str, Any]:
        """Return the position after the last batch that the loop has taken, with any loader.

        If the loader has workers, call it inside the loop, or once the pass has ended.
        """
        reader, self._is_epoch_unasked = self._open(), False
        worker = torch.utils.data.get_worker_info()
        if worker is not None:
            own = {"workers": worker.num_workers, "turn": self._turn}
            return {**self._own_state(reader, worker.id), **own}
        epoch = self._schedule.last_epoch()
        if not self._schedule.workers_have_begun():
            used = self._accelerate.batches_used(self._delivered, self._unfinished is None)
            # A stateful loader saves the place before Accelerate reads ahead.
            if not self._begun or used in (None, self._delivered) or is_called_from("torchdata"):
                return self._own_state(reader, 0)
            return reader.state_at(epoch, used or 0)
        given = self._schedule.batches_given()
        taken = getattr(self._iterator and self._iterator(), "_num_yielded", None)
        # When Accelerate sends batches out from rank 0, the other ranks' iterators yield none.
        if taken is not None and (taken or self._is_dealt_out):
            used = self._accelerate.batches_used(taken, taken == given)
            return reader.state_at(epoch + 1, 0) if used is None else reader.state_at(epoch, used)
        if given is not None and self._inbox is not None and self._inbox.batches in (0, given):
            return reader.state_at(epoch + 1, 0)
        warn(
            "the dataset cannot see how far a loader with workers had come, so this state is where "
            "its pass began; save inside the loop, or use dataset.state_at(epoch, batch)"
        )
        return reader.state_at(epoch, 0)

    def _own_state(self, reader: Reader, worker: int) -> dict[str, Any]:
        epoch, state = self._worker_start or self._schedule.upcoming(worker)
        if state is not None:
            return dict(state)
        return reader.state_dict() if self._begun else reader.state_at(epoch, 0)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass resume from a saved state, with any loader.

        Args:
            state: What `state_dict` or `state_at` gave, on any rank.
        """
        state = state_of(state)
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
            self._loaded, self._was_chosen, self._accelerate.is_steered = state, True, True
            self._is_epoch_unasked = is_called_from("accelerate.checkpointing")
            self._schedule.choose(Start(state["epoch"], state))
        else:
            self._worker_start, self._turn = Start(state["epoch"], state), turn

    def _rewind_peek(self) -> None:
        """Rewind a pass that was only peeked at, as by `next(iter(dataset))`.

        Otherwise a rank that peeks would stay an epoch ahead of the other ranks.
        """
        start = self._unfinished
        if start is None or self._reader is None or self._schedule.workers_have_begun():
            return
        is_shared = (self._shard() or (0, 1))[1] > 1
        if self._delivered == 0 or (
            self._delivered == 1 and is_shared and self._has_batches(start, 2)
        ):
            self._schedule.choose(start)
            self._unfinished = None

    def _has_batches(self, start: Start, count: int) -> bool:
        try:
            self.state_at(start.epoch, count)
        except ValueError:
            return False
        return True

    def __iter__(self) -> Iterator[Batch]:
        reader = self._open()
        worker = torch.utils.data.get_worker_info()
        mine, workers = (0, 1) if worker is None else (worker.id, worker.num_workers)
        if worker is None:
            self._rewind_peek()
            self._accelerate.begin_pass(self)
            self._was_chosen = False
        own_start, self._worker_start = self._worker_start, None
        start = own_start or self._schedule.upcoming(mine)
        if start.state is not None:
            reader.load_state_dict(start.state)
        else:
            reader.set_epoch(start.epoch)
        if own_start is None or self._turn is None:
            # A loader asks its first worker first, whichever batch the pass starts at.
            self._turn = (mine + (reader.state_dict()["batch"] if start.state else 0)) % workers
        self._schedule.begin(start.epoch, None if worker is None else mine, workers)
        self._begun = True
        self._is_epoch_unasked &= start.state is not None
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
        if self._is_epoch_unasked and not self._delivered:
            warn_of_empty_pass()
        if self._unfinished is start:
            self._unfinished = None

    def _parcels(
        self, reader: Reader, batches: Iterator[Batch], epoch: int, worker: int
    ) -> Iterator[Batch]:
        given, reported = 0, ""
        try:
            for given, batch in enumerate(batches, 1):  # noqa: B007
                errors = reader.errors
                has_news, reported = reported != errors._summary, errors._summary
                yield Parcel(batch, Note(self._name, epoch, worker, errors if has_news else None))
        except DecodeError as error:
            raise WorkerDecodeError.of(error) from None
        if self._is_epoch_unasked and not given and not worker:
            warn_of_empty_pass()
        self._schedule.end(worker, given)
