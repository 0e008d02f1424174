"""Trainers use a dataset in ways of their own, and only the stack shows which one is calling."""

import sys
from collections.abc import Iterator
from types import FrameType


def callers_in(*modules: str) -> Iterator[FrameType]:
    """The frames of these modules and of those below them, from the innermost."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if f"{frame.f_globals.get('__name__')}.".startswith(tuple(f"{one}." for one in modules)):
            yield frame
        frame = frame.f_back


def is_called_from(*modules: str) -> bool:
    return any(callers_in(*modules))
