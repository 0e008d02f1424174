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
# pass once it has ended.
_EPOCH, _RESUMES, _GIVEN = range(3)
_UNFINISHED, _IDLE = -1, -2


class Start(NamedTuple):
    epoch: int
    state: Mapping[str, Any] | None


class Schedule:
    def __init__(self) -> None:
        self._counts = torch.zeros(_MOST_WORKERS, 3, dtype=torch.int64)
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
        self._workers[:] = start.epoch, start.state is not None, _IDLE

    def upcoming(self, worker: int) -> Start:
        epoch, resumes, _ = self._workers[worker].tolist()
        return Start(epoch, json.loads(self._text.numpy().tobytes()) if resumes else None)

    def begin(self, epoch: int, worker: int | None, workers: int) -> None:
        """`worker` is None for the rank's own process."""
        self._workers[worker or 0] = epoch + 1, False, _IDLE if worker is None else _UNFINISHED
        if not worker:
            self._workers[workers:] = epoch + 1, False, _IDLE

    def end(self, worker: int, batches: int) -> None:
        self._workers[worker, _GIVEN] = batches

    def workers_have_begun(self) -> bool:
        """Whether the last pass was theirs, and nothing has been chosen since."""
        return bool(self._workers[0, _GIVEN] != _IDLE)

    def batches_given(self) -> int | None:
        """By all workers in their last pass. None until each has ended it."""
        given = self._workers[:, _GIVEN]
        return None if (given == _UNFINISHED).any() else int(given[given >= 0].sum())
