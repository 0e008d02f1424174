"""Fields: which columns make an output, and how their cells are converted."""

import dataclasses
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from rowcast import _core, _json
from rowcast._words import Vocabulary, listed, words_of

Column: TypeAlias = int | str
Columns: TypeAlias = Column | slice | Iterable[Column]

_MOST_COLUMNS = 1_000_000
_MOST_WORDS_SHOWN = 1000
_LIST_OPTIONS = ("separator", "length", "keep", "trim", "pad_side")


def columns_of(columns: Any) -> Any:
    """Normalise a `columns` argument to an int, str, bytes, slice, range or tuple."""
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


def dtype_name(dtype: Any) -> str:
    """Return the name of a dtype: a string, or a Python, NumPy, TensorFlow or PyTorch type."""
    if isinstance(dtype, _Unchosen):
        return dtype
    if dtype is str or dtype is bytes:
        return str(dtype.__name__)
    if isinstance(dtype, type):
        return str(np.dtype(dtype).name)
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def source_of(value: Any) -> str:
    """Return Python source that evaluates to the value."""
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{_json.write_value(value)}")'
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{word!r}: {source_of(each)}" for word, each in value.items()) + "}"
    return f"[{', '.join(map(source_of, value))}]" if isinstance(value, tuple) else repr(value)


def _whole(value: object) -> object:
    """Turn whole floats into ints, so that fields with defaults of 1.0 and 1 compare equal."""
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _Unchosen(str):
    """Marks a dtype that the user left out. The core warns of rounding only for such a field."""


class Field:
    """The base class of fields. Fields are immutable, and equal if they decode alike."""

    def _set(self, **values: object) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"type": type(self).__name__.lower()}
        for name, value in vars(self).items():
            if name == "dtype":
                found[name] = dtype_name(value)
            elif name in ("column", "columns"):
                found["columns"] = write_columns(value)
            elif name == "mapping":
                found |= {
                    "words": list(value),
                    "values": list(map(_json.write_value, value.values())),
                }
            elif name == "default" and isinstance(value, tuple):
                found[name] = list(map(_json.write_value, value))
            elif value is not None and not name.startswith("_"):
                found[name] = _json.write_value(value)
        return found

    def _as_written(self) -> dict[str, Any]:
        """Return the JSON without a dtype that the user left out."""
        found = self._to_json()
        return {key: value for key, value in found.items() if not isinstance(value, _Unchosen)}

    def _count_words(self) -> int:
        return len(getattr(self, "mapping", ()))

    def _key(self) -> str:
        found = self._to_json()
        for holder in (found, found.get("list", {}), *found.get("outer_lists", ())):
            for name in ("default", "pad", "values"):
                if name in holder:
                    holder[name] = _whole(holder[name])
        return _json.dumps(found)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Field) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        arguments = []
        for option in dataclasses.fields(self):  # type: ignore[arg-type]
            if option.name in ("vocabulary", "mapping") and self._count_words() > _MOST_WORDS_SHOWN:
                # This is invalid Python on purpose, so nobody pastes a shortened vocabulary.
                arguments.append(f"<{self._count_words():,} words>")
            elif option.default is dataclasses.MISSING:
                arguments.append(source_of(getattr(self, option.name)))
            elif (value := getattr(self, option.name)) != option.default:
                name = "" if option.name == "separator" else f"{option.name}="
                arguments.append(name + source_of(value))
        return f"rc.{type(self).__name__}({', '.join(arguments)})"


def write_columns(columns: Any) -> object:
    if isinstance(columns, slice):
        step = 1 if columns.step is None else columns.step
        return {"slice": [columns.start, columns.stop, step]}
    return list(columns) if isinstance(columns, range) else columns


@dataclass(frozen=True, eq=False, repr=False)
class Number(Field):
    """A field of numbers, correctly rounded to `dtype`.

    Args:
        columns: A position or a name, which gives shape `[N]`. A list, range or slice of k columns
            gives `[N, k]`.
        dtype: float16, float32, float64, int8 to int64, uint8 to uint64, or bool. If it is left
            out, the type is float32, and reading a file warns of an integer that float32 would
            round.
        default: The value of a missing cell, or a list with one for each column. Without it, a
            missing cell is an error.
        na: The words that mean a missing value. They replace the usual ones, which are `NA`, `N/A`,
            `null`, `None`, `?`, `#N/A` and `\\N`. An empty cell is always missing.
        base: 10, or 16 for hexadecimal integers.

    Example:
        ```python
        field = rc.Number([0, 1], default=-1)
        assert rc.decode(["2.5,"], rc.Schema({"x": field}))["x"].tolist() == [[2.5, -1]]
        ```
    """

    columns: Columns
    if TYPE_CHECKING:  # The manual and editors show this plain default.
        dtype: Any = "float32"
    else:
        dtype: Any = _Unchosen("float32")
    _: dataclasses.KW_ONLY
    default: float | Iterable[float] | None = None
    na: str | Iterable[str] | None = None
    base: int = 10

    def __post_init__(self) -> None:
        na = None if self.na is None else words_of(self.na)
        self._set(columns=columns_of(self.columns), dtype=dtype_name(self.dtype), na=na)
        if isinstance(self.default, list | tuple | range) or np.ndim(self.default) > 0:  # type: ignore[arg-type]
            self._set(default=words_of(self.default))


@dataclass(frozen=True, eq=False, repr=False)
class Digits(Field):
    """A field that unpacks one cell of digits, such as `0110`, to shape `[N, width]`.

    Args:
        column: A position or a name.
        width: The number of digits in each cell.
        dtype: A numeric type, as for `Number`.

    Example:
        ```python
        assert rc.decode(["011"], rc.Schema({"x": rc.Digits(0, 3)}))["x"].tolist() == [[0, 1, 1]]
        ```
    """

    column: Column
    width: int
    dtype: Any = "float32"

    def __post_init__(self) -> None:
        self._set(column=columns_of(self.column), dtype=dtype_name(self.dtype))


@dataclass(frozen=True, eq=False, repr=False)
class Text(Field):
    """A field of strings, given as a NumPy object array or a `tf.string` tensor.

    Args:
        columns: A position or a name, which gives shape `[N]`. A list, range or slice of k columns
            gives `[N, k]`.
        dtype: `str`, which must be valid UTF-8, or `bytes`, which is not checked.

    Example:
        ```python
        assert rc.decode(['"a, b"'], rc.Schema({"x": rc.Text(0)}))["x"].tolist() == ["a, b"]
        ```
    """

    columns: Columns
    dtype: Any = str

    def __post_init__(self) -> None:
        name = dtype_name(self.dtype)
        dtype = {"str": str, "string": str, "bytes": bytes}.get(name, name)
        self._set(columns=columns_of(self.columns), dtype=dtype)


@dataclass(frozen=True, eq=False, repr=False)
class Hash(Field):
    """A field that hashes each cell to an int64 id.

    The ids equal those of `tf.strings.to_hash_bucket_fast`.

    Args:
        columns: A position or a name, which gives shape `[N]`. A list, range or slice of k columns
            gives `[N, k]`.
        buckets: The number of ids, or a list with a number for each column.

    Example:
        ```python
        ids = rc.read("clicks.csv", rc.Schema({"id": rc.Hash("site", 1000)}))["id"]
        assert ids[1] == ids[2] != ids[0]
        ```
    """

    columns: Columns
    buckets: int | Iterable[int]

    def __post_init__(self) -> None:
        buckets = tuple(self.buckets) if isinstance(self.buckets, Iterable) else self.buckets
        self._set(columns=columns_of(self.columns), buckets=buckets)


@dataclass(frozen=True, eq=False, repr=False)
class Vocab(Field):
    """A field that maps each word to its int64 index in a vocabulary.

    The indices equal those of Keras' `StringLookup`: the first `oov_buckets` are for unknown words,
    and the vocabulary follows in its order.

    Args:
        columns: A position or a name, which gives shape `[N]`. A list, range or slice of k columns
            gives `[N, k]`.
        vocabulary: The words, or the path of a file with one word on each line. The file is read
            when the field is made. A list of lists gives each column its own vocabulary.
        oov_buckets: The number of indices that unknown words are hashed to. With 0, an unknown word
            is an error.

    Example:
        ```python
        field = rc.Vocab(0, ["news", "shop"])
        assert rc.decode(["shop", "other"], rc.Schema({"x": field}))["x"].tolist() == [2, 0]
        ```
    """

    columns: Columns
    vocabulary: str | os.PathLike[str] | Iterable[str | bytes] | Iterable[Iterable[str | bytes]]
    _: dataclasses.KW_ONLY
    oov_buckets: int = 1

    def __post_init__(self) -> None:
        given: Any = vars(self).pop("vocabulary")
        if not isinstance(given, str | os.PathLike | _core.Words):
            given = listed(given, self.oov_buckets)
        first = given[0] if isinstance(given, tuple) and given else ""
        is_nested = isinstance(first, os.PathLike | Iterable | _core.Words) and not isinstance(
            first, str | bytes
        )
        each = [Vocabulary(words, self.oov_buckets) for words in (given if is_nested else [given])]
        self._set(columns=columns_of(self.columns), _each=each, _is_nested=is_nested)

    def __getattr__(self, name: str) -> Any:
        if name != "vocabulary":
            raise AttributeError(f"'Vocab' object has no attribute {name!r}")
        return tuple(each.words for each in self._each) if self._is_nested else self._each[0].words

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Vocab, oov_buckets=self.oov_buckets), (self.columns, self.vocabulary)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Load a pickle that holds the words in a `vocabulary` attribute."""
        self._set(**state)
        self.__post_init__()

    def _count_words(self) -> int:
        return sum(map(len, self._each))

    def _to_json(self) -> dict[str, Any]:
        stored = [each.to_json() for each in self._each]
        return super()._to_json() | {"vocabulary": stored if self._is_nested else stored[0]}


@dataclass(frozen=True, eq=False, repr=False)
class Time(Field):
    """A field of dates or times, as int64 counts of `unit` since 1970-01-01 in UTC.

    Values are rounded down to the unit. A time with no zone is taken to be in UTC.

    Args:
        columns: A position or a name, which gives shape `[N]`. A list, range or slice of k columns
            gives `[N, k]`.
        format: A `strptime` pattern, which may use `%Y %y %m %b %B %d %a %A %H %I %p %M %S %f %z
            %Z`. By default, cells are ISO 8601.
        unit: "D" for days, "s", "ms" or "us".
        default: The value of a missing cell. Without it, a missing cell is an error.

    Example:
        ```python
        field = rc.Time(0, "%d/%m/%Y", unit="D")
        assert rc.decode(["03/01/1970"], rc.Schema({"x": field}))["x"].tolist() == [2]
        ```
    """

    columns: Columns
    format: str | None = None
    _: dataclasses.KW_ONLY
    unit: Literal["D", "s", "ms", "us"] = "s"
    default: int | None = None

    def __post_init__(self) -> None:
        self._set(columns=columns_of(self.columns))


@dataclass(frozen=True, eq=False, repr=False)
class Lookup(Field):
    """A field that maps each word to a number of your choice, as for labels.

    Args:
        columns: A position or a name, which gives shape `[N]`. A list, range or slice of k columns
            gives `[N, k]`.
        mapping: A dict from each word to its number.
        dtype: A numeric type, as for `Number`.
        default: The value of any other word. Without it, such a word is an error.

    Example:
        ```python
        field = rc.Lookup(0, {"no": 0, "yes": 1})
        assert rc.decode(["yes"], rc.Schema({"y": field}))["y"].tolist() == [1]
        ```
    """

    columns: Columns
    mapping: Mapping[Any, float]
    dtype: Any = "int64"
    _: dataclasses.KW_ONLY
    default: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.mapping, Mapping):
            raise TypeError('a Lookup takes a dict such as {"no": 0, "yes": 1}')
        self._set(
            columns=columns_of(self.columns),
            mapping=dict(self.mapping),
            dtype=dtype_name(self.dtype),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Json(Field):
    """A field that gives the JSON text of any value, unconverted, as `str`.

    An absent key gives an empty string.

    Args:
        columns: A key or a dotted path, or a list of them.

    Example:
        ```python
        raw = rc.Schema({"x": rc.Json("a")}, format="jsonl")
        assert rc.decode(['{"a": [1, {}]}'], raw)["x"].tolist() == ["[1, {}]"]
        ```
    """

    columns: Columns

    def __post_init__(self) -> None:
        self._set(columns=columns_of(self.columns))


@dataclass(frozen=True, eq=False, repr=False)
class List(Field):
    """A field with a list in each cell, such as `4|9|2`, `[8, 1, 6]` or `0.1 0.2`.

    An empty cell is an empty list.

    Args:
        field: Any field but Digits, Pairs, Tokens or Chat. It names the columns and converts the
            items. In JSON, a path such as "m[].c" needs a List for each `[]`.
        separator: The character between two items. JSON's arrays and libsvm's labels need none.
        length: Pad or cut each list to this many items. Without it, the result is a `Ragged`. For k
            columns that has k x N lists: all of the first column's, then the second's, and so on.
        pad: The value to pad with. By default it is -1 for Hash and Vocab, "" for Text, and
            otherwise 0.
        keep: Whether a long list is cut to its "first" or its "last" items.
        pad_side: Whether padding goes to the "right" or the "left" of the items.
        trim: Whether to remove spaces around items.

    Example:
        ```python
        field = rc.List(rc.Number(0, "int64"), "|", length=3)
        assert rc.decode(["4|9"], rc.Schema({"x": field}))["x"].tolist() == [[4, 9, 0]]
        ```
    """

    field: "Number | Hash | Vocab | Text | Time | Lookup | Json | List"
    separator: str | None = None
    _: dataclasses.KW_ONLY
    length: int | None = None
    pad: float | str | bytes | None = None
    keep: Literal["first", "last"] = "first"
    trim: bool = False
    pad_side: Literal["right", "left"] = "right"

    def __post_init__(self) -> None:
        if not isinstance(self.field, Number | Hash | Vocab | Text | Time | Lookup | Json | List):
            raise TypeError(
                "a List holds a Number, Hash, Vocab, Text, Time, Lookup or Json, or a List, "
                f"not {self.field!r}"
            )

    def _to_json(self) -> dict[str, Any]:
        lists = []
        inner: Field = self
        while isinstance(inner, List):
            options = {name: getattr(inner, name) for name in _LIST_OPTIONS}
            lists.append(
                options | ({} if inner.pad is None else {"pad": _json.write_value(inner.pad)})
            )
            inner = inner.field
        *outer, own = lists
        return inner._to_json() | {"list": own} | ({"outer_lists": outer} if outer else {})


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(Field):
    """A field of keys with values in one cell, such as `3:0.5 7:1`, or in a JSON object.

    A key with no value gets the value 1.

    Args:
        field: A Number with an integer dtype, a Hash or a Vocab. It names the column, and converts
            the keys to indices.
        separator: The character between two pairs.
        assign: The character between a key and its value.
        dtype: The type of the values.
        width: If it is set, the result is a dense `[N, width]` array, and an index may not repeat
            in a row. Otherwise the result is a `Sparse`.

    Example:
        ```python
        field = rc.Pairs(rc.Number(0, "int32"), width=3)
        assert rc.decode(["0:0.5 2:1"], rc.Schema({"x": field}))["x"].tolist() == [[0.5, 0, 1]]
        ```
    """

    field: Number | Hash | Vocab
    separator: str = " "
    assign: str = ":"
    _: dataclasses.KW_ONLY
    dtype: Any = "float32"
    width: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.field, Number | Hash | Vocab):
            raise TypeError(f"the keys of Pairs are a Number, Hash or Vocab, not {self.field!r}")
        self._set(dtype=dtype_name(self.dtype))

    def _to_json(self) -> dict[str, Any]:
        pairs = {"assign": self.assign, "dtype": self.dtype, "width": self.width}
        return {**self.field._to_json(), "list": {"separator": self.separator, "pairs": pairs}}
