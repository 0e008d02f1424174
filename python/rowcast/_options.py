"""The options that every reader of batches takes."""

import functools
import inspect
import numbers
import operator
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

from rowcast import _core, _json
from rowcast._choice import Filters, Sample, name_of, write_filters, write_sample
from rowcast._errors import OnError, policy_of
from rowcast._fields import Text
from rowcast._files import StorageOptions, has_scheme
from rowcast._hints import hints_for
from rowcast._remote._stores import Store
from rowcast._schema import OPTIONS, Schema, check_schema

Folder: TypeAlias = str | os.PathLike[str]
# The reader's options that a Schema has too.
LAYOUT = ("partitions", "file_column", "union")
# The options of a single pass over all rows, which has no batches and no epochs.
WHOLE = (
    *("on_error", "threads", "progress", "storage_options", "index", "split", "split_seed"),
    *("split_by", "filters", "limit", "sample", "seed", "group", *LAYOUT),
)
# The rows in a group, as assumed when choosing a batch size before any group is read.
ASSUMED_GROUP_ROWS = 64
_Function = TypeVar("_Function", bound=Callable[..., Any])


def count_of(name: str, value: object, least: int = 0, most: int = 2**31 - 1) -> int:
    try:
        count = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not least <= count <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {count}")
    return count


def threads_of(threads: int | None) -> int:
    """Validate `threads`. None becomes 0, which tells the core to use all available cores."""
    return 0 if threads is None else count_of("threads", threads, 1, 1024)


def epoch_of(epoch: int) -> int:
    return count_of("epoch", epoch, 0, 2**63 - 1)


def _seed_of(name: str, seed: object) -> int:
    return count_of(name, seed, -(2**63), 2**64 - 1) % 2**64


def split_of(split: Any, seed: int | None) -> tuple[tuple[float, float] | None, int | None]:
    if split is None and seed is not None:
        raise ValueError("split_seed needs split, as in split=(0, 0.9)")
    if split is None:
        return None, None
    is_pair = isinstance(split, tuple | list) and len(split) == 2
    if not is_pair or not all(isinstance(bound, numbers.Real) for bound in split):
        raise TypeError(f"split must be two fractions of the rows, as in (0, 0.9), not {split!r}")
    if not 0 <= split[0] < split[1] <= 1:
        raise ValueError(f"split is (start, stop) with 0 <= start < stop <= 1, not {split!r}")
    bounds = float(split[0]), float(split[1])
    return bounds, None if seed is None else _seed_of("split_seed", seed)


@dataclass(kw_only=True)
class BatchOptions:
    """The reader's options, declared once for all entry points. `Reader` documents them."""

    batch_size: int
    shuffle: bool = False
    seed: int = 0
    shard: tuple[int, int] | None = None
    drop_remainder: bool = False
    on_error: OnError = "raise"
    threads: int | None = None
    progress: bool | None = None
    split: tuple[float, float] | None = None
    split_seed: int | None = None
    index: Folder | None = None
    shuffle_block: int | None = None
    shuffle_window: int | None = None
    storage_options: StorageOptions = field(default=None, repr=False)
    filters: Filters | None = None
    limit: int | None = None
    sample: Sample | None = None
    split_by: str | None = None
    group: str | None = None
    group_length: int | None = None
    pack: int | None = None
    pack_whole: bool = False
    partitions: bool | None = None
    file_column: str | None = None
    union: bool | None = None
    zlib: bool = field(default=False, init=False)

    @classmethod
    def take_from(cls, options: dict[str, Any], names: Iterable[str] = ()) -> "BatchOptions":
        """Pop the reader's options, or only `names`, from `options`, and leave the others there."""
        own = {name: options.pop(name) for name in names or _DECLARED if name in options}
        return cls(**{"batch_size": 1, **own})

    @property
    def layout(self) -> dict[str, Any]:
        return {name: value for name in LAYOUT if (value := getattr(self, name)) is not None}

    @property
    def choice(self) -> str:
        """The options that choose, group or pack rows, as JSON. Empty if none is set."""
        writers: dict[str, Callable[[Any], object]] = {
            "filters": write_filters,
            "limit": lambda limit: count_of("limit", limit, 0, 2**62),
            "sample": write_sample,
            "split_by": lambda name: name_of("split_by", name),
            "group": lambda name: name_of("group", name),
            "group_length": lambda length: count_of("group_length", length, 1, 1_000_000),
            "pack": lambda width: count_of("pack", width, 1, 2**24),
            "pack_whole": bool,
        }
        given = {name: getattr(self, name) for name in writers}
        given["pack_whole"] = self.pack_whole or None
        chosen = {name: writers[name](value) for name, value in given.items() if value is not None}
        return _json.dumps(chosen) if chosen else ""

    @property
    def varies_by_epoch(self) -> bool:
        return self.shuffle or self.sample is not None

    @property
    def counts_rows(self) -> bool:
        """Whether a row's place in the output depends on the number of rows in other files.

        Such a read cannot be sharded by ranges of bytes.
        """
        by_count = (
            self.limit,
            self.sample,
            self.pack,
            self.shard,
            None if self.split_by else self.split,
        )
        return self.shuffle or self.drop_remainder or any(each is not None for each in by_count)

    def applied_to(self, schema: Schema) -> Schema:
        """Return the schema with the `LAYOUT` options set, and with a field for `file_column`."""
        check_schema(schema)
        layout = {name: own for name, own in self.layout.items() if own != getattr(schema, name)}
        name = self.file_column
        if name is None or name in schema.fields or name in schema._column_names:
            return schema.replace(**layout) if layout else schema
        return schema.replace({name_of("file_column", name): Text(name)}, **layout)

    def index_address(self, files: _core.Files) -> bytes:
        folder = os.fsdecode(self.index or os.environ.get("ROWCAST_INDEX", ""))
        if not has_scheme(folder):
            return os.fsencode(self.index or "")
        # `storage_options` describe the files' store, so they suit the index only if it has the
        # same scheme.
        scheme = folder.partition("://")[0]
        urls = filter(has_scheme, map(os.fsdecode, files.addresses()))
        is_alike = all(url.partition("://")[0] == scheme for url in urls)
        return os.fsencode(Store.of(self.storage_options if is_alike else None).address(folder))

    def __post_init__(self) -> None:
        self.threads = threads_of(self.threads) or None
        self.split, self.split_seed = split_of(self.split, self.split_seed)
        self.batch_size = count_of("batch_size", self.batch_size, 1)
        if isinstance(self.pack, bool):
            raise TypeError("pack is the number of positions in a row, as in pack=2048")
        self.seed = _seed_of("seed", self.seed)
        self.shuffle, self.drop_remainder = bool(self.shuffle), bool(self.drop_remainder)
        if self.index is not None and not has_scheme(os.fsdecode(self.index)):
            # An absolute path names the same folder in a worker, and after a change of directory.
            self.index = os.path.abspath(os.path.expanduser(self.index))
        for name in ("shuffle_block", "shuffle_window"):
            if (size := getattr(self, name)) is not None:
                setattr(self, name, count_of(f"{name}, in bytes,", size, 2**10, 2**36))
        if self.shard is not None:
            if not isinstance(self.shard, tuple | list) or len(self.shard) != 2:
                raise TypeError(f"shard must be (rank, world), not {self.shard!r}")
            world = count_of("the world of shard=(rank, world)", self.shard[1], 1)
            self.shard = count_of("shard's rank", self.shard[0], 0, world - 1), world

    def native(self, files: _core.Files) -> _core.Options:
        return _core.Options(self, self.index_address(files), policy_of(self.on_error), self.choice)

    def open(
        self,
        files: _core.Files,
        schema: Schema,
        columns: list[str] | None = None,
        may_keep_nothing: bool = False,
    ) -> _core.Epochs:
        """Open the core's reader. With `columns`, only the fields that give them are decoded."""
        native = self.applied_to(schema)._native
        return _core.Epochs(files, native, self.native(files), self.zlib, columns, may_keep_nothing)


_DECLARED = inspect.signature(BatchOptions).parameters


def takes_options(*only: str, keeps_others: bool = False) -> Callable[[_Function], _Function]:
    """Replace a function's `**options` in its signature with the reader's options, or `only` some.

    `help` and `inspect` then list them. Any other keyword is a TypeError, unless `keeps_others` is
    set.
    """

    def decorate(function: _Function) -> _Function:
        own = inspect.signature(function)
        *listed, others = own.parameters.values()
        added = [_DECLARED[name] for name in only or _DECLARED if name not in own.parameters]
        signature = own.replace(parameters=listed + added + [others] * keeps_others)

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            try:
                signature.bind(*arguments, **keywords)
            except TypeError as error:
                misplaced = [name for name in OPTIONS if f"argument {name!r}" in str(error)]
                advice = "".join(f"; set {name}= on the schema" for name in misplaced)
                advice += hints_for(key for key in keywords if key not in signature.parameters)
                raise TypeError(f"{function.__qualname__}() {error}{advice}") from None
            return function(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(_Function, checked)

    return decorate
