"""A schema lowered to stock TensorFlow ops: from lines to cells, and from cells to lists.

It may refuse a spelling that the fast op reads. It never gives another value or accepts more.
"""

from dataclasses import replace
from typing import Any

import tensorflow as tf

from rowcast._errors import OnError
from rowcast._fields import Hash, List, Number, Pairs, Text, Vocab
from rowcast._outputs import Batch
from rowcast._schema import Schema
from rowcast.tensorflow._portable_values import SPACE, checked, convert, literal, matches, refuse
from rowcast.tensorflow._tensors import known_rows

_LONGEST_RECORD = 64 << 20


def decode_portably(lines: Any, schema: Schema, on_error: OnError) -> Batch:
    if schema.format not in (None, "csv"):
        refuse(f'format="{schema.format}"')
    if any(isinstance(field, Pairs) for field in schema.fields.values()):
        refuse("Pairs")
    if any("outer_lists" in field for field in schema._stored["fields"]):
        refuse("a List of Lists")
    for name in schema._tokenizers:
        refuse(f"a tokenizer (field {name!r})")
    width, positions, transcodes = schema._native.line_layout()
    if on_error != "raise":
        refuse(f'on_error="{on_error}"')
    if transcodes:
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
    columns = _split(tf.ensure_shape(lines, [None]), schema, width)
    outputs = schema._outputs(on_error)
    result = {}
    for output, field, taken in zip(outputs, schema.fields.values(), positions, strict=True):
        cells = [columns[position] for position in taken]
        inner = field.field if isinstance(field, List) else field
        if (each := _by_column(inner)) is not None or (output.ragged and len(cells) > 1):
            parts = [
                _convert_cells(column, field, own, output.name, schema)
                for column, own in zip(cells, each or [inner] * len(cells), strict=True)
            ]
            values = tf.concat(parts, axis=0) if output.ragged else tf.stack(parts, axis=1)
        else:
            flat = tf.reshape(tf.stack(cells, axis=1), [-1])
            values = _convert_cells(flat, field, inner, output.name, schema)
        if not output.ragged:
            values = tf.reshape(values, [tf.size(lines), *output.dims])
            values.set_shape([known_rows(lines), *output.dims])
        result[output.name] = values
    return result


def _by_column(field: Any) -> list[Any] | None:
    """A field for each column, if they differ."""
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


def _count_line_ends(text: Any) -> Any:
    rest = tf.strings.regex_replace(text, r"[\r\n]", "")
    return tf.strings.length(text) - tf.strings.length(rest)


def _split(lines: Any, schema: Schema, width: int) -> list[Any]:
    delimiter = schema.delimiter or ","
    quoting = schema.quote != ""
    lines = tf.strings.regex_replace(lines, r"[\r\n]+$", "")
    lines = checked(lines, tf.strings.length(lines) <= _LONGEST_RECORD, "a record is over 64 MiB")
    # With a delimiter after every cell, an empty line has one, as it has for the fast op.
    lines = lines + delimiter
    if schema.trim:
        pad = "[" + "".join(literal(c) for c in " \t" if c != delimiter) + "]*"
        end = literal(delimiter)
        content = f'"(?:[^"]|"")*"|[^"{end}]*?' if quoting else f"[^{end}]*?"
        cell = f"{pad}({content}){pad}({end})"
        lines = checked(lines, matches(lines, f"(?:{cell})*"), "a record has bad quoting")
        lines = tf.strings.regex_replace(lines, cell, r"\1\2")
    columns = tf.io.decode_csv(lines, [""] * (width + 1), delimiter, use_quote_delim=quoting)[:-1]
    # decode_csv drops a line end that starts a cell.
    kept = _count_line_ends(lines) == _count_line_ends(tf.strings.join(columns))
    check = checked(lines, kept, "a record has a line end outside quotes")
    with tf.control_dependencies([check]):
        return list(tf.identity_n(columns))


def _convert_cells(cells: Any, field: Any, inner: Any, name: str, schema: Schema) -> Any:
    if not isinstance(field, List):
        return convert(cells, inner, name, schema.decimal or ".")
    items, rows = _split_lists(cells, field, name, bool(schema.trim) or field.trim)
    values = convert(items, inner, name, schema.decimal or ".")
    splits = tf.ragged.segment_ids_to_row_splits(rows, tf.size(cells, tf.int64))
    if field.length is None:
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)
    usual = "" if isinstance(inner, Text) else -1 if isinstance(inner, Hash | Vocab) else 0
    pad = usual if field.pad is None else field.pad
    padding = tf.constant([bool(pad) if values.dtype == tf.bool else pad], values.dtype)
    starts = (
        tf.maximum(splits[:-1], splits[1:] - field.length) if field.keep == "last" else splits[:-1]
    )
    places = starts[:, None] + tf.range(field.length, dtype=tf.int64)
    if field.pad_side == "left":
        places -= tf.maximum(starts + field.length - splits[1:], 0)[:, None]
    is_item = (places >= starts[:, None]) & (places < splits[1:, None])
    places = tf.where(is_item, places, splits[-1])
    return tf.gather(tf.concat([values, padding], 0), places)


def _is_bracketed(bare: Any, numbers: bool, separator: str) -> Any:
    """`\\C` is any byte, where a dot would match only UTF-8."""
    square, curly = matches(bare, r"\[\C*\]"), matches(bare, r"\{\C*\}")
    if numbers:
        return square | curly
    square &= ~matches(bare, r"\C+[\[\]]\C+")
    if separator == ",":
        return square | (curly & ~matches(bare, r'\C+[{}]\C+|\C*":\C*'))
    return square & matches(bare, r"""\[['"\]]\C*""") & (separator == " ")


def _split_lists(cells: Any, field: List, name: str, trim: bool) -> tuple[Any, Any]:
    """The items, and the cell that each came from."""
    numbers = isinstance(field.field, Number)
    bare = tf.strings.strip(cells)
    bracketed = _is_bracketed(bare, numbers, str(field.separator))
    cells = tf.where(bracketed, tf.strings.regex_replace(bare, r"^[\[{]|[\]}]$", ""), cells)
    empty = tf.where(
        bracketed | (numbers or field.trim), matches(cells, f"{SPACE}*"), cells == ""
    ) | (bare == "\\N")

    split = tf.strings.split(cells, field.separator)
    items, rows = split.values, split.value_rowids()
    keep = ~tf.gather(empty, rows)
    if field.separator == " ":
        keep &= items != ""
    items, rows = tf.boolean_mask(items, keep), tf.boolean_mask(rows, keep)
    if numbers:
        return items, rows
    listed = tf.gather(bracketed, rows)
    items = tf.where(listed | trim, tf.strings.strip(items), items)
    quoted = listed & (tf.strings.regex_replace(items, "^['\"]", "") != items)
    well_quoted = matches(items, r"""'[^'\\]*'|"[^"\\]*["]""")
    items = checked(items, ~quoted | well_quoted, f"field {name!r} has a list item with bad quotes")
    unquoted = tf.strings.regex_replace(items, "^['\"]|['\"]$", "")
    return tf.where(quoted, unquoted, items), rows
