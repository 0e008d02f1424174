"""Where a rank's loader workers start their next pass.

Each worker has its own copy of the dataset, so the schedule is kept in shared memory.
"""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

_MOST_WORKERS = 1024
# PyTorch copies a larger tensor on its thread pool, which hangs in a forked rank.
_STATE_BYTES = 32_000
# The columns of a worker's row: its next epoch, whether that resumes from the saved state, and the
# number of batches in its last finished pass. _HELD is used only in row 0, and is 1 while a
# trainer, rather than each pass, advances the epoch.
_EPOCH, _RESUMES, _GIVEN, _HELD = range(4)
_UNFINISHED, _IDLE = -1, -2


class Start(NamedTuple):
    epoch: int
    state: Mapping[str, Any] | None


class Schedule:
    def __init__(self) -> None:
        self._counts = torch.zeros(_MOST_WORKERS, 4, dtype=torch.int64)
        self._text = torch.zeros(_STATE_BYTES, dtype=torch.uint8)
        self._owner = 0
        self._workers[:, _GIVEN] = _IDLE

    @property
    def _workers(self) -> Any:
        return self._counts.numpy()

    def own(self) -> None:
        """Give this process its own shared memory, since a rank may be a copy of another rank."""
        if self._owner != os.getpid() or not self._counts.is_shared():
            self._counts = self._counts.clone().share_memory_()
            self._text = self._text.clone().share_memory_()
            self._owner = os.getpid()

    def choose(self, start: Start) -> None:
        if start.state is not None:
            text = json.dumps(dict(start.state)).encode().ljust(_STATE_BYTES)
            if len(text) > _STATE_BYTES:
                raise ValueError("this epoch was resumed too often for PyTorch; start the next")
            self._text.numpy()[:] = memoryview(text)
        self._workers[:, :_HELD] = start.epoch, start.state is not None, _IDLE

    def upcoming(self, worker: int) -> Start:
        epoch, resumes = self._workers[worker, :_GIVEN].tolist()
        return Start(epoch, json.loads(self._text.numpy().tobytes()) if resumes else None)

    def begin(self, epoch: int, worker: int | None, workers: int) -> None:
        """Record that a pass has begun. `worker` is None for the rank's own process."""
        following = epoch + (not self.is_held())
        given = _IDLE if worker is None else _UNFINISHED
        self._workers[worker or 0, :_HELD] = following, False, given
        if not worker:
            self._workers[workers:, :_HELD] = following, False, _IDLE

    def hold(self, is_held: bool) -> None:
        self._workers[0, _HELD] = is_held

    def is_held(self) -> bool:
        return bool(self._workers[0, _HELD])

    def last_epoch(self) -> int:
        """Return the epoch of the pass that began last."""
        return self.upcoming(0).epoch - (not self.is_held())

    def end(self, worker: int, batches: int) -> None:
        self._workers[worker, _GIVEN] = batches

    def workers_have_begun(self) -> bool:
        """Whether workers ran the last pass, and no start has been chosen since."""
        return bool(self._workers[0, _GIVEN] != _IDLE)

    def batches_given(self) -> int | None:
        """Count the batches of the workers' last pass. None until all have finished it."""
        given = self._workers[:, _GIVEN]
        return None if (given == _UNFINISHED).any() else int(given[given >= 0].sum())
