"""What the loaders of `accelerator.prepare` and `skip_first_batches` do to a dataset."""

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
    def __init__(self) -> None:
        self.is_steered = False
        """Whether the user or a state has chosen an epoch. A loader's own count is then stale."""
        self._loader: weakref.ref[Any] | None = None
        self._ahead = 0  # The batches that the loader reads for one step, and a step ahead.

    def deals_out(self, dataset: "Dataset") -> bool:
        """Such a loader reads on rank 0 alone, and deals the batches out."""
        return hasattr(_calling_loader(dataset), "set_epoch")

    def obeys_set_epoch(self, dataset: "Dataset") -> bool:
        """A prepared loader calls it at each pass, and counts from 0 in a resumed run too."""
        loader = _calling_loader(dataset, "__iter__")
        if loader is None or getattr(loader, "next_iter_state", None) is not None:
            self.is_steered = True
        return loader is None or not self.is_steered

    def follow(self, dataset: "Dataset") -> None:
        """Call it before any use."""
        if (loader := _calling_loader(dataset, "__iter__")) is None:
            return
        if hasattr(loader, "set_epoch") and loader.dataset is dataset:
            takes_several = not getattr(loader, "split_batches", True)
            self._ahead = loader.state.num_processes if takes_several else 1
            self._loader = weakref.ref(loader)
        start = dataset._schedule.upcoming(0)
        if not loader.skip_batches:
            # To skip none is to start an epoch, so the saved one is over.
            if not hasattr(loader, "set_epoch") and _is_at_end(dataset, start):
                dataset._start_at(Start(start.epoch + 1, None))
            return
        if start.state is not None and "earlier" not in start.state:
            dataset._start_at(Start(start.epoch, None))  # Or else they would be skipped twice.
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
        """Of those that the dataset has given. None once the whole pass is used."""
        loader: Any = self._loader and self._loader()
        if has_ended if loader is None else loader.end_of_dataloader:
            return None
        return max(fetched - 1, 0) // self._ahead * self._ahead if self._ahead else fetched
