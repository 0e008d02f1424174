"""Keeps a dataset at the epoch and the batch that Lightning's fit loop has counted to.

Lightning tells an iterable dataset neither. It restores a stateful loader only for some of its
checkpoints, and it counts an epoch that `max_steps` or `max_time` cut short as finished.
"""

import weakref
from typing import TYPE_CHECKING, Any

from rowcast._callers import callers_in
from rowcast.torch._schedule import Start

if TYPE_CHECKING:
    from rowcast.torch._dataset import Dataset

_FIT_LOOP = "lightning.pytorch.loops.fit_loop", "pytorch_lightning.loops.fit_loop"


def holds(loader: Any, dataset: "Dataset") -> bool:
    """Whether the loader reads this dataset, directly or through a dataset that wraps it."""
    held = getattr(loader, "dataset", loader)
    return any(part is dataset for part in (held, *getattr(held, "__dict__", {}).values()))


def _restore_before_setup(loop: Any) -> None:
    """Make the loop set up its loaders again once the checkpoint is loaded.

    `estimated_stepping_batches` sets them up before that.
    """

    def load(state: Any) -> None:
        del loop.on_load_checkpoint
        loop.on_load_checkpoint(state)
        loop._combined_loader = None

    loop.on_load_checkpoint = load


def _resumed_place(loop: Any) -> tuple[int, int, bool]:
    """Return the next epoch and batch, and whether the loader's saved state is at that place.

    It also corrects the loop's counters for an epoch that was cut short.
    """
    epochs, batches = loop.epoch_progress, loop.epoch_loop.batch_progress
    is_cut = batches.current.ready != 0 and not batches.is_last_batch
    has_ended = epochs.current.started == epochs.current.processed
    # A state that is saved after `fit` is that of a new pass.
    has_state = not has_ended or epochs.current.completed < epochs.current.processed
    if has_ended and not is_cut:
        # Under `max_steps`, Lightning would otherwise take one more batch of the ended epoch.
        type(loop.epoch_loop).restarting.fset(loop, False)
    elif has_ended:
        for counts in (epochs.current, epochs.total):
            counts.processed = counts.completed = counts.processed - 1
        loop.restarting, has_ended = True, False
    epoch, done = epochs.current.processed, batches.current.processed
    if has_ended or (batches.is_last_batch and done == batches.current.ready):
        return epoch + (not has_ended), 0, False
    return epoch, done, has_state and done == batches.current.ready != 0


class Lightning:
    def __init__(self) -> None:
        self._loop: weakref.ref[Any] | None = None
        self._setup: tuple[weakref.ref[Any], int] | None = None
        self._epoch = 0  # Lightning's number for the epoch that the dataset is in.
        self._first_epoch: int | None = None  # The dataset's epoch at Lightning's epoch 0.

    def follow(self, dataset: "Dataset") -> None:
        """Move the dataset to the fit loop's position. Call it before any use of the dataset.

        It acts once for each time that Lightning sets up its loaders.
        """
        calls = {frame.f_code.co_name: frame for frame in callers_in(*_FIT_LOOP)}
        if not calls:
            return self._let_go(dataset)
        loop = next(iter(calls.values())).f_locals["self"]
        combined = loop._combined_loader
        if combined is None or self._setup == (weakref.ref(combined), id(combined.flattened)):
            return None
        loaders = combined.flattened
        if not any(holds(loader, dataset) for loader in loaders):
            return None
        self._setup = weakref.ref(combined), id(loaders)
        is_own = len(loaders) == 1 and getattr(loaders[0], "dataset", loaders[0]) is dataset
        is_resumed = loop.trainer.ckpt_path is not None
        if "run" not in calls:
            return _restore_before_setup(loop) if is_resumed else None
        if "on_advance_start" in calls and self._loop is not None and self._loop() is loop:
            return self._hook(dataset, loaders[0]) if is_own else None
        self._let_go(dataset, at_once=True)
        epoch, batch, has_state = loop.epoch_progress.current.processed, 0, True
        if is_own and is_resumed and "on_advance_start" not in calls:
            epoch, batch, has_state = _resumed_place(loop)
        self._start(dataset, epoch, batch, is_resumed)
        if not has_state and loop._combined_loader_states_to_load:
            # A StatefulDataLoader ignores an empty state.
            blank = dataset.state_dict() if loaders[0] is dataset else {}
            loop._combined_loader_states_to_load = [blank]
        self._loop = weakref.ref(loop)
        return self._hook(dataset, loaders[0]) if is_own else None

    def _start(self, dataset: "Dataset", epoch: int, batch: int, is_resumed: bool) -> None:
        start = dataset._schedule.upcoming(0)
        if not dataset._has_choice():
            if self._first_epoch is None or not is_resumed:
                self._first_epoch = start.epoch
            start = Start(self._first_epoch + epoch, None)
        elif start.state is not None:
            is_past = is_resumed and batch == 0 and start.state["batch"] != 0
            if is_past or not dataset._has_batches(start, 1):
                start = Start(start.epoch + 1, None)
        if start.state is None:
            dataset._start_at(start)
        if start.state is None and batch != 0 and dataset._files.opened.all_seekable():
            state = dataset.state_at(start.epoch, min(batch, dataset.num_batches()))
            dataset._start_at(Start(start.epoch, state))
        self._epoch, dataset._was_chosen = epoch, False

    def _hook(self, dataset: "Dataset", loader: Any) -> None:
        """Let Lightning advance the epoch, through the `set_epoch` that it calls on a sampler.

        Passes then do not advance it, since Lightning may start two in one epoch.
        """

        def set_epoch(epoch: int) -> None:
            if epoch != self._epoch and not dataset._has_choice():
                now = dataset._schedule.upcoming(0).epoch
                dataset._start_at(Start(max(now + epoch - self._epoch, 0), None))
            self._epoch = epoch

        if hasattr(loader, "sampler"):
            loader.sampler.set_epoch = set_epoch
            dataset._schedule.hold(True)

    def _let_go(self, dataset: "Dataset", at_once: bool = False) -> None:
        """Once `fit` has ended, let each pass advance the epoch again."""
        loop: Any = self._loop and self._loop()
        is_fitting = loop is not None and loop.trainer.state.fn == "fit"
        if is_fitting and loop.trainer.state.status == "running" and not at_once:
            return
        self._loop = None
        if dataset._schedule.is_held():
            dataset._schedule.hold(False)
            if not dataset._has_choice():
                dataset._start_at(Start(dataset._schedule.upcoming(0).epoch + 1, None))
