"""Adapts a dataset to Keras' `fit`, and keeps that through `map`, `prefetch` and the like.

It is all done in Python, since adding an op to the graph would stop older checkpoints from loading.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import tensorflow as tf

from rowcast._callers import callers_in, is_called_from
from rowcast._errors import warn

_ADAPTER = "keras.src.trainers.data_adapters.tf_dataset_adapter"
_KEEP_LENGTH = ("map", "prefetch", "with_options", "shuffle", "enumerate", "cache")
_CHANGE_LENGTH = (
    *("apply", "batch", "filter", "flat_map", "ignore_errors", "interleave", "padded_batch"),
    *("ragged_batch", "rebatch", "repeat", "scan", "shard", "skip", "take", "unbatch"),
)


@dataclass
class Source:
    """What is known of an `rtf.dataset`, and so of each dataset that is made from it."""

    is_sharded: bool
    is_shuffled: bool
    is_placed: bool
    """Whether `epoch=` or `state=` says where it starts."""
    has_short_pass: bool
    epochs_run: int = 0
    was_read: bool = False


def _fit_frame() -> FrameType | None:
    """Return the frame of the innermost Keras loop if that is `fit`, and None for `evaluate`."""
    calls = (
        frame
        for frame in callers_in("keras.src.backend")
        if "epoch_iterator" in frame.f_code.co_varnames
    )
    frame = next(calls, None)
    return frame if frame is not None and frame.f_code.co_name == "fit" else None


class _Epochs:
    """Replays the passes that a resumed `fit` missed, since each pass draws the next order."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._is_catching_up = self._has_begun = False

    def begin(self) -> None:
        frame = _fit_frame()
        if self._is_catching_up or frame is None or "epoch" not in frame.f_locals:
            return
        if not self._has_begun and not self._source.is_placed:
            self._catch_up(frame.f_locals)
        self._has_begun = True
        self._source.epochs_run = frame.f_locals["epoch"] + 1

    def _catch_up(self, fit: dict[str, Any]) -> None:
        callbacks, epochs = fit["callbacks"].callbacks, fit["epoch_iterator"]
        backups = [each for each in callbacks if hasattr(each, "backup_dir")]
        if fit["self"]._initial_epoch is not None and any(
            each.save_freq != "epoch" for each in backups
        ):
            warn(
                "Keras resumes a backup from the start of its epoch, so some batches may be "
                'trained on twice; use BackupAndRestore(save_freq="epoch")'
            )
        missed = fit["epoch"] - self._source.epochs_run
        if missed <= 0 or not (self._source.is_shuffled or epochs.steps_per_epoch):
            return
        self._is_catching_up = True
        is_lazy = not type(epochs).__name__.startswith("TF")
        if is_lazy and not self._source.was_read:
            # The first run also peeked at a batch, to build its model.
            next(iter(epochs._get_iterator()), None)
        reads_all = epochs.steps_per_epoch or epochs.num_batches is None
        for _ in range(missed):
            with epochs.catch_stop_iteration():
                for first, last, iterator in epochs._enumerate_iterator():
                    for _ in range(last + 1 - first if reads_all else is_lazy and first == 0):
                        next(iterator)
        self._is_catching_up = False


class _Followed(tf.data.Dataset):
    """A mixin for datasets that derive from `rtf.dataset`. Their transformations inherit it."""

    # The source, the number of batches in a whole pass if known, and a function that rebuilds this
    # dataset.
    _rowcast: tuple[Source, int | None, Callable[[], Any]]

    def __iter__(self) -> Any:
        source, _, make = self._rowcast
        frame = _fit_frame()
        if frame is not None and source.has_short_pass and "epoch" not in frame.f_locals:
            return iter(make())  # Keras peeks at a batch, which must not use up the resumed pass.
        source.was_read |= frame is not None
        return super().__iter__()

    def cardinality(self) -> Any:
        source, batches, _ = self._rowcast
        found = super().cardinality()
        for frame in callers_in(_ADAPTER):
            adapter = frame.f_locals["self"]
            if "on_epoch_begin" in vars(adapter):
                break
            adapter.on_epoch_begin = _Epochs(source).begin
            if source.has_short_pass and batches is None and found == tf.data.UNKNOWN_CARDINALITY:
                warn(
                    "Keras cuts every epoch to the length of the first, which state= made short; "
                    "fit that epoch alone, and the rest on a dataset without state="
                )
        # Keras would otherwise cut every later epoch to the length of the first.
        return tf.constant(batches, tf.int64) if source.has_short_pass and batches else found


def _following(name: str) -> Callable[..., Any]:
    @functools.wraps(getattr(tf.data.Dataset, name))
    def transform(self: Any, *arguments: Any, **keywords: Any) -> Any:
        source, batches, make = self._rowcast
        if name in ("rebatch", "shard") and source.is_sharded and is_called_from(_ADAPTER):
            return self  # Keras' DataParallel would share out this host's share again.
        made = getattr(super(_Followed, self), name)(*arguments, **keywords)
        length = batches if name in _KEEP_LENGTH else None
        return followed(made, source, length, lambda: getattr(make(), name)(*arguments, **keywords))

    return transform


for _name in _KEEP_LENGTH + _CHANGE_LENGTH:
    setattr(_Followed, _name, _following(_name))


@functools.cache
def _followed_class(own: type) -> type:
    return type(own.__name__, (own, _Followed), {})


def followed(dataset: Any, source: Source, batches: int | None, make: Callable[[], Any]) -> Any:
    if isinstance(dataset, tf.data.Dataset) and not isinstance(dataset, _Followed):
        dataset.__class__ = _followed_class(dataset.__class__)
        dataset._rowcast = source, batches, make
    return dataset
