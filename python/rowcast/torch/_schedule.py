"""What a rank's loader workers are to read next. They are copies, so it is in shared memory."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

_MOST_WORKERS = 1024
# PyTorch copies a larger tensor on its threads, and waits for them for ever in a forked rank.
_STATE_BYTES = 32_000
# For each worker: its next epoch, whether that starts at the state, and the batches of its last
# pass once it has ended. The last is 1 while a trainer moves the epoch on, and a pass does not.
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
        """For a rank, which may be a copy of another: from now on only its workers share this."""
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
        """`worker` is None for the rank's own process."""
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
        """That of the pass which was begun last."""
        return self.upcoming(0).epoch - (not self.is_held())

    def end(self, worker: int, batches: int) -> None:
        self._workers[worker, _GIVEN] = batches

    def workers_have_begun(self) -> bool:
        """Whether the last pass was theirs, and nothing has been chosen since."""
        return bool(self._workers[0, _GIVEN] != _IDLE)

    def batches_given(self) -> int | None:
        """By all workers in their last pass. None until each has ended it."""
        given = self._workers[:, _GIVEN]
        return None if (given == _UNFINISHED).any() else int(given[given >= 0].sum())
