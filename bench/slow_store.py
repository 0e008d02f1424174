"""The protocol slow://, a minimal synchronous fsspec file system with an object store's delays."""

import os
import time
from typing import Any

from fsspec import AbstractFileSystem, register_implementation
from fsspec.spec import AbstractBufferedFile

_SECONDS_A_REQUEST = 0.03
_BYTES_A_SECOND = 80e6

fetched: list[int] = []


class _File(AbstractBufferedFile):
    def _fetch_range(self, start: int, end: int) -> bytes:
        with open(self.path, "rb", buffering=0) as file:
            data = os.pread(file.fileno(), end - start, start)
        fetched.append(len(data))
        time.sleep(_SECONDS_A_REQUEST + len(data) / _BYTES_A_SECOND)
        return data


class _Store(AbstractFileSystem):
    protocol = "slow"

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        time.sleep(_SECONDS_A_REQUEST)
        status = os.stat(path)
        return {"name": path, "type": "file", "size": status.st_size, "mtime": status.st_mtime}

    def _open(self, path: str, mode: str = "rb", **options: Any) -> _File:
        return _File(self, path, mode, **options)


register_implementation("slow", _Store)
