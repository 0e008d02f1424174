"""Fields: which columns make an output, and how their cells are converted."""

import dataclasses
import math
import numbers
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from rowcast import _json

Column: TypeAlias = int | str
Columns: TypeAlias = Column | slice | Iterable[Column]

_MOST_COLUMNS = 1_000_000


def _columns(columns: Any) -> Any:
    """As an int, str, slice, range or tuple."""
    if isinstance(columns, numbers.Integral) and not isinstance(columns, bool):
        return int(columns)
    if isinstance(columns, range) and columns[_MOST_COLUMNS:]:
        raise ValueError(f"{columns} is over the limit of 1,000,000 columns")
    if isinstance(columns, str | bytes | slice | range):
        return columns
    if not isinstance(columns, Iterable) or isinstance(columns, set | frozenset):
        raise TypeError(
            f"columns must be a position, a name, or a list, range or slice, not {columns!r}"
        )
    return tuple(columns)


def _dtype_name(dtype: Any) -> str:
    """From a name, or a Python, NumPy, TensorFlow or PyTorch type."""
    if dtype is str or dtype is bytes:
        return str(dtype.__name__)
    if isinstance(dtype, type):
        return str(np.dtype(dtype).name)
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def words_of(words: Any) -> tuple[Any, ...]:
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        return (words,)
    return tuple(words.tolist() if isinstance(words, np.ndarray) else words)


def source_of(value: Any) -> str:
    """Python that evaluates to the value."""
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{_json.write_value(value)}")'
    if isinstance(value, type):
        return value.__name__
    return repr(list(value) if isinstance(value, tuple) else value)


class Field:
    """What all fields share. They are immutable, and equal if they decode alike."""

    def _set(self, **values: object) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"type": type(self).__name__.lower()}
        for name, value in vars(self).items():
            if name == "dtype":
                found[name] = _dtype_name(value)
            elif name in ("column", "columns"):
                found["columns"] = _write_columns(value)
            elif value is not None:
                found[name] = _json.write_value(value)
        return found

    def _key(self) -> str:
        found = self._to_json()
        for holder in (found, found.get("list", {})):
            for name in ("default", "pad"):
                if isinstance(holder.get(name), float) and holder[name].is_integer():
                    holder[name] = int(holder[name])
        return _json.dumps(found)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Field) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        arguments = []
        for option in dataclasses.fields(self):  # type: ignore[arg-type]
            value = getattr(self, option.name)
            if option.default is dataclasses.MISSING:
                arguments.append(source_of(value))
            elif value != option.default:
                arguments.append(f"{option.name}={source_of(value)}")
        return f"rc.{type(self).__name__}({', '.join(arguments)})"


def _write_columns(columns: Any) -> object:
    if isinstance(columns, slice):
        step = 1 if columns.step is None else columns.step
        return {"slice": [columns.start, columns.stop, step]}
    return list(columns) if isinstance(columns, range) else columns


@dataclass(frozen=True, eq=False, repr=False)
class Number(Field):
    """Numbers, correctly rounded to `dtype`.

    Args:
        columns: One position or name gives shape [N]; a list, range or slice gives [N, k].
        dtype: float16/32/64, int8/16/32/64, uint8/16/32/64 or bool.
        default: The value of a missing cell. Without it, a missing cell is an error.
        na: The words that mean missing, in place of NA, N/A, null, None, ?, #N/A and \\N.
            An empty cell is always missing.
    """

    columns: Columns
    dtype: Any = "float32"
    _: dataclasses.KW_ONLY
    default: float | None = None
    na: str | Iterable[str] | None = None

    def __post_init__(self) -> None:
        na = None if self.na is None else words_of(self.na)
        self._set(columns=_columns(self.columns), dtype=_dtype_name(self.dtype), na=na)


@dataclass(frozen=True, eq=False, repr=False)
class Digits(Field):
    """One cell of `width` packed digits, such as `0110`, as shape [N, width]."""

    column: Column
    width: int
    dtype: Any = "float32"

    def __post_init__(self) -> None:
        self._set(column=_columns(self.column), dtype=_dtype_name(self.dtype))


@dataclass(frozen=True, eq=False, repr=False)
class Text(Field):
    """Cells as they are written: `str`, checked to be UTF-8, or unchecked `bytes`."""

    columns: Columns
    dtype: Any = str

    def __post_init__(self) -> None:
        name = _dtype_name(self.dtype)
        dtype = {"str": str, "string": str, "bytes": bytes}.get(name, name)
        self._set(columns=_columns(self.columns), dtype=dtype)


@dataclass(frozen=True, eq=False, repr=False)
class Hash(Field):
    """int64 buckets, equal to `tf.strings.to_hash_bucket_fast`.

    Args:
        buckets: One number, or one for each column.
    """

    columns: Columns
    buckets: int | Iterable[int]

    def __post_init__(self) -> None:
        buckets = tuple(self.buckets) if isinstance(self.buckets, Iterable) else self.buckets
        self._set(columns=_columns(self.columns), buckets=buckets)


@dataclass(frozen=True, eq=False, repr=False)
class Vocab(Field):
    """int64 indices, equal to Keras `StringLookup`: unknown words first, then the vocabulary.

    Args:
        vocabulary: The words, or the path of a file with one on each line, which is read at once.
        oov_buckets: How many indices unknown words are hashed to. With 0 they are errors.
    """

    columns: Columns
    vocabulary: str | os.PathLike[str] | Iterable[str | bytes]
    _: dataclasses.KW_ONLY
    oov_buckets: int = 1

    def __post_init__(self) -> None:
        words = self.vocabulary
        if isinstance(words, str | os.PathLike):
            lines = Path(words).read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
            words = [_text_if_utf8(line) for line in lines]
        elif isinstance(words, set | frozenset):
            raise TypeError("a vocabulary needs an order, and a set has none; sort it")
        self._set(columns=_columns(self.columns), vocabulary=words_of(words))


def _text_if_utf8(word: bytes) -> str | bytes:
    try:
        return word.decode()
    except UnicodeDecodeError:
        return word


@dataclass(frozen=True, eq=False, repr=False)
class List(Field):
    """A list in one cell, such as `4|9|2`, `[8, 1, 6]` or `0.1 0.2`. An empty cell has no items.

    Args:
        field: A Number, Hash, Vocab or Text, which names the column and converts the items.
        separator: One character.
        length: Pad and cut each list to this. Without it, the result is ragged.
        pad: By default -1 for Hash and Vocab, "" for Text and 0 for Number.
    """

    field: Number | Hash | Vocab | Text
    separator: str
    _: dataclasses.KW_ONLY
    length: int | None = None
    pad: float | str | bytes | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.field, Number | Hash | Vocab | Text):
            raise TypeError(f"a List holds a Number, Hash, Vocab or Text, not {self.field!r}")

    def _to_json(self) -> dict[str, Any]:
        options: dict[str, object] = {"separator": self.separator, "length": self.length}
        if self.pad is not None:
            options["pad"] = _json.write_value(self.pad)
        return {**self.field._to_json(), "list": options}


_KINDS = {"number": Number, "digits": Digits, "text": Text, "hash": Hash, "vocab": Vocab}


def field_from_json(stored: dict[str, Any]) -> Field:
    """From the core's canonical JSON."""
    options = dict(stored)
    del options["name"]
    kind, columns, listed = options.pop("type"), options.pop("columns"), options.pop("list", None)
    if isinstance(columns, dict) and "slice" in columns:
        start, stop, step = columns["slice"]
        columns = slice(start, stop, None if step == 1 else step)
    elif isinstance(columns, dict) and "range" in columns:
        columns = range(*columns["range"])
    else:
        columns = _json.read_text(columns)

    def read(name: str, value: Any) -> Any:
        is_special = name in ("default", "pad") and kind != "text" and isinstance(value, str)
        return float(value) if is_special else _json.read_text(value)

    field = _KINDS[kind](columns, **{name: read(name, value) for name, value in options.items()})
    if listed is None:
        return field  # type: ignore[no-any-return]
    return List(field, **{name: read(name, value) for name, value in listed.items()})
