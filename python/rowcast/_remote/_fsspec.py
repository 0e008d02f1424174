"""fsspec's file systems."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from rowcast._remote._failures import missing
from rowcast._remote._pool import Pool
from rowcast._remote._systems import BROKEN_LINK, FILE, FOLDER, Entry, System, Version, tag_of

# Keys of a file's `info`. The first one that is present identifies the file's version.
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
# These stores record every object's size, so 0 means empty rather than unknown.
_EXACT_SIZES = ("s3", "gs", "gcs", "memory")
_INFO_LISTS_FOLDER = ("ftp", "hf")


def _names_folder(info: Any) -> bool:
    return bool(info["type"] == "directory" or info["name"].endswith("/"))


def _fetches_ranges(file: object) -> bool:
    from fsspec.spec import AbstractBufferedFile

    inherited = AbstractBufferedFile._fetch_range
    return getattr(type(file), "_fetch_range", inherited) is not inherited


class Fsspec(System):
    most_connections = 64

    def __init__(self, system: Any, cached: System | None = None) -> None:
        from fsspec import AbstractFileSystem

        super().__init__()
        self._fs, self._cached = system, cached
        self._protocol = system.protocol if isinstance(system.protocol, str) else system.protocol[0]
        kind = type(system)
        is_shared = kind.async_impl or self._protocol in _SHARED_BY_THREADS
        self._pool = Pool(system, is_shared, self.most_connections)
        inherits = not kind.async_impl  # Async file systems get their methods per instance.
        if self._protocol in _INFO_LISTS_FOLDER or (
            inherits and kind.info is AbstractFileSystem.info
        ):
            self.seconds_between_checks = 5
        self._reads_ahead = inherits and kind.cat_file is AbstractFileSystem.cat_file

    def path_of(self, url: str) -> str:
        # Hide "?" and "#", which some file systems would take for a query or a fragment.
        kept = url.replace("?", "\1").replace("#", "\2") if "?versionId=" not in url else url
        return str(self._fs._strip_protocol(kept)).replace("\1", "?").replace("\2", "#")

    def url_of(self, path: str, known_url: str, known_path: str) -> str:
        chain = re.search(r"(::[\w+.-]+)+://.*", known_url[known_url.index("://") :], re.S)
        outer = chain[0] if chain else ""
        own = known_url.removesuffix(outer)
        # The paths share their start, so the URLs differ only where those do.
        known, wanted = known_path.strip("/"), path.strip("/")
        if own.rstrip("/").endswith(known):
            start = own.rstrip("/").removesuffix(known) if known else own
            return f"{start}{'' if start.endswith('/') else '/'}{wanted}{outer}"
        shared = os.path.commonpath([known, wanted])
        rest = known.removeprefix(shared).strip("/")
        if shared and own.rstrip("/").endswith(rest):
            start = own.rstrip("/").removesuffix(rest).rstrip("/")
            return f"{start}/{wanted.removeprefix(shared).strip('/')}".rstrip("/") + outer
        return str(self._fs.unstrip_protocol(path)) + outer

    def _info(self, path: str) -> Any:
        with self._pool.taken() as system:
            system.invalidate_cache(path)
            if self.seconds_between_checks:
                system.invalidate_cache(system._parent(path))
                system.dircache.clear()
            try:
                return system.info(path)
            except FileNotFoundError:
                raise missing() from None

    def version(self, path: str) -> Version:
        info = self._info(path)
        tag = next(filter(None, map(info.get, _TAGS)), None)
        if info.get("size") or (info.get("size") == 0 and self._protocol in _EXACT_SIZES):
            self._copies.pop(path, None)
            return int(info["size"]), tag_of(tag)

        def save(local: Path) -> None:
            with self._pool.taken() as system:
                local.write_bytes(self._read_all(system, path))

        return self._copy(path, tag, save, f"the {self._protocol} store gives no size for a file")

    def _read_all(self, system: Any, path: str) -> bytes:
        if not self._reads_ahead:
            return bytes(system.cat_file(path))
        with system.open(path, "rb", cache_type="none") as file:
            if not _fetches_ranges(file):
                return bytes(file.read())
            # Fetch until nothing comes, since fsspec's `read` would stop at the stated size.
            whole = bytearray()
            while more := file._fetch_range(len(whole), len(whole) + (16 << 20)):
                whole += more
            return bytes(whole)

    def upload(self, local: str, path: str) -> None:
        with self._pool.taken() as system:
            # Object stores need no folders, and `makedirs` could create the bucket.
            if not system.async_impl:
                system.makedirs(system._parent(path), exist_ok=True)
            system.put_file(local, path)

    def _is_folder(self, path: str) -> bool:
        info = self._info(path)
        if info["type"] == "directory" or info.get("size") != 0:
            return bool(info["type"] == "directory")
        # Some tools mark a folder with an object of its name.
        with contextlib.suppress(OSError):
            return bool(self.list(path))
        return False

    def _ls(self, system: Any, folder: str) -> Any:
        system.invalidate_cache(folder)
        return system.ls(folder, detail=True)

    def list(self, folder: str) -> list[Entry]:
        with self._pool.taken() as system:
            found = self._ls(system, folder)
        own = folder.strip("/")
        folders = {info["name"].rstrip("/") for info in found if _names_folder(info)}
        entries: dict[tuple[str, str], Entry] = {}
        for info in found:
            path = str(info["name"]).rstrip("/")
            is_folder = _names_folder(info) or (info.get("size") == 0 and path in folders)
            entry = Entry(path.rpartition("/")[2], path, FOLDER if is_folder else FILE)
            if info["type"] == "link" or info.get("islink"):
                entry = self._follow(entry)
            if path.strip("/") != own:
                entries[path, entry.kind] = entry._replace(target=info.get("unique", entry.target))
        return list(entries.values())

    def _target(self, path: str) -> str:
        return self._cached._target(path) if self._cached else ""

    def _follow(self, link: Entry) -> Entry:
        try:
            kind = FOLDER if self._is_folder(link.path) else FILE
        except FileNotFoundError:
            return link._replace(kind=BROKEN_LINK)
        return link._replace(kind=kind, target=self._target(link.path))

    def _read(self, path: str, offset: int, size: int) -> bytes:
        with self._pool.taken() as system:
            if not self._reads_ahead:
                # Pass the range by keyword, since s3fs's second argument is a version.
                return bytes(system.cat_file(path, start=offset, end=offset + size))
            # The default `cat_file` would fetch megabytes more, and stop at the stated size.
            # Passing `size` also saves a request for it.
            with system.open(path, "rb", cache_type="none", size=offset + size) as file:
                if _fetches_ranges(file):
                    return bytes(file._fetch_range(offset, offset + size))
                file.seek(offset)
                return bytes(file.read(size))


class Cached(Fsspec):
    """A cache of whole files. Versions come from the cached copy, since that is what is read."""

    def version(self, path: str) -> Version:
        with self._pool.taken() as system:
            try:
                with system.open(path, "rb") as file:
                    status = os.fstat(file.fileno())
            except FileNotFoundError:
                raise missing() from None
        return status.st_size, tag_of(status.st_mtime_ns)

    def _read(self, path: str, offset: int, size: int) -> bytes:
        with self._pool.taken() as system, system.open(path, "rb") as file:
            return os.pread(file.fileno(), size, offset)
