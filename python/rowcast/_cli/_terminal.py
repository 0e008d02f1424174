"""Showing text that came from a file."""

import os
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

from rowcast import _core

T = TypeVar("T")

_MOST_LISTED = 40


def safe(text: str | bytes) -> str:
    """With every control character written as an escape."""
    return _core.printable(os.fsencode(text))


def console() -> Any:
    from rich.console import Console

    # Markup in a cell stays text. A pipe has no width to fit.
    width = None if sys.stdout.isatty() or "COLUMNS" in os.environ else 160
    return Console(markup=False, emoji=False, highlight=False, width=width)


def table(*headings: str) -> Any:
    from rich import box
    from rich.table import Table

    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        made.add_column(heading, no_wrap=True)
    return made


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def abridged(items: Sequence[T], whole: bool) -> tuple[list[T | None], str]:
    """The first and last of many items with None between them, and a note of the rest."""
    if whole or len(items) <= _MOST_LISTED:
        return list(items), ""
    return [*items[:12], None, *items[-4:]], f"{len(items) - 16:,} more fields; --all lists them."


def shape_of(dims: Sequence[int], ragged: bool) -> str:
    return "[" + ", ".join(["N", *map(str, dims), *(["ragged"] if ragged else [])]) + "]"
