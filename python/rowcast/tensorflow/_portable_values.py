"""A schema lowered to stock TensorFlow ops: from a vector of cells to one field's values."""

from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from rowcast import _core
from rowcast._fields import Digits, Hash, Lookup, Number, Text, Vocab
from rowcast._json import to_bytes
from rowcast.tensorflow._portable_checks import Cells, as_utf8, matches, refuse
from rowcast.tensorflow._portable_numbers import numbers

_MOST_BUCKETS = 2**63 - 1


def convert(cells: Cells, field: Any, name: str, decimal: str) -> Any:
    if isinstance(field, Number):
        values, missing = numbers(cells, field, decimal)
        if field.default is None:
            return values
        return tf.where(missing, np.array(field.default, field.dtype), values)
    if isinstance(field, Digits):
        return _digits(cells, field)
    if isinstance(field, Hash):
        return tf.strings.to_hash_bucket_fast(cells.texts, field.buckets)
    if isinstance(field, Vocab):
        return _look_up(cells, field, name)
    if isinstance(field, Lookup):
        return _look_up_values(cells, field, name)
    if not isinstance(field, Text):
        refuse(f"a {type(field).__name__} (field {name!r})")
    if field.dtype is bytes:
        return cells.texts
    return cells.check(
        cells.texts, tf.equal(as_utf8(cells.texts), cells.texts), "expected UTF-8 text"
    )


def _digits(cells: Cells, field: Digits) -> Any:
    text = tf.strings.strip(cells.texts)
    valid = matches(text, "[01]*" if field.dtype == "bool" else r"\d*")
    valid &= tf.equal(tf.strings.length(text), field.width)
    text = cells.check(text, valid, f"expected {field.width} digits")
    digits = tf.io.decode_raw(text, tf.uint8, fixed_length=field.width)
    return tf.cast(tf.cast(digits, tf.int32) - ord("0"), field.dtype)


def _look_up(cells: Cells, field: Vocab, name: str) -> Any:
    """Look words up by binary search in constants, so there is no table to track or initialise."""
    assert isinstance(field.vocabulary, tuple)
    words, texts = [to_bytes(word) for word in field.vocabulary], cells.texts
    found, known = tf.zeros_like(texts, tf.int64), tf.zeros_like(texts, tf.bool)
    if words:
        hashes = np.array([_core.fingerprint(word) % _MOST_BUCKETS for word in words], np.int64)
        keys, order = np.unique(hashes, return_index=True)
        if len(keys) < len(words):
            refuse(f"a vocabulary with two words of one fingerprint (field {name!r})")
        places = tf.searchsorted(keys, tf.strings.to_hash_bucket_fast(texts, _MOST_BUCKETS))
        found = tf.gather(order.astype(np.int64), tf.minimum(places, len(words) - 1))
        known = tf.equal(tf.gather(tf.constant(words), found), texts)
    if field.oov_buckets == 0:
        return cells.check(found, known, "expected a word of the vocabulary")
    unknown = tf.strings.to_hash_bucket_fast(texts, field.oov_buckets)
    return tf.where(known, found + field.oov_buckets, unknown)


def _look_up_values(cells: Cells, field: Lookup, name: str) -> Any:
    # The prefix stops Vocab from taking a word such as "[UNK]" for one of Keras' special tokens.
    words = [b"." + to_bytes(word) for word in field.mapping]
    places = _look_up(replace(cells, texts="." + cells.texts), Vocab(0, words), name)
    if field.default is None:
        places = cells.check(places, places > 0, "expected one of its words")
    values = [0 if field.default is None else field.default, *field.mapping.values()]
    return tf.gather(np.array(values, field.dtype), places)
