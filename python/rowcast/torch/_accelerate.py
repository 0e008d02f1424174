"""Adapts a dataset to the loaders of `accelerator.prepare` and `skip_first_batches`."""

import weakref
from typing import TYPE_CHECKING, Any

from rowcast._callers import callers_in
from rowcast._errors import warn
from rowcast.torch._lightning import holds
from rowcast.torch._schedule import Start

if TYPE_CHECKING:
    from rowcast.torch._dataset import Dataset


def _calling_loader(dataset: "Dataset", method: str | None = None) -> Any:
    for frame in callers_in("accelerate.data_loader"):
        loader = frame.f_locals.get("self")
        if method in (None, frame.f_code.co_name) and holds(loader, dataset):
            return loader
    return None


def _is_at_end(dataset: "Dataset", start: Start) -> bool:
    if start.state is None or dataset._reader is None or "earlier" in start.state:
        return False
    return bool(start.state["batch"] == dataset._reader.num_batches())


def warn_of_empty_pass() -> None:
    warn(
        "the state was saved on an epoch's last batch, so this pass is that epoch's empty rest; "
        'start the loop at dataset.state_dict()["epoch"], or call dataset.set_epoch(epoch)'
    )


class Accelerate:
    """Tracks what one of Accelerate's loaders, if there is one, does with a dataset."""

    def __init__(self) -> None:
        self.is_steered = False
        """Whether the user or a state has chosen an epoch. A loader's own count is then stale."""
        self._loader: weakref.ref[Any] | None = None
        self._ahead = 0  # The batches that the loader reads for each step. It reads one step ahead.

    def deals_out(self, dataset: "Dataset") -> bool:
        """Whether the calling loader reads on rank 0 alone, and sends batches to the others."""
        return hasattr(_calling_loader(dataset), "set_epoch")

    def obeys_set_epoch(self, dataset: "Dataset") -> bool:
        """Whether the dataset should obey this call of `set_epoch`.

        A prepared loader calls it at each pass, but counts from 0 even in a resumed run. So its
        calls are ignored once the user or a state has chosen an epoch.
        """
        loader = _calling_loader(dataset, "__iter__")
        if loader is None or getattr(loader, "next_iter_state", None) is not None:
            self.is_steered = True
        return loader is None or not self.is_steered

    def follow(self, dataset: "Dataset") -> None:
        """Fit the next pass's start to the calling loader. Call it before using the dataset."""
        if (loader := _calling_loader(dataset, "__iter__")) is None:
            return
        if hasattr(loader, "set_epoch") and loader.dataset is dataset:
            takes_several = not getattr(loader, "split_batches", True)
            self._ahead = loader.state.num_processes if takes_several else 1
            self._loader = weakref.ref(loader)
        start = dataset._schedule.upcoming(0)
        if not loader.skip_batches:
            # A loader from `skip_first_batches` that skips nothing starts a new epoch.
            if not hasattr(loader, "set_epoch") and _is_at_end(dataset, start):
                dataset._start_at(Start(start.epoch + 1, None))
            return
        if start.state is not None and "earlier" not in start.state:
            # The loader skips the batches, so the dataset must not skip them too.
            dataset._start_at(Start(start.epoch, None))
        elif dataset._options.shuffle and not self.is_steered and start.epoch == 0:
            warn(
                "skip_first_batches resumes in the order of epoch 0, since Accelerate does not "
                "save the epoch; call accelerator.register_for_checkpointing(dataset), or "
                "dataset.set_epoch(epoch) before each pass"
            )

    def begin_pass(self, dataset: "Dataset") -> None:
        if _calling_loader(dataset, "__iter__") is None:
            self._ahead, self._loader = 0, None

    def batches_used(self, fetched: int, has_ended: bool) -> int | None:
        """Return how many of the fetched batches the loop has used, or None if the pass is over."""
        loader: Any = self._loader and self._loader()
        if has_ended if loader is None else loader.end_of_dataloader:
            return None
        return max(fetched - 1, 0) // self._ahead * self._ahead if self._ahead else fetched
