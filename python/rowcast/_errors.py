"""Errors in records, and the warnings that report skipped ones."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from rowcast import _core

OnError = Literal["raise", "skip", "mask"]

_POLICIES = {"raise": _core.OnError.RAISE, "skip": _core.OnError.SKIP, "mask": _core.OnError.MASK}


class DecodeError(ValueError):
    """The error raised for text that does not fit its schema. It is a `ValueError`.

    Attributes:
        path: The file, or None for lines in memory.
        line: The line on which the record starts, counted from 1. For lines in memory, it is the
            record's position among them.
        column: The column, counted from 0 as in a schema. None if no single cell is at fault.
        text: The bad cell, or the whole record if no single cell is at fault. Long text is cut
            short.

    Example:
        ```python
        try:
            rc.decode(["1", "oops"], rc.Schema({"x": rc.Number(0)}))
        except rc.DecodeError as error:
            assert (error.line, error.column, error.text) == (2, 0, "oops")
        ```
    """

    # The record's text before, in and after the cell.
    _context: tuple[str, str, str] = ("", "", "")

    def __init__(
        self,
        message: str,
        path: str | None = None,
        line: int | None = None,
        column: int | None = None,
        text: str = "",
    ) -> None:
        super().__init__(message)
        self.path = path
        self.line = line
        self.column = column
        self.text = text


@dataclass(frozen=True)
class Errors:
    """The bad records that a pass skipped or masked.

    `Reader.errors` returns one. It is truthy if there was any bad record.

    Attributes:
        count: The number of bad records.
        examples: The errors of the first ten.
        causes: The number of bad records for each kind of fault.
        empty_rows: The number of rows that held only delimiters. They are dropped, and are not in
            `count`.
        unlabelled: The number of conversations with no labelled token. They are kept, and are not
            in `count`.
    """

    count: int
    examples: tuple[DecodeError, ...]
    causes: Mapping[str, int]
    empty_rows: int
    _summary: str = field(repr=False)
    unlabelled: int = 0

    def __bool__(self) -> bool:
        return self.count > 0

    def __str__(self) -> str:
        return self._summary or "no bad records"


def merged(parts: Iterable[Errors]) -> Errors:
    parts = list(parts)
    return Errors(
        sum(part.count for part in parts),
        tuple(example for part in parts for example in part.examples)[:10],
        dict(sum((Counter(part.causes) for part in parts), Counter())),
        sum(part.empty_rows for part in parts),
        "; ".join(part._summary for part in parts),
        sum(part.unlabelled for part in parts),
    )


def policy_of(on_error: str) -> _core.OnError:
    if on_error not in _POLICIES:
        raise ValueError(f'on_error must be "raise", "skip" or "mask", not {on_error!r}')
    return _POLICIES[on_error]


def warn(message: str) -> None:
    """Warn at the first caller outside rowcast."""
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"rowcast: {message}", UserWarning, stacklevel=level)


def report(notices: Iterable[str] = (), errors: Errors | None = None) -> None:
    for notice in notices:
        warn(notice)
    if errors is not None and errors._summary:
        warn(errors._summary)
