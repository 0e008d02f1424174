"""A schema lowered to stock TensorFlow ops.

It may refuse a spelling that the fast op reads. It never gives another value or accepts more.
"""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from rowcast._errors import OnError
from rowcast._fields import Hash, List, Number, Pairs, Vocab
from rowcast._json import to_bytes
from rowcast._outputs import Batch, Output
from rowcast._schema import Schema
from rowcast.tensorflow._portable_checks import Cells, checked, refuse
from rowcast.tensorflow._portable_lists import convert_lists
from rowcast.tensorflow._portable_numbers import numbers, ordinary_number
from rowcast.tensorflow._portable_split import DigitRun, split
from rowcast.tensorflow._portable_values import convert
from rowcast.tensorflow._tensors import known_rows

_FEWEST_DIGITS = 16
# Limits on a request, since stock ops take 100 bytes or more for each cell or item of a list.
# docs/exports.md states them.
_MOST_REQUEST_LINES = 1 << 20
_MOST_REQUEST_CELLS = 16 << 20
_MOST_REQUEST_MIB = 64
_MOST_REQUEST_MIB_WITH_LISTS = 16


def decode_portably(lines: Any, schema: Schema, on_error: OnError, is_request: bool) -> Batch:
    _refuse_what_has_no_ops(schema, on_error)
    given, lines = lines, tf.ensure_shape(lines, [None])
    table = _Table(_within_limits(lines, schema) if is_request else lines, schema)
    values = table.numbers()
    result = {}
    for output in schema._outputs(on_error):
        found = values[output.name] if output.name in values else table.convert(output)
        if not output.ragged:
            found = tf.reshape(found, [tf.size(lines), *output.dims])
            found.set_shape([known_rows(given), *output.dims])
        result[output.name] = found
    return result


def _refuse_what_has_no_ops(schema: Schema, on_error: OnError) -> None:
    if schema.format not in (None, "csv"):
        refuse(f'format="{schema.format}"')
    if any(isinstance(field, Pairs) for field in schema.fields.values()):
        refuse("Pairs")
    if any("outer_lists" in field for field in schema._stored["fields"]):
        refuse("a List of Lists")
    for name in schema._tokenizers:
        refuse(f"a tokenizer (field {name!r})")
    if on_error != "raise":
        refuse(f'on_error="{on_error}"')
    if schema._native.line_layout()[2]:
        refuse(f"encoding={schema.encoding!r}")
    if schema.quote not in (None, '"', ""):
        refuse(f"quote={schema.quote!r}")
    delimiter = schema.delimiter or ","
    if isinstance(delimiter, bytes) or len(delimiter.encode()) > 1 or delimiter == "\0":
        refuse(f"delimiter={delimiter!r}")
    if schema.escape is not None and schema.escape != (
        '"' if schema.quote is None else schema.quote
    ):
        refuse(f"escape={schema.escape!r}")
    if schema.uneven:
        refuse("uneven=True")
    for name, field in schema.fields.items():
        inner = field.field if isinstance(field, List) else field
        # `to_number` cannot parse these two types exactly in every release of TensorFlow.
        if isinstance(inner, Number) and inner.dtype in ("float16", "uint64"):
            refuse(f"dtype {inner.dtype} (field {name!r})")
        if isinstance(inner, Number) and inner.base == 16:
            refuse(f"base=16 (field {name!r})")


def _within_limits(lines: Any, schema: Schema) -> Any:
    values = sum(math.prod(output.dims) for output in schema._outputs("raise"))
    cells = max(values, schema._native.line_layout()[0])
    most = min(max(_MOST_REQUEST_CELLS // cells, 1), _MOST_REQUEST_LINES)
    count = tf.size(lines)
    advice = f" lines, and the limit for this schema is {most}; send them in smaller batches"
    lines = checked(
        lines, count <= most, lambda _: ["the request has ", tf.as_string(count), advice]
    )
    has_lists = any(isinstance(field, List) for field in schema.fields.values())
    mib = _MOST_REQUEST_MIB_WITH_LISTS if has_lists else _MOST_REQUEST_MIB
    size = tf.reduce_sum(tf.cast(tf.cast(tf.strings.length(lines), tf.uint32), tf.int64))
    problem = (
        f"the request has over {mib} MiB of text, which is the limit; send fewer or shorter lines"
    )
    return checked(lines, size <= mib << 20, lambda _: [problem])


class _Table:
    """A batch split into cells, from which each field converts its own columns."""

    def __init__(self, lines: Any, schema: Schema) -> None:
        self._schema = schema
        width, positions, _ = schema._native.line_layout()
        self._positions = dict(zip(schema.fields, positions, strict=True))
        self._digit_field, self._run = self._find_digit_run()
        self._split = split(lines, schema, self._patterns(width), self._run)
        self._digits = tf.shape(self._split.digits)[1]

    def _patterns(self, width: int) -> list[str | None]:
        """Return the pattern of each column's ordinary numbers, or None if no Number reads it.

        If an integer and a float field share a column, the integer's stricter pattern wins.
        """
        patterns: list[str | None] = [None] * width
        fields = [
            (k, field) for k, field in self._schema.fields.items() if isinstance(field, Number)
        ]
        for name, field in sorted(fields, key=lambda each: "float" not in each[1].dtype):
            pattern = ordinary_number(field, self._schema.decimal or ".")
            for at in self._positions[name]:
                patterns[at] = pattern
        return patterns

    def _find_digit_run(self) -> tuple[str | None, DigitRun | None]:
        """Find the widest Number whose columns are adjacent and read by no other field."""
        readers = Counter(at for positions in self._positions.values() for at in positions)
        for name, positions in sorted(self._positions.items(), key=lambda each: -len(each[1])):
            field = self._schema.fields[name]
            if len(positions) < _FEWEST_DIGITS or not isinstance(field, Number):
                continue
            words = [self._schema.delimiter or ",", *(field.na or ())]
            is_own = all(
                at == positions[0] + i and readers[at] == 1 for i, at in enumerate(positions)
            )
            if is_own and not any(len(word) == 1 and to_bytes(word).isdigit() for word in words):
                return name, DigitRun(
                    positions[0], len(positions), 1 if field.dtype == "bool" else 9
                )
        return None, None

    def _cells(self, columns: list[tuple[str, int]]) -> Cells:
        """Return the cells of these columns, row by row. Each column is (field name, position)."""
        names, matrix, run = self._schema.names, self._split.cells, self._run
        labels = [
            f", column {at}{f' `{names[at]}`' if names else ''}: field `{name}`"
            for name, at in columns
        ]
        positions = np.array([at for _, at in columns], np.int32)
        skipped = 0
        if run is not None and columns[0][0] == self._digit_field:
            skipped = self._digits
            taken = matrix[:, run.start : run.start + run.width - skipped]
        else:
            moved = positions if run is None else positions - self._digits * (positions > run.start)
            # A slice is several times quicker.
            are_neighbours = (np.diff(positions) == 1).all()
            taken = (
                matrix[:, moved[0] : moved[-1] + 1]
                if are_neighbours
                else tf.gather(matrix, moved, axis=1)
            )
        return Cells(tf.reshape(taken, [-1]), tf.constant(labels), self._split.has_returns, skipped)

    def numbers(self) -> Batch:
        """Convert all Number fields. Like ones go together, since each op has a high cost."""
        groups: dict[object, dict[str, Number]] = {}
        for name, field in self._schema.fields.items():
            if isinstance(field, Number):
                key = field.dtype, field.na, field.default is None, name == self._digit_field
                groups.setdefault(key, {})[name] = field
        found: Batch = {}
        for fields in groups.values():
            sizes = [len(self._positions[name]) for name in fields]
            parts = tf.split(self._convert_numbers(fields), sizes, axis=1)
            found.update(zip(fields, parts, strict=True))
        return found

    def _convert_numbers(self, fields: dict[str, Number]) -> Any:
        columns = [(name, at) for name in fields for at in self._positions[name]]
        cells, first = self._cells(columns), next(iter(fields.values()))
        shape = [tf.shape(self._split.cells)[0], len(columns) - cells.skipped]
        values, missing = numbers(
            cells, first, self._schema.decimal or ".", self._split.has_ordinary_numbers
        )
        values = tf.reshape(values, shape)
        if first.default is not None:
            defaults = [
                np.broadcast_to(np.array(field.default, field.dtype), len(self._positions[name]))
                for name, field in fields.items()
            ]
            own = tf.constant(np.concatenate(defaults))[cells.skipped :]
            values = tf.where(tf.reshape(missing, shape), own, values)
        if self._digit_field not in fields:
            return values
        return tf.concat([tf.cast(self._split.digits, values.dtype), values], axis=1)

    def convert(self, output: Output) -> Any:
        name, schema = output.name, self._schema
        field = schema.fields[name]
        inner = field.field if isinstance(field, List) else field

        def converted(positions: list[int], own: Any) -> Any:
            cells = self._cells([(name, at) for at in positions])
            if isinstance(field, List):
                return convert_lists(cells, field, own, name, schema)
            return convert(cells, own, name, schema.decimal or ".")

        positions, each = self._positions[name], _by_column(inner)
        if each is None and not (output.ragged and len(positions) > 1):
            return converted(positions, inner)
        fields = each or [inner] * len(positions)
        parts = [converted([at], own) for at, own in zip(positions, fields, strict=True)]
        return tf.concat(parts, axis=0) if output.ragged else tf.stack(parts, axis=1)


def _by_column(field: Any) -> list[Any] | None:
    """Return a field for each column if their options differ, and otherwise None."""
    if isinstance(field, Hash) and isinstance(field.buckets, tuple):
        return [replace(field, buckets=buckets) for buckets in field.buckets]
    if isinstance(field, Number) and isinstance(field.default, tuple):
        return [replace(field, default=default) for default in field.default]
    if (
        isinstance(field, Vocab)
        and isinstance(field.vocabulary, tuple)
        and isinstance(field.vocabulary[0], tuple)
    ):
        return [replace(field, vocabulary=words) for words in field.vocabulary]
    return None
