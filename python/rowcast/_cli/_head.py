"""`rowcast head`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from rich.cells import cell_len

import rowcast as rc
from rowcast import _core
from rowcast._cli._terminal import (
    abridged,
    console,
    describe_dialect,
    safe,
    shape_of,
    table,
)
from rowcast._options import BatchOptions
from rowcast._outputs import outputs_of
from rowcast._preview import clipped


def _text(value: Any) -> str:
    if isinstance(value, str | bytes):
        return f'"{safe(value[:200])}"'
    if not isinstance(value, np.ndarray | list):
        return str(value)
    if len(value) > 6:
        return f"[{' '.join(map(_text, value[:4]))} … {_text(value[-1])}]"
    return f"[{' '.join(map(_text, value))}]"


def _lists(ragged: rc.Ragged) -> list[Any]:
    values = _lists(ragged.values) if isinstance(ragged.values, rc.Ragged) else ragged.values
    return [values[start:stop] for start, stop in pairwise(ragged.row_splits)]


def _rows(array: Any, dims: Sequence[int]) -> list[str]:
    if isinstance(array, rc.Sparse):
        indices, values = (np.split(part, array.row_splits[1:])[:-1] for part in array[:2])
        return [
            " ".join(f"{i}:{value!s}" for i, value in zip(keys[:12], own, strict=False))
            for keys, own in zip(indices, values, strict=True)
        ]
    if isinstance(array, rc.Ragged):
        array = _lists(array)
        if dims:
            rows = len(array) // dims[0]
            return [f"[{' '.join(map(_text, array[row::rows]))}]" for row in range(rows)]
    return [_text(row) for row in array]


def show_head(
    files: _core.Files, schema: rc.Schema, options: BatchOptions, rows: int, every_field: bool
) -> None:
    options = replace(options, batch_size=rows, on_error="skip", threads=1, progress=False)
    reader = rc.Reader._of(files, schema, options)
    dialect = describe_dialect(reader.schema)
    batch = next(iter(reader), {})
    # Leave out `group_splits`, which is the last output and has no value for each row.
    of_rows = outputs_of(reader._epochs.outputs())[: -1 if options.group else None]
    outputs, note = abridged(of_rows, every_field)
    fields = [
        [
            clipped(safe(output.name), 28),
            output.dtype,
            shape_of(output),
            *(clipped(cell, 48) for cell in _rows(batch.get(output.name, []), output.dims)[:rows]),
        ]
        if output
        else ["…"]
        for output in outputs
    ]
    screen = console()
    screen.print(dialect + "\n", soft_wrap=True)
    if not note and sum(2 + max(map(cell_len, field)) for field in fields) <= screen.width:
        shown = table(*("\n".join(field[:3]) for field in fields))
        for row in zip(*(field[3:] for field in fields), strict=True):
            shown.add_row(*row)
        screen.print(shown)
        return

    # The table is too wide, so transpose it: one field on each line, and as many rows as fit.
    room = screen.width - sum(
        2 + max(cell_len(field[at]) for field in fields if len(field) > at) for at in range(3)
    )
    count = len(fields[0]) - 3
    longest = max((cell_len(cell) for field in fields for cell in field[3:]), default=5)
    across = max(min(count, room // (2 + min(max(longest, 6), 16))), 1)
    for first in range(0, max(count, 1), across):
        numbers = range(first, min(first + across, count))
        shown = table("field", "dtype", "shape", *(f"row {number + 1}" for number in numbers))
        for field in fields:
            cells = field[3 + first : 3 + first + across]
            shown.add_row(*field[:3], *(clipped(c, max(room // across - 2, 6)) for c in cells))
        screen.print(shown)
        screen.print()
    if note:
        screen.print(note)
