"""Trainers that use a dataset in ways of their own. Only the stack shows which one is calling."""

import sys
from collections.abc import Iterator
from types import FrameType


def _callers_in(*modules: str) -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_globals.get("__name__") in modules:
            yield frame
        frame = frame.f_back


def is_prepared_by_accelerate(dataset: object) -> bool:
    """Such a loader reads on rank 0 alone, and deals the batches out."""
    for frame in _callers_in("accelerate.data_loader"):
        held = getattr(frame.f_locals.get("self"), "dataset", None)
        if any(part is dataset for part in (held, *getattr(held, "__dict__", {}).values())):
            return True
    return False


def is_resumed_by_lightning() -> bool:
    """From an epoch's last batch it counts on to the next, and would end that on an empty pass."""
    return any(_callers_in("lightning.pytorch.loops.fit_loop", "pytorch_lightning.loops.fit_loop"))
