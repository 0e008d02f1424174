"""What a shard takes to another process: its files, and the schema that was settled for all."""

import os
import zlib
from functools import cached_property
from typing import Any

from rowcast import _core
from rowcast._remote._stores import Store
from rowcast._schema import Schema


class ShardFiles:
    """Parts of files, as they were when the shards were planned."""

    is_shareable = True

    def __init__(self, packed: bytes, stores: list[Store]) -> None:
        self._packed = zlib.compress(packed, 1)
        self.stores = stores
        self._opened: tuple[int, _core.Files] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    @property
    def opened(self) -> _core.Files:
        if self._opened is None or self._opened[0] != os.getpid():
            self._opened = os.getpid(), _core.open_shard(zlib.decompress(self._packed))
        return self._opened[1]


class SettledSchema:
    """A schema that pickles with the settings that its JSON leaves out, so no copy infers again."""

    def __init__(self, schema: Schema, is_inferred: bool) -> None:
        self.schema, self.is_inferred = schema, is_inferred

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(_core.pack_schema(self.schema._native), 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._packed, self.is_inferred, self.schema._tokenizers)


def _unpack(packed: bytes, is_inferred: bool, tokenizers: object) -> SettledSchema:
    """Unpickle a SettledSchema. `tokenizers` only keeps them alive for the core to find."""
    return SettledSchema(Schema._wrap(_core.unpack_schema(zlib.decompress(packed))), is_inferred)
