"""fsspec's file systems and TensorFlow's, behind one face."""

import contextlib
import errno
import os
import re
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from rowcast import _core
from rowcast._remote._failures import changed

Version: TypeAlias = tuple[int, int]  # The size, and a tag.
Give: TypeAlias = Callable[[bytes], None]

# The first that a store has tells its versions apart.
_TAGS = (
    "ETag",
    "etag",
    "generation",
    "blob_id",
    "mtime",
    "LastModified",
    "last_modified",
    "updated",
    "modificationTime",
    "modify",
    "CRC",
    "created",
)
_SHARED_BY_THREADS = ("file", "memory", "hdfs", "webhdfs", "hf")


def tag_of(value: object) -> int:
    return _core.fingerprint(str(value).encode(errors="replace")) >> 2


def _is_hidden(path: str, marks: str) -> bool:
    return any(name[:1] in marks for name in path.split("/") if name)


class System:
    chained_path = ""

    def __init__(self) -> None:
        self._checks: dict[str, threading.Lock] = {}
        self._seen: dict[str, tuple[float, Version]] = {}

    def path_of(self, url: str) -> str:
        return url

    def url_of(self, path: str) -> str:
        return path

    def version(self, path: str) -> Version:
        raise NotImplementedError

    def upload(self, local: str, path: str) -> None:
        raise NotImplementedError

    def _is_folder(self, path: str) -> bool:
        """Raises FileNotFoundError if it is not a file either."""
        raise NotImplementedError

    def _glob(self, pattern: str) -> Iterable[str]:
        """Files alone."""
        raise NotImplementedError

    def _below(self, folder: str) -> Iterable[str]:
        raise NotImplementedError

    def _read(self, path: str, offset: int, size: int) -> bytes:
        raise NotImplementedError

    def list(self, path: str) -> list[str]:
        wildcard = re.search(r"[*?[]", path)
        try:
            if not self._is_folder(path):
                return [path]
            found = [
                one
                for one in self._below(path)
                if not _is_hidden(one[len(path) :], "._") and ".rowcast-" not in one[len(path) :]
            ]
        except (FileNotFoundError, PermissionError):
            if wildcard is None:
                raise
            start = path.rfind("/", 0, wildcard.start()) + 1
            wants_hidden = _is_hidden(path[start:], ".")
            found = [
                one for one in self._glob(path) if wants_hidden or not _is_hidden(one[start:], ".")
            ]
        if not found:
            raise FileNotFoundError(errno.ENOENT, "no file matches this")
        return sorted(found, key=os.fsencode)

    def read(self, path: str, version: Version, offset: int, size: int, give: Give) -> None:
        try:
            data = self._read(path, offset, size)
        except OSError:
            self._confirm(path, version)
            raise
        self._confirm(path, version)
        if len(data) > size:
            raise OSError("the store ignores the range that is asked for; download the file")
        give(data)

    def _confirm(self, path: str, version: Version) -> None:
        """By a look that begins after the read. Reads that end together share one."""
        ended = time.monotonic()
        with self._checks.setdefault(path, threading.Lock()):
            if path not in self._seen or self._seen[path][0] <= ended:
                self._seen[path] = time.monotonic(), self.version(path)
            if self._seen[path][1] != version:
                raise changed()


class Fsspec(System):
    def __init__(self, system: Any, path: str) -> None:
        super().__init__()
        self._fs, self.chained_path = system, path
        protocols = [system.protocol] if isinstance(system.protocol, str) else system.protocol
        is_shared = system.async_impl or protocols[0] in _SHARED_BY_THREADS
        self._turn: Any = contextlib.nullcontext() if is_shared else threading.Lock()

    def path_of(self, url: str) -> str:
        return str(self._fs._strip_protocol(url))

    def url_of(self, path: str) -> str:
        return str(self._fs.unstrip_protocol(path))

    def _info(self, path: str) -> Any:
        with self._turn:
            self._fs.invalidate_cache(path)
            try:
                return self._fs.info(path)
            except FileNotFoundError:
                raise FileNotFoundError(errno.ENOENT, "there is no such file") from None

    def version(self, path: str) -> Version:
        info = self._info(path)
        return info["size"], tag_of(next(filter(None, map(info.get, _TAGS)), None))

    def upload(self, local: str, path: str) -> None:
        with self._turn:
            # A bucket's prefixes need no making, and the bucket is not ours to make.
            if not self._fs.async_impl:
                self._fs.makedirs(self._fs._parent(path), exist_ok=True)
            self._fs.put_file(local, path)

    def _is_folder(self, path: str) -> bool:
        return bool(self._info(path)["type"] == "directory")

    def _files(self, find: Any, path: str) -> Iterable[str]:
        with self._turn:
            self._fs.invalidate_cache()
            found = find(path, detail=True)
        return [
            name for name, info in found.items() if info["type"] != "directory" and name[-1] != "/"
        ]

    def _glob(self, pattern: str) -> Iterable[str]:
        return self._files(self._fs.glob, pattern)

    def _below(self, folder: str) -> Iterable[str]:
        return self._files(self._fs.find, folder)

    def _read(self, path: str, offset: int, size: int) -> bytes:
        with self._turn:
            # By name: s3fs's second argument is a version.
            return bytes(self._fs.cat_file(path, start=offset, end=offset + size))


class Gfile(System):
    """One read at a time, on a file that stays open: its clients fill a large buffer on a miss."""

    _MOST_OPEN = 16

    def __init__(self, url: str, lack: str) -> None:
        import tensorflow as tf

        super().__init__()
        self._gfile, self._errors = tf.io.gfile, tf.errors
        self._scheme = url.partition("://")[0] + "://"
        if self._scheme[:-3] not in self._gfile.get_registered_schemes():
            raise OSError(f"no file system opens this URL: {lack}")
        self._turn = threading.Lock()
        self._open: dict[str, tuple[Version, Any]] = {}

    def version(self, path: str) -> Version:
        status = self._gfile.stat(path)
        version = status.length, tag_of(status.mtime_nsec)
        if self._open.get(path, [version])[0] != version or status.mtime_nsec <= 0:
            self._open.pop(path, None)
        return version

    def upload(self, local: str, path: str) -> None:
        self._gfile.makedirs(path.rpartition("/")[0])
        self._gfile.copy(local, path, overwrite=True)

    def _is_folder(self, path: str) -> bool:
        try:
            return bool(self._gfile.isdir(path) or self._gfile.stat(path).is_directory)
        except self._errors.NotFoundError:
            raise FileNotFoundError(errno.ENOENT, "there is no such file") from None

    def _glob(self, pattern: str) -> Iterable[str]:
        # Some file systems leave their scheme off the matches.
        paths = [one if "://" in one else self._scheme + one for one in self._gfile.glob(pattern)]
        return [path for path in paths if not self._gfile.isdir(path)]

    def _below(self, folder: str) -> Iterable[str]:
        walk = self._gfile.walk(folder)
        return [f"{top.rstrip('/')}/{name}" for top, _, names in walk for name in names]

    def _read(self, path: str, offset: int, size: int) -> bytes:
        with self._turn:
            kept = self._open.pop(path, None) or (self.version(path), self._gfile.GFile(path, "rb"))
            kept[1].seek(offset)
            data = bytes(kept[1].read(size))
            self._open[path] = kept
            if len(self._open) > self._MOST_OPEN:
                self._open.pop(next(iter(self._open)), None)
        return data
