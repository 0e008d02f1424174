"""A schema lowered to stock TensorFlow ops: from cells to lists."""

from dataclasses import replace
from typing import Any

import tensorflow as tf

from rowcast._fields import Hash, List, Number, Text, Vocab
from rowcast._schema import Schema
from rowcast.tensorflow._portable_checks import SPACE, Cells, matches
from rowcast.tensorflow._portable_values import convert


def convert_lists(cells: Cells, field: List, inner: Any, name: str, schema: Schema) -> Any:
    items = _split_lists(cells, field, bool(schema.trim) or field.trim)
    values = convert(items, inner, name, schema.decimal or ".")
    splits = tf.ragged.segment_ids_to_row_splits(items.owners, tf.size(cells.texts, tf.int64))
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
    """Whether each cell is a list in brackets. `\\C` matches any byte, and a dot only UTF-8."""
    square, curly = matches(bare, r"\[\C*\]"), matches(bare, r"\{\C*\}")
    if numbers:
        return square | curly
    square &= ~matches(bare, r"\C+[\[\]]\C+")
    if separator == ",":
        return square | (curly & ~matches(bare, r'\C+[{}]\C+|\C*":\C*'))
    return square & matches(bare, r"""\[['"\]]\C*""") & (separator == " ")


def _split_lists(lists: Cells, field: List, trim: bool) -> Cells:
    cells = lists.texts
    numbers = isinstance(field.field, Number)
    bare = tf.strings.strip(cells)
    bracketed = _is_bracketed(bare, numbers, str(field.separator))
    cells = tf.where(bracketed, tf.strings.regex_replace(bare, r"^[\[{]|[\]}]$", ""), cells)
    empty = tf.where(
        bracketed | (numbers or field.trim), matches(cells, f"{SPACE}*"), tf.equal(cells, "")
    ) | tf.equal(bare, "\\N")

    split = tf.strings.split(cells, field.separator)
    items, rows = split.values, split.value_rowids()
    keep = ~tf.gather(empty, rows)
    if field.separator == " ":
        keep &= tf.not_equal(items, "")
    items, rows = tf.boolean_mask(items, keep), tf.boolean_mask(rows, keep)
    found = replace(lists, texts=items, owners=rows)
    if numbers:
        return found
    listed = tf.gather(bracketed, rows)
    items = tf.where(listed | trim, tf.strings.strip(items), items)
    quoted = listed & tf.not_equal(tf.strings.regex_replace(items, "^['\"]", ""), items)
    well_quoted = matches(items, r"""'[^'\\]*'|"[^"\\]*["]""")
    items = found.check(items, ~quoted | well_quoted, "expected no quote or escape inside an item")
    unquoted = tf.strings.regex_replace(items, "^['\"]|['\"]$", "")
    return replace(found, texts=tf.where(quoted, unquoted, items))
