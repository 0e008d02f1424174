"""Finds out from the stack which library is calling.

Each training framework drives a dataset in its own way, and none of them identifies itself.
"""

import sys
from collections.abc import Iterator
from types import FrameType


def callers_in(*modules: str) -> Iterator[FrameType]:
    """Yield the stack's frames that are in these modules or their submodules, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if f"{frame.f_globals.get('__name__')}.".startswith(tuple(f"{one}." for one in modules)):
            yield frame
        frame = frame.f_back


def is_called_from(*modules: str) -> bool:
    return any(callers_in(*modules))
