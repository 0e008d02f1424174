"""A schema lowered to stock TensorFlow ops: from lines to a matrix of cells.

If one regular expression shows that every line of a batch is ordinary, a plain split is enough.
Otherwise a `tf.cond` sends the batch to `decode_csv`.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from rowcast._schema import Schema
from rowcast.tensorflow._portable_checks import as_utf8, checked, line_of, literal, matches, shown

_LONGEST_RECORD = 64 << 20
# A longer regular expression would outgrow the cache of its automaton.
_MOST_SPELLED_OUT = 128


class DigitRun(NamedTuple):
    """Adjacent columns of numbers, of which the leading ones may have one digit each."""

    start: int
    width: int
    greatest: int


class Split(NamedTuple):
    digits: Any
    """The leading columns of the run in which every line has one digit, as float32."""
    cells: Any
    """The other columns."""
    has_ordinary_numbers: Any
    has_returns: Any


def split(lines: Any, schema: Schema, numbers: list[str | None], run: DigitRun | None) -> Split:
    """Split lines into cells. `numbers` has each column's pattern of ordinary numbers, or None."""
    delimiter, width = schema.delimiter or ",", len(numbers)
    lines = _without_line_ends(lines)
    rows = tf.size(lines)
    no_digits = tf.zeros([rows, 0])
    digits, rest = (no_digits, lines) if run is None else _take_digits(lines, delimiter, run)
    left = width - tf.shape(digits)[1]
    # The bound keeps a line of nothing but commas cheap.
    _, cells, shape = tf.raw_ops.StringSplitV2(input=rest, sep=delimiter, maxsplit=width)
    pattern, proves_numbers = _ordinary_line(schema, numbers, run)
    is_ordinary = tf.reduce_all(matches(rest, pattern)) & tf.equal(tf.size(cells), rows * left)
    is_ordinary &= tf.cast(shape[1], tf.int32) <= left

    def ordinarily() -> tuple[Any, ...]:
        bare = tf.strings.strip(cells) if schema.trim else cells
        return (
            digits,
            tf.reshape(bare, [rows, left]),
            tf.constant(proves_numbers),
            tf.constant(False),
        )

    def exactly() -> tuple[Any, ...]:
        has_returns = tf.reduce_any(matches(lines, r"\C*\r\C*"))
        return no_digits, _split_exactly(lines, schema, width), tf.constant(False), has_returns

    return Split(*tf.cond(is_ordinary, ordinarily, exactly))


def _without_line_ends(lines: Any) -> Any:
    def strip() -> Any:
        bare = tf.strings.regex_replace(lines, r"[\r\n]+$", "", replace_global=False)
        fits = tf.strings.length(bare) <= _LONGEST_RECORD
        return checked(bare, fits, lambda row: [*line_of(row), ": it is over the limit of 64 MiB"])

    sizes = tf.strings.length(lines)
    last = tf.strings.substr(lines, tf.maximum(sizes - 1, 0), tf.ones_like(sizes))
    needs_work = tf.equal(last, "\n") | tf.equal(last, "\r") | (sizes > _LONGEST_RECORD)
    return tf.cond(tf.reduce_any(needs_work), strip, lambda: lines)


def _padding(schema: Schema) -> str:
    blanks = "".join(literal(c) for c in " \t" if c != schema.delimiter)
    return f"[{blanks}]*" if schema.trim else ""


def _ordinary_line(
    schema: Schema, numbers: list[str | None], run: DigitRun | None
) -> tuple[str, bool]:
    """Return a regular expression for ordinary lines, and whether it checks their numbers too.

    It leaves open the length of one stretch of like columns. That keeps it small, and lets it match
    lines whose leading digits were removed. Counting the cells then checks that length.
    """
    delimiter, pad = schema.delimiter or ",", _padding(schema)
    end, quote = literal(delimiter), '"' * (schema.quote != "")
    # `tf.strings.strip` also removes \v and \f, which `trim` keeps, so they are not ordinary.
    other = rf"[^{end}{quote}\r\n" + r"\v\f" * bool(schema.trim) + "]*"
    cells = [other if number is None else f"{pad}(?:{number})?{pad}" for number in numbers]
    stretches = [
        list(alike) for _, alike in itertools.groupby(range(len(cells)), cells.__getitem__)
    ]
    free = max(stretches, key=lambda each: (run is not None and run.start in each, len(each)))
    if (
        len(cells) - len(free) > _MOST_SPELLED_OUT
        or delimiter in f"0123456789+-eE{schema.decimal or '.'}"
    ):
        return f"{other}(?:{end}{other})*", False
    cells[free[0] : free[-1] + 1] = [f"{cells[free[0]]}(?:{end}{cells[free[0]]})*"]
    return end.join(cells), True


def _take_digits(lines: Any, delimiter: str, run: DigitRun) -> tuple[Any, Any]:
    """Return the run's leading one-digit cells as numbers, and the lines without those cells."""
    tail = lines
    if run.start != 0:
        pieces = tf.strings.split(lines, delimiter, maxsplit=run.start)
        tail = tf.gather(pieces.values, pieces.row_splits[1:] - 1)
    # A digit and its delimiter are one little-endian number. The last column is left as a cell.
    pairs = tf.io.decode_raw(tail, tf.int16, fixed_length=2 * (run.width - 1))
    values = tf.cast(pairs, tf.float32) - (ord("0") + 256 * ord(delimiter))
    are_digits = (tf.reduce_min(values, 0) >= 0) & (tf.reduce_max(values, 0) <= run.greatest)
    count = tf.argmin(tf.pad(tf.cast(are_digits, tf.int32), [[0, 1]]), output_type=tf.int32)
    rest = tf.strings.substr(tail, 2 * count, -1)
    if run.start != 0:
        sizes = tf.strings.length(lines) - tf.strings.length(tail)
        rest = tf.strings.substr(lines, tf.zeros_like(sizes), sizes) + rest
    return values[:, :count], rest


def _split_exactly(lines: Any, schema: Schema, width: int) -> Any:
    delimiter, quoting = schema.delimiter or ",", schema.quote != ""
    end, pad = literal(delimiter), _padding(schema)

    def cell_without(excluded: str) -> str:
        bare = f"[^{excluded}{end}]*?"
        content = f'"(?:[^"]|"")*"|[^"{excluded}{end}]*?' if quoting else bare
        return f"{pad}({content}){pad}({end})"

    def count_cells(ended: Any, most: int) -> Any:
        bare = tf.strings.regex_replace(ended, '"[^"]*"', "") if quoting else ended
        return tf.strings.split(bare, delimiter, maxsplit=most).row_lengths() - 1

    def at_first_fault(cell: str, problem: str) -> Callable[[Any], list[Any]]:
        def describe(row: Any) -> list[Any]:
            line = text[row : row + 1]
            rest = tf.strings.regex_replace(line, f"^(?:{cell})*", "", replace_global=False)
            size = tf.strings.length(line) - tf.strings.length(rest)
            column = count_cells(tf.strings.substr(line, 0, size[0]), width)[0]
            found = tf.strings.substr(rest[0], 0, tf.strings.length(rest[0]) - 1)
            return [*line_of(row), ", column ", tf.as_string(column), problem, shown(found)]

        return describe

    # With a delimiter after every cell, an empty line has one, as it has for the fast op.
    lines = lines + delimiter
    # The regular expressions match only UTF-8.
    text = as_utf8(lines)
    faults = {
        cell_without(""): ": expected quotes around the whole cell, and doubled inside it, found ",
        cell_without(r"\r\n"): ": expected a line end only inside quotes, found ",
    }
    for cell, problem in faults.items():
        text = checked(text, matches(text, f"(?:{cell})*"), at_first_fault(cell, problem))
    counts = count_cells(text, width + 1)

    def describe_width(row: Any) -> list[Any]:
        found = tf.where(counts[row] > width, "more", tf.as_string(counts[row]))
        return [*line_of(row), f": expected {width} fields, found ", found]

    lines = checked(lines, tf.equal(counts, width), describe_width)
    if schema.trim:
        problem = ": with trim, a quoted record must be UTF-8"
        lines = checked(lines, tf.equal(lines, text), lambda row: [*line_of(row), problem])
        lines = tf.strings.regex_replace(lines, cell_without(""), r"\1\2")
    defaults = [tf.constant([""])] * (width + 1)
    return tf.stack(tf.io.decode_csv(lines, defaults, delimiter, quoting)[:-1], axis=1)
