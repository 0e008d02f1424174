"""Errors from stock TensorFlow ops that name the line, the column and the cause."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import tensorflow as tf

SPACE = r"[\t-\r ]"

matches = tf.strings.regex_full_match


def refuse(what: str) -> NoReturn:
    raise ValueError(f"stock TensorFlow ops cannot express {what}; use portable=False")


def literal(character: str) -> str:
    return f"\\x{ord(character):02x}"


def as_utf8(text: Any) -> Any:
    return tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")


def shown(text: Any) -> Any:
    """Quote text for an error in backticks, since Assert puts a backslash before any quote."""
    return "`" + as_utf8(tf.strings.substr(text, 0, 60)) + "`"


def line_of(row: Any) -> list[Any]:
    return ["record ", tf.as_string(row), " (line ", tf.as_string(row + 1), " of the batch)"]


def checked(result: Any, valid: Any, describe: Callable[[Any], list[Any]]) -> Any:
    """Return `result` if all are `valid`. `describe` words the error for the first bad one."""

    def fail() -> Any:
        first = tf.argmin(tf.cast(tf.reshape(valid, [-1]), tf.int32), output_type=tf.int32)
        message = tf.strings.join(describe(first))
        with tf.control_dependencies([tf.raw_ops.Assert(condition=False, data=[message])]):
            return tf.identity(result)

    return tf.cond(tf.reduce_all(valid), lambda: tf.identity(result), fail)


@dataclass(frozen=True)
class Cells:
    """A vector of texts, and where each came from."""

    texts: Any
    labels: Any
    """For each column: how an error names it and its field."""
    has_returns: Any
    """False if no text holds a CR."""
    skipped: Any = 0
    """The number of leading columns in `labels` that have no cells in `texts`."""
    owners: Any = None
    """If the texts are the items of lists: the cell of each."""

    def check(self, result: Any, valid: Any, problem: str, advice: str = "") -> Any:
        def describe(index: Any) -> list[Any]:
            cell = index if self.owners is None else tf.cast(self.owners[index], tf.int32)
            width = tf.size(self.labels) - self.skipped
            label = self.labels[self.skipped + cell % width]
            text = shown(self.texts[index])
            return [*line_of(cell // width), label, f" {problem}, found ", text, advice]

        return checked(result, valid, describe)
