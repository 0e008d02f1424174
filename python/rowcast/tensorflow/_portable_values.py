"""A schema lowered to stock TensorFlow ops: from a vector of cells to values."""

from typing import Any, NoReturn

import numpy as np
import tensorflow as tf

from rowcast import _core
from rowcast._fields import Digits, Hash, Lookup, Number, Text, Vocab
from rowcast._json import to_bytes

SPACE = r"[\t-\r ]"

_USUALLY_MISSING = ("", "na", "n/a", "null", "none", "?", "#n/a")
_MOST_BUCKETS = 2**63 - 1

matches = tf.strings.regex_full_match


def refuse(what: str) -> NoReturn:
    raise ValueError(f"stock TensorFlow ops cannot express {what}; use portable=False")


def literal(character: str) -> str:
    return f"\\x{ord(character):02x}"


def checked(cells: Any, valid: Any, problem: str) -> Any:
    """The cells, once all are valid. The error shows the first that is not."""
    first = tf.boolean_mask(cells, ~valid)[:1]
    shown = tf.strings.unicode_transcode(tf.strings.substr(first, 0, 60), "UTF-8", "UTF-8")
    with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(valid), [problem, shown])]):
        return tf.identity(cells)


def convert(cells: Any, field: Any, name: str, decimal: str) -> Any:
    if isinstance(field, Number):
        return _numbers(cells, field, name, decimal)
    if isinstance(field, Digits):
        return _digits(cells, field, name)
    if isinstance(field, Hash):
        return tf.strings.to_hash_bucket_fast(cells, field.buckets)
    if isinstance(field, Vocab):
        return _look_up(cells, field, name)
    if isinstance(field, Lookup):
        return _look_up_values(cells, field, name)
    if not isinstance(field, Text):
        refuse(f"a {type(field).__name__} (field {name!r})")
    if field.dtype is bytes:
        return cells
    is_utf8 = tf.strings.unicode_transcode(cells, "UTF-8", "UTF-8") == cells
    return checked(cells, is_utf8, f"field {name!r} expected UTF-8 text, found")


def _is_any(cells: Any, words: Any) -> Any:
    return tf.reduce_any(cells[:, None] == tf.constant([to_bytes(word) for word in words]), axis=1)


def _numbers(cells: Any, field: Number, name: str, decimal: str) -> Any:
    # to_number has no way to either that is exact in every release.
    if field.dtype in ("float16", "uint64"):
        refuse(f"dtype {field.dtype} (field {name!r})")
    if field.base == 16:
        refuse(f"base=16 (field {name!r})")
    dtype = tf.as_dtype(field.dtype)
    bare = tf.strings.strip(cells)
    text = tf.strings.lower(bare)
    missing = (
        _is_any(text, _USUALLY_MISSING) | (bare == "\\N")
        if field.na is None
        else _is_any(bare, ["", *field.na])
    )
    if field.default is None:
        text = checked(text, ~missing, f"field {name!r} has no default for the missing value")
    text = tf.where(missing, "0", text)
    problem = f"field {name!r} expected {field.dtype}, found"
    parse = _floats if dtype.is_floating else _integers
    values = parse(text, dtype, literal(decimal), problem)
    if field.default is None:
        return values
    return tf.where(missing, np.array(field.default, dtype.as_numpy_dtype), values)


def _floats(text: Any, dtype: Any, point: str, problem: str) -> Any:
    number = rf"(\d+{point}?\d*|{point}\d+)(e[+-]?\d+)?"
    text = checked(text, matches(text, f"[+-]?({number}|inf|infinity|nan)"), problem)
    negative = matches(text, "-.*")
    magnitude = tf.strings.regex_replace(tf.strings.regex_replace(text, "^[+-]", ""), point, ".")
    is_nan, is_inf = magnitude == "nan", matches(magnitude, "inf.*")
    magnitude = tf.where(is_nan | is_inf, "0", magnitude)
    values = tf.strings.to_number(magnitude, dtype)
    right = tf.math.is_finite(values)
    if dtype == tf.float32:
        # TensorFlow 2.18 and earlier flush a subnormal to zero, and any host may be one of those.
        underflows = tf.strings.to_number(magnitude, tf.float64) < 2.0**-150
        right &= underflows | (tf.bitcast(values, tf.int32) != 0)
    with tf.control_dependencies([checked(text, right, problem)]):
        values = tf.where(is_nan, tf.constant(np.nan, dtype), values)
        values = tf.where(is_inf, tf.constant(np.inf, dtype), values)
    # By its bits, since arithmetic may flush a subnormal or lose a NaN's sign.
    whole = tf.int32 if dtype == tf.float32 else tf.int64
    sign = tf.where(negative, tf.constant(whole.min, whole), tf.constant(0, whole))
    return tf.bitcast(tf.bitwise.bitwise_or(tf.bitcast(values, whole), sign), dtype)


def _integers(text: Any, dtype: Any, point: str, problem: str) -> Any:
    if dtype == tf.bool:
        text = tf.where(
            _is_any(text, ["true", "t"]), "1", tf.where(_is_any(text, ["false", "f"]), "0", text)
        )
    text = checked(text, matches(text, rf"[+-]?\d+({point}0*)?"), problem)
    values = tf.strings.to_number(tf.strings.regex_replace(text, rf"^\+|{point}0*$", ""), tf.int64)
    low, high = (0, 1) if dtype == tf.bool else (dtype.min, dtype.max)
    with tf.control_dependencies([checked(text, (values >= low) & (values <= high), problem)]):
        return tf.cast(tf.identity(values), dtype)


def _digits(cells: Any, field: Digits, name: str) -> Any:
    text = tf.strings.strip(cells)
    valid = matches(text, "[01]*" if field.dtype == "bool" else r"\d*")
    valid &= tf.strings.length(text) == field.width
    text = checked(text, valid, f"field {name!r} expected {field.width} digits, found")
    digits = tf.io.decode_raw(text, tf.uint8, fixed_length=field.width)
    return tf.cast(tf.cast(digits, tf.int32) - ord("0"), field.dtype)


def _look_up(cells: Any, field: Vocab, name: str) -> Any:
    """By binary search among constants, so that there is no table to track or initialise."""
    assert isinstance(field.vocabulary, tuple)
    words = [to_bytes(word) for word in field.vocabulary]
    if not words:
        cells = checked(
            cells, tf.fill(tf.shape(cells), field.oov_buckets > 0), f"field {name!r} has no word"
        )
        return tf.strings.to_hash_bucket_fast(cells, max(field.oov_buckets, 1))
    hashes = np.array([_core.fingerprint(word) % _MOST_BUCKETS for word in words], np.int64)
    keys, order = np.unique(hashes, return_index=True)
    if len(keys) < len(words):
        refuse(f"a vocabulary with two words of one fingerprint (field {name!r})")
    places = tf.searchsorted(keys, tf.strings.to_hash_bucket_fast(cells, _MOST_BUCKETS))
    found = tf.gather(order.astype(np.int64), tf.minimum(places, len(words) - 1))
    known = tf.gather(tf.constant(words), found) == cells
    if field.oov_buckets == 0:
        cells = checked(cells, known, f"field {name!r} expected a word of the vocabulary, found")
    unknown = tf.strings.to_hash_bucket_fast(cells, max(field.oov_buckets, 1))
    return tf.where(known, found + field.oov_buckets, unknown)


def _look_up_values(cells: Any, field: Lookup, name: str) -> Any:
    # Behind a prefix, no word is taken for Keras' mark.
    words = [b"." + to_bytes(word) for word in field.mapping]
    places = _look_up("." + cells, Vocab(0, words), name)
    if field.default is None:
        with tf.control_dependencies(
            [checked(cells, places != 0, f"field {name!r} expected one of its words, found")]
        ):
            places = tf.identity(places)
    return tf.gather(
        np.array(
            [0 if field.default is None else field.default, *field.mapping.values()], field.dtype
        ),
        places,
    )
