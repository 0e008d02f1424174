"""The names and types that tf.data.experimental.make_csv_dataset gives a file's columns."""

import csv
import gzip
import io
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from rowcast._errors import warn

_TYPES = (tf.int32, tf.int64, tf.float32, tf.float64, tf.string)
# Anything from here up rounds to infinity as a float32.
_FLOAT32_LIMIT = 2.0**128 - 2.0**103


class _Bytes(io.RawIOBase):
    """A GFile as Python's own I/O classes need it."""

    def __init__(self, path: str) -> None:
        self._file = tf.io.gfile.GFile(path, "rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@dataclass
class Sampler:
    """Reads the first rows as TensorFlow does, with Python's csv module."""

    paths: Sequence[str]
    delimiter: str
    quoting: bool
    encoding: str

    def _rows(self, path: str) -> Any:
        """Yields (line, cells)."""
        buffered = io.BufferedReader(_Bytes(path))
        binary: Any = gzip.open(buffered) if buffered.peek(2)[:2] == b"\x1f\x8b" else buffered  # noqa: SIM115
        # The wrapper decodes ahead, and bytes beyond the sampled rows must not fail it.
        with io.TextIOWrapper(binary, self.encoding, "surrogateescape", newline="") as text:
            lines = itertools.chain([text.readline().removeprefix("\ufeff")], text)
            quoting = csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE
            reader = csv.reader(lines, delimiter=self.delimiter, quoting=quoting)  # type: ignore[arg-type]
            try:
                yield from ((reader.line_num, row) for row in reader if row)
            except EOFError as error:
                raise tf.errors.DataLossError(None, None, f"{path}: {error}") from error

    def names(self) -> list[str]:
        headers = []
        for path in self.paths:
            with closing(self._rows(path)) as rows:
                first = next(rows, None)
            if first is None:
                raise ValueError(f"Failed when reading the header line of {path}. Is it empty?")
            headers.append(first[1])
            if headers[-1] != headers[0]:
                raise ValueError(
                    "All input CSV files should have the same column names in the header row. "
                    f"File {path} has different column names."
                )
        if any("\udc80" <= character <= "\udcff" for name in headers[0] for character in name):
            raise ValueError(f"The header of {self.paths[0]} is not {self.encoding}; set encoding.")
        return list(headers[0])

    def records(self, width: int, header: bool) -> Iterator[list[str]]:
        for path in self.paths:
            for line, row in itertools.islice(self._rows(path), int(header), None):
                if len(row) != width:
                    raise ValueError(
                        f"Problem inferring types: CSV row {line} of {path} has {len(row)} number "
                        f"of fields. Expected: {width}. Mend it, or set column_defaults."
                    )
                yield row


def _first_fit(cell: str, least: int) -> int:
    """The first of `_TYPES`, from `least` on, that TensorFlow takes the cell to fit."""
    try:
        whole = int(cell)
        for rank, bits in ((0, 31), (1, 63)):
            if least <= rank and -(2**bits) <= whole < 2**bits:
                return rank
    except ValueError:
        pass
    try:
        value = float(cell)
    except ValueError:
        return 4
    return max(least, 2 if value < _FLOAT32_LIMIT else 3 if value < math.inf else 4)


def _is_rounded_by_float32(cell: str) -> bool:
    """Whether the cell is a long integer, such as an id, that float32 would round."""
    digits = cell.strip().lstrip("+-").removesuffix(".0")
    if not (8 <= len(digits) <= 38 and digits.isascii() and digits.isdigit()):
        return False
    return int(np.float32(digits)) != int(digits)


def infer_defaults(
    records: Iterator[list[str]], columns: Sequence[int], names: Sequence[str], na_value: str
) -> list[Any]:
    ranks: dict[int, int] = {}
    long_ids: dict[int, str] = {}
    for record in records:
        for column in columns:
            cell = record[column]
            if cell not in ("", na_value) and ranks.get(column) != 4:
                ranks[column] = _first_fit(cell, ranks.get(column, 0))
                if _is_rounded_by_float32(cell):
                    long_ids.setdefault(column, cell)
    types = {column: _TYPES[ranks.get(column, 4)] for column in columns}
    for column, cell in long_ids.items():
        if types[column] == tf.float32:
            warn(
                f"column {names[column]!r} is inferred as float32, which cannot tell {cell} from "
                "its neighbours; set column_defaults to read it as int64 or string"
            )
    return [tf.constant(["" if dtype == tf.string else 0], dtype) for dtype in types.values()]
