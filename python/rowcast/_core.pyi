"""The types of the nanobind module in src/python."""

import enum
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from rowcast._errors import Errors
from rowcast._options import BatchOptions
from rowcast._outputs import Batch

_Described: TypeAlias = list[tuple[str, str, list[int], int, str, list[int]]]
_Tick: TypeAlias = Callable[[], None] | None

version: str

class OnError(enum.Enum):
    RAISE = 0
    SKIP = 1
    MASK = 2

class Schema:
    @staticmethod
    def from_json(text: str, /) -> Schema: ...
    def to_json(self) -> str: ...
    def outline(self) -> str:
        """The JSON, with only the key of each large vocabulary."""

    def has_option_of_csv(self) -> bool: ...
    def without(self, name: str, /) -> Schema: ...
    def line_layout(self) -> tuple[int, list[list[int]], bool]:
        """The width of a line, each field's positions, and whether lines are transcoded."""

class Words:
    """A vocabulary. While it lives, `{"held": key}` stands for it in a schema's JSON."""

    @staticmethod
    def from_lines(text: bytes, /) -> Words: ...
    @staticmethod
    def from_words(words: tuple[object, ...], /) -> Words | None:
        """Return None unless every word is str or bytes."""

    @staticmethod
    def large_ones(schema: Schema, /) -> list[Words]: ...
    @staticmethod
    def finder() -> int: ...
    def __len__(self) -> int: ...
    def key(self) -> str: ...
    def first(self, most: int, /) -> list[str | bytes]: ...
    def view(self) -> memoryview:
        """The bytes that TensorFlow's ops take as an input. Valid while this object lives."""

class Tokenizer:
    def __init__(self, description: str, /) -> None: ...
    def key(self) -> str: ...
    def description(self) -> str: ...
    def fingerprint(self) -> int: ...
    def bind(self, host: object, front: int, back: int, /) -> None:
        """Set the host, unless one is set. The numbers count special tokens around a text."""

    def host(self) -> Any: ...
    def encode(self, text: str, /) -> bytes | None:
        """Return the ids as uint32, or None if the core declines the text."""

    def label(self, texts: list[list[str]], /) -> list[bytes | None]:
        """Encode texts given in parts. Ids wholly in even-numbered parts get their top bit set."""

class Decoder:
    def __init__(self, schema: Schema, on_error: OnError, /) -> None: ...
    def outputs(self) -> _Described: ...
    def decode(self, lines: tuple[str | bytes, ...], /) -> tuple[Batch, Errors | None]: ...

class Files:
    def add_paths(self, patterns: list[bytes], /) -> None: ...
    def add_stream(self, name: bytes, read: Callable[[int], bytes], descriptor: int, /) -> None: ...
    def add_remote(self, address: bytes, /) -> None: ...
    def add_addresses(self, addresses: list[bytes], /) -> None: ...
    def add_seekable(
        self,
        name: bytes,
        version: Callable[[], tuple[int, int]],
        read: Callable[[int, int], bytes],
        /,
    ) -> None: ...
    def end_source(self, share: float, rows: int | None) -> None:
        """Make the files added since the last call one source of a mix that has `rows` rows."""

    def mix(self) -> tuple[list[tuple[int, float]], int | None]: ...
    def addresses(self, only_read: bool = False) -> list[bytes]: ...
    def planned_sizes(self) -> list[int]:
        """The sizes of the files, which must be a shard's."""

    def names(self) -> list[bytes]:
        """The names that messages show, which hold no secret."""

    def was_kept_waiting(self) -> bool: ...
    def all_seekable(self) -> bool: ...
    def progress(self) -> tuple[int, int, bool]:
        """Bytes done, bytes in all (0 if unknown), and whether an index is being made."""

class Table:
    def stream(
        self, has_views: bool, requested: object, tables: Iterable[Table] | None = None
    ) -> object:
        """An Arrow stream of this table, or else of `tables`, which must have its types."""

    def schema(self, has_views: bool, /) -> object: ...
    def preview(self, column: int, rows: int, /) -> list[str]:
        """A column's name, its type and its first values."""

    def shape(self) -> tuple[int, int]: ...

class Pass:
    def next(
        self,
        tick: Callable[[], None],
        report: Callable[[list[str]], None],
        convert: Callable[[Batch], Batch] | None,
    ) -> Batch | None: ...
    def errors(self) -> Errors: ...
    def close(self) -> None: ...

class Options:
    def __init__(
        self, given: BatchOptions, index: bytes, on_error: OnError, choice: str, /
    ) -> None: ...

class Epochs:
    def __init__(
        self,
        files: Files,
        schema: Schema,
        options: Options,
        zlib: bool,
        columns: list[str] | None,
        may_keep_nothing: bool,
    ) -> None: ...
    def shards(
        self,
        count: int,
        least_file: int,
        scan: Callable[[bytes, bytes], bytes] | None,
        helpers: int,
        tick: _Tick,
    ) -> list[bytes]:
        """`scan` takes a shard and a request to another process, for `scan_for_cuts`."""

    def scan_for_cuts(self, request: bytes, /) -> bytes: ...
    def resolved(self) -> Schema: ...
    def outputs(self) -> _Described: ...
    def blank_table(self) -> Table: ...
    def count_files(self) -> int: ...
    def take_notices(self) -> list[str]: ...
    def num_batches(self, tick: _Tick) -> int: ...
    def store_index(self, tick: _Tick) -> None: ...
    def begin(
        self, mine: int, of: int, is_one_run: bool, gives_tables: bool, tick: _Tick
    ) -> Pass: ...
    def set_epoch(self, epoch: int, /) -> None: ...
    def errors(self) -> Errors: ...
    def identity(self) -> list[int]: ...
    def state(self) -> str: ...
    def state_at(self, epoch: int, batch: int, /) -> str: ...
    def load_state(self, text: str, /) -> None: ...

def lend_stores(call: int, /) -> None: ...
def usable_cores() -> int: ...
def simd_target() -> str: ...
def printable(text: bytes, /) -> str: ...
def fingerprint(text: bytes, /) -> int: ...
def serial_seconds() -> float:
    """The time that this process's workers have spent in code that only one runs at a time."""

def infer(
    files: Files, inference: str, fully: bool, options: Options, tick: _Tick
) -> tuple[Schema, list[str]]: ...
def profile(
    files: Files, schema: Schema, options: Options, tick: _Tick
) -> tuple[tuple[int, _Described, list[tuple[Any, ...]]], list[str], Errors]:
    """For each field, the members of FieldProfile. The sample is the bytes of float64."""

def statistics(
    files: Files, schema: Schema, options: Options, tick: _Tick
) -> tuple[list[tuple[str, str, list[int], int, bytes]], list[str], Errors]:
    """For each field: its name, dtype, shape and rows, and seven float64 for each element."""

def resolve(files: Files, schema: Schema, /) -> tuple[Schema, list[str]]: ...
def read(
    files: Files, schema: Schema | None, inference: str, options: Options, tick: _Tick
) -> tuple[Batch, list[str], Errors]: ...
def table(
    files: Files,
    schema: Schema | None,
    inference: str,
    options: Options,
    tick: _Tick,
) -> tuple[Table, list[str], Errors]: ...
def plan_scan(
    files: Files, schema: Schema | None, inference: str, options: Options
) -> tuple[Schema, int, float, int, list[str]]:
    """The schema, a batch size, the rows in a byte of a file, a row's size, and warnings."""

def pack_schema(schema: Schema, /) -> bytes: ...
def unpack_schema(packed: bytes, /) -> Schema: ...
def open_shard(packed: bytes, /) -> Files: ...
def vocabularies(
    files: Files,
    schema: Schema,
    name: str,
    by_column: bool,
    max_size: int | None,
    min_count: int,
    options: Options,
    tick: _Tick,
) -> tuple[list[list[Any]], list[str], Errors]: ...
