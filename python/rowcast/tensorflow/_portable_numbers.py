"""A schema lowered to stock TensorFlow ops: from cells to numbers.

If one regular expression shows that all numbers of a batch are ordinary, they go straight to
`to_number`. Otherwise a `tf.cond` takes a slower path that checks each cell.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from rowcast._fields import Number
from rowcast._json import to_bytes
from rowcast.tensorflow._portable_checks import Cells, literal, matches

_USUALLY_MISSING = ("", "na", "n/a", "null", "none", "?", "#n/a")
# An ordinary float is under 32 characters long, and far from overflow and from subnormals, so every
# release of TensorFlow parses it exactly.
_ORDINARY_FLOAT = (
    r"\d{1,9}POINT\d{1,20}|\d{1,20}|[1-9](POINT\d{1,22})?[eE][+-]?[0-2]?\d|0POINT0{1,22}[eE]\+00"
)
_OUT_OF_RANGE = ", which is out of its range"


def ordinary_number(field: Number, decimal: str) -> str:
    is_float = field.dtype in ("float32", "float64")
    return (
        f"-?(?:{_ORDINARY_FLOAT.replace('POINT', literal(decimal))})" if is_float else r"-?\d{1,18}"
    )


def numbers(cells: Cells, field: Number, decimal: str, is_proven: Any = False) -> tuple[Any, Any]:
    """The values, and which are missing. The caller puts in the defaults.

    `is_proven` says that every cell is known to be ordinary or empty.
    """
    dtype, point = tf.as_dtype(field.dtype), literal(decimal)
    missing = tf.strings.length(cells.texts) < 1
    if field.na:
        missing |= _is_any(cells.texts, field.na)
    texts = cells.texts if field.default is None else tf.where(missing, "0", cells.texts)

    def are_ordinary() -> Any:
        number, joined = (
            ordinary_number(field, decimal),
            tf.strings.reduce_join(texts, separator="\r"),
        )
        return matches(joined, rf"{number}(?:\r{number})*") & ~cells.has_returns

    is_ordinary = tf.cond(tf.convert_to_tensor(is_proven), lambda: tf.constant(True), are_ordinary)
    if field.default is None:
        is_ordinary &= ~tf.reduce_any(missing)

    def ordinarily() -> tuple[Any, Any]:
        if not dtype.is_floating:
            return _narrowed(cells, tf.strings.to_number(texts, tf.int64), dtype), missing
        pointed = texts if decimal == "." else tf.strings.regex_replace(texts, point, ".")
        return tf.strings.to_number(pointed, dtype), missing

    values, missing = tf.cond(is_ordinary, ordinarily, lambda: _exactly(cells, field, point))
    return values, missing


def _is_any(texts: Any, words: Any) -> Any:
    found = tf.equal(texts, to_bytes(words[0]))
    for word in words[1:]:
        found |= tf.equal(texts, to_bytes(word))
    return found


def _exactly(cells: Cells, field: Number, point: str) -> tuple[Any, Any]:
    dtype = tf.as_dtype(field.dtype)
    bare = tf.strings.strip(cells.texts)
    text = tf.strings.lower(bare)
    missing = (
        _is_any(text, _USUALLY_MISSING) | tf.equal(bare, "\\N")
        if field.na is None
        else _is_any(bare, ["", *field.na])
    )
    if field.default is None:
        advice = ", which is a missing value; give the field a default"
        text = cells.check(text, ~missing, f"expected {field.dtype}", advice)
    parse = _floats if dtype.is_floating else _integers
    return parse(cells, tf.where(missing, "0", text), dtype, point), missing


def _floats(cells: Cells, text: Any, dtype: Any, point: str) -> Any:
    problem = f"expected {dtype.name}"
    number = rf"(\d+{point}?\d*|{point}\d+)(e[+-]?\d+)?"
    text = cells.check(text, matches(text, f"[+-]?({number}|inf|infinity|nan)"), problem)
    negative = matches(text, "-.*")
    magnitude = tf.strings.regex_replace(tf.strings.regex_replace(text, "^[+-]", ""), point, ".")
    is_nan, is_inf = tf.equal(magnitude, "nan"), matches(magnitude, "inf.*")
    magnitude = tf.where(is_nan | is_inf, "0", magnitude)
    values = tf.strings.to_number(magnitude, dtype)
    values = cells.check(values, tf.math.is_finite(values), problem, _OUT_OF_RANGE)
    if dtype == tf.float32:
        # TensorFlow 2.18 and earlier flush a subnormal to zero, and any host may be one of those.
        underflows = tf.strings.to_number(magnitude, tf.float64) < 2.0**-150
        is_kept = underflows | tf.not_equal(tf.bitcast(values, tf.int32), 0)
        values = cells.check(values, is_kept, problem, ", which this TensorFlow would take for 0")
    values = tf.where(is_nan, tf.constant(np.nan, dtype), values)
    values = tf.where(is_inf, tf.constant(np.inf, dtype), values)
    # Set the sign bit directly, since arithmetic may flush a subnormal or lose a NaN's sign.
    whole = tf.int32 if dtype == tf.float32 else tf.int64
    sign = tf.where(negative, tf.constant(whole.min, whole), tf.constant(0, whole))
    return tf.bitcast(tf.bitwise.bitwise_or(tf.bitcast(values, whole), sign), dtype)


def _integers(cells: Cells, text: Any, dtype: Any, point: str) -> Any:
    problem = f"expected {dtype.name}"
    if dtype == tf.bool:
        text = tf.where(
            _is_any(text, ["true", "t"]), "1", tf.where(_is_any(text, ["false", "f"]), "0", text)
        )
    text = cells.check(text, matches(text, rf"[+-]?\d+({point}0*)?"), problem)
    text = tf.strings.regex_replace(text, rf"^\+|{point}0*$", "")
    # to_number's own error for an overflow would name no line.
    text = cells.check(text, matches(text, _INT64), problem, _OUT_OF_RANGE)
    return _narrowed(cells, tf.strings.to_number(text, tf.int64), dtype)


def _up_to(limit: int) -> str:
    """A regular expression for the numbers from 0 to `limit`."""
    digits = str(limit)
    smaller = (
        rf"{digits[:at]}[0-{int(digit) - 1}]\d{{{len(digits) - at - 1}}}"
        for at, digit in enumerate(digits)
        if digit != "0"
    )
    return rf"0*(\d{{1,{len(digits) - 1}}}|{'|'.join(smaller)}|{digits})"


_INT64 = f"{_up_to(2**63 - 1)}|-{_up_to(2**63)}"


def _narrowed(cells: Cells, values: Any, dtype: Any) -> Any:
    if dtype == tf.int64:
        return values
    low, high = (0, 1) if dtype == tf.bool else (dtype.min, dtype.max)
    fits = (values >= low) & (values <= high)
    return tf.cast(cells.check(values, fits, f"expected {dtype.name}", _OUT_OF_RANGE), dtype)
