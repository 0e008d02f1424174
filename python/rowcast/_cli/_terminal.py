"""Showing text that came from a file."""

import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any, TextIO, TypeVar

import rowcast as rc
from rowcast import _core
from rowcast._outputs import Output
from rowcast._schema import OPTIONS

T = TypeVar("T")

_MOST_LISTED = 40
_USUAL = {"quote": '"', "skip_rows": 0, "trim": False, "decimal": "."}


def safe(text: str | bytes) -> str:
    """Return the text with every control character escaped."""
    return _core.printable(os.fsencode(text))


def wrapped(text: str, to: TextIO) -> str:
    """Wrap text between words, since a terminal would break lines inside them."""
    if not to.isatty() and (to is sys.stderr or "COLUMNS" not in os.environ):
        return text
    options: dict[str, Any] = {
        "break_long_words": False,
        "break_on_hyphens": False,
        "subsequent_indent": "  ",
    }
    return textwrap.fill(text, shutil.get_terminal_size().columns, **options)


def describe_dialect(schema: rc.Schema) -> str:
    """Describe the schema's dialect as the flags that would set it."""
    flags = []
    for name in OPTIONS:
        flag, value = name.replace("_", "-"), getattr(schema, name)
        if value is None or _USUAL.get(name) == value:
            continue
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        elif name not in ("names", "width"):
            flags.append(
                f"--{flag} {shlex.quote(safe(value if isinstance(value, bytes) else str(value)))}"
            )
    return wrapped(f"Read as: {' '.join(flags)}", sys.stdout)


def console() -> Any:
    from rich.console import Console

    # Markup is off, so that cells print as they are. A pipe has no width, so it gets a fixed one.
    width = None if sys.stdout.isatty() or "COLUMNS" in os.environ else 160
    return Console(markup=False, emoji=False, highlight=False, width=width)


def table(*headings: str) -> Any:
    from rich import box
    from rich.table import Table

    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        made.add_column(heading, no_wrap=True)
    return made


def abridged(items: Sequence[T], whole: bool) -> tuple[list[T | None], str]:
    """The first and last of many items with None between them, and a note of the rest."""
    if whole or len(items) <= _MOST_LISTED:
        return list(items), ""
    return [*items[:12], None, *items[-4:]], f"{len(items) - 16:,} more fields; --all lists them."


def shape_of(output: Output) -> str:
    return "[" + ", ".join(["N", *(str(dim or "ragged") for dim in output.shape)]) + "]"
