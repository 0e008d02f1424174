"""Paths, globs and file objects as the core's inputs."""

import contextlib
import io
import itertools
import os
import re
from collections.abc import Iterable, Mapping
from typing import IO, Any, TypeAlias

from rowcast import _core
from rowcast._errors import warn
from rowcast._mix import Mix
from rowcast._remote._stores import Store

File: TypeAlias = str | bytes | os.PathLike[str] | IO[bytes]
Files: TypeAlias = File | Iterable[File] | Mix | _core.Files
StorageOptions: TypeAlias = Mapping[str, Any] | None

# File objects from these modules can seek, but only by decompressing everything again.
_ARCHIVE_MODULES = ("gzip", "bz2", "lzma", "zipfile", "compression", "zstandard", "isal")
# fsspec lets a chain end in a plain path, as in zip://a.csv::data.zip.
_ARCHIVE_ON_DISK = re.compile(r"^([\w+.-]+::)*(zip|tar)://.*::(?!.*://)")


def has_scheme(path: str) -> bool:
    return (
        "://" in path
        and re.match(r"([A-Za-z][A-Za-z0-9+.-]*::)*[A-Za-z][A-Za-z0-9+.-]*://", path) is not None
    )


def is_path(file: object) -> bool:
    return isinstance(file, str | bytes | os.PathLike)


def _is_open_file(file: object) -> bool:
    """Whether it is an fsspec OpenFile, which only names a file until it is entered."""
    return hasattr(file, "fs") and hasattr(file, "fobjects")


def is_named(file: object) -> bool:
    return is_path(file) or _is_open_file(file)


def _is_local(file: Any) -> bool:
    return is_path(file) and not _is_open_file(file) and not has_scheme(os.fsdecode(file))


def listed(files: Any) -> list[Any]:
    is_one = is_path(files) or hasattr(files, "read") or not isinstance(files, Iterable)
    if isinstance(files, set | frozenset):
        raise TypeError("files need an order, and a set has none; sort it")
    if isinstance(files, Mapping):
        warn("the values of a dict of files are ignored; to mix by share, pass rc.Mix(files)")
    return [files] if is_one else list(files)


def each_file(files: Any) -> list[Any]:
    sources = [source for source, _ in files._sources] if isinstance(files, Mix) else [files]
    return [file for source in sources for file in listed(source)]


def open_files(files: Files, storage_options: StorageOptions = None) -> _core.Files:
    """Expand globs, and check that every path exists. Nothing is read."""
    if isinstance(files, _core.Files):
        return files
    inputs = _core.Files()
    if isinstance(files, Mix):
        for source, share in files._sources:
            _add_files(inputs, source, storage_options)
            inputs.end_source(share, files._rows)
    else:
        _add_files(inputs, files, storage_options)
    return inputs


def _add_files(inputs: _core.Files, files: Any, storage_options: StorageOptions) -> None:
    for is_local, group in itertools.groupby(listed(files), _is_local):
        if is_local:
            inputs.add_paths([os.fsencode(os.path.expanduser(path)) for path in group])
            continue
        for file in group:
            if _is_open_file(file):
                address = Store.of(given=file.fs).address(file.fs.unstrip_protocol(file.path))
                inputs.add_addresses([os.fsencode(address)])
            elif is_path(file):
                url = _ARCHIVE_ON_DISK.sub(r"\g<0>file://", os.fsdecode(file))
                inputs.add_remote(os.fsencode(Store.of(storage_options).address(url)))
            else:
                _add_object(inputs, file)


class Reopenable:
    """Files that a pickled or forked copy can open again. Globs are expanded only once."""

    def __init__(self, files: Files, storage_options: StorageOptions) -> None:
        self._given: Any = files if isinstance(files, Mix) else listed(files)
        opened = open_files(self._given, storage_options)
        self._opened: tuple[int, _core.Files] | None = os.getpid(), opened
        self._addresses, self._mix = opened.addresses(), opened.mix()
        # The stores are pickled with each copy, which needs them to open the addresses.
        urls = (address for address in self._addresses if not address.startswith(b"/"))
        keys = {(address + b"\0").split(b"\0")[1].decode() for address in urls}
        self.stores = [Store.of(storage_options), *map(Store.find, keys)]
        self.is_shareable = self.opened.all_seekable() and all(
            map(is_named, each_file(self._given))
        )
        if self.is_shareable:
            self._given = self._opened = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    @property
    def opened(self) -> _core.Files:
        if self._opened is None or self._opened[0] != os.getpid():
            opened = self._reopen() if self.is_shareable else open_files(self._given)
            self._opened = os.getpid(), opened
        return self._opened[1]

    def _reopen(self) -> _core.Files:
        inputs, left = _core.Files(), iter(self._addresses)
        sources, rows = self._mix
        for count, share in sources:
            inputs.add_addresses(list(itertools.islice(left, count)))
            inputs.end_source(share, rows)
        inputs.add_addresses(list(left))
        return inputs


def _descriptor(file: Any) -> int:
    """Return a file descriptor that shows whether a read would block, or -1 if there is none."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        if isinstance(file, io.BufferedReader | io.FileIO) or os.path.isfile(file.fileno()):
            return int(file.fileno())
    return -1


def _tag_of(file: Any) -> int:
    """Return a version tag for a file object: a hash of samples, its modification time, or 0."""
    if isinstance(file, io.BytesIO):
        held = file.getvalue()  # It shares the object's memory, where a view would copy it.
        spots = range(0, len(held), max(len(held) // 256, 256))
        return _core.fingerprint(b"".join(held[at : at + 256] for at in spots)) >> 2
    descriptor = _descriptor(file)
    return max(os.fstat(descriptor).st_mtime_ns, 0) if descriptor >= 0 else 0


def _add_object(inputs: _core.Files, file: Any) -> None:
    if not hasattr(file, "read"):
        raise TypeError(f"files must be paths, globs or binary file objects, not {file!r}")
    if isinstance(file, io.TextIOBase):
        raise TypeError('a file object must be binary: open it with "rb", or use sys.stdin.buffer')
    label = getattr(file, "name", None)
    name = os.fsencode(
        label if label and isinstance(label, str | bytes) else f"<{type(file).__name__}>"
    )

    def checked(data: object) -> bytes:
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"a file object must block and give bytes, not {type(data).__name__}")
        return bytes(data)

    seeks = hasattr(file, "seekable") and file.seekable()
    if not seeks or type(file).__module__.partition(".")[0] in _ARCHIVE_MODULES:
        # read1 returns what a pipe has, without waiting for all that was asked.
        has_read1 = getattr(type(file), "read1", io.BufferedIOBase.read1) != io.BufferedIOBase.read1
        read = file.read1 if has_read1 else file.read

        def read_some(size: int) -> bytes:
            data = checked(read(size))
            # http.client raises no error if the connection closes early.
            if not data and (missing := type(file).__module__ == "http.client" and file.length):
                raise OSError(
                    f"the HTTP response ended {missing:,} bytes before its length; fetch it again"
                )
            return data

        inputs.add_stream(name, read_some, _descriptor(file))
        return
    start = file.tell()

    def version() -> tuple[int, int]:
        file.seek(0, os.SEEK_END)
        size = max(file.tell() - start, 0)
        file.seek(start)
        return int(size), _tag_of(file)

    def read_at(offset: int, size: int) -> bytes:
        # Leaving the object where it was found lets `infer` and then `read` both take it.
        file.seek(start + offset)
        try:
            return checked(file.read(size))
        finally:
            file.seek(start)

    inputs.add_seekable(name, version, read_at)
