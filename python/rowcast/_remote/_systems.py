"""What the core needs of a store, whichever library reaches it."""

import math
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from rowcast import _core
from rowcast._errors import warn
from rowcast._remote._failures import changed

Version: TypeAlias = tuple[int, int]  # The size, and a tag.
Give: TypeAlias = Callable[[bytes], None]

FILE, FOLDER, BROKEN_LINK = "f", "d", "b"


class Entry(NamedTuple):
    """TreeEntry, in src/io/listing.h."""

    name: str
    path: str
    kind: str
    target: str = ""


def tag_of(value: object) -> int:
    return _core.fingerprint(str(value).encode(errors="replace")) >> 2


class System:
    # Where a look at a file lists its folder, reads this close together share one.
    seconds_between_looks = 0.0

    def __init__(self) -> None:
        self._locks: dict[str, threading.Lock] = {}
        self._seen: dict[str, tuple[float, Version]] = {}
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        # Of files that cannot be read by ranges: what the store said of each, and its copy.
        self._copies: dict[str, tuple[object, Version, Path]] = {}

    def path_of(self, url: str) -> str:
        return url

    def url_of(self, path: str, known_url: str, known_path: str) -> str:
        """Written as another URL was, with its host and the rest of its chain."""
        return path

    def version(self, path: str) -> Version:
        raise NotImplementedError

    def upload(self, local: str, path: str) -> None:
        raise NotImplementedError

    def list(self, folder: str) -> list[Entry]:
        """All of it, or an error."""
        raise NotImplementedError

    def _is_folder(self, path: str) -> bool:
        """Raises FileNotFoundError if it is not a file either."""
        raise NotImplementedError

    def _target(self, path: str) -> str:
        """The same for all paths of one thing, in a store that has links."""
        return ""

    def _read(self, path: str, offset: int, size: int) -> bytes:
        raise NotImplementedError

    def find(self, path: str) -> Entry:
        """A file, or a folder that has for its name the pattern to match in it."""
        self._copies.pop(path, None)
        try:
            if not self._is_folder(path):
                return Entry("", path, FILE)
            start = len(path)
        except (FileNotFoundError, PermissionError):
            if (wildcard := re.search(r"[*?[]", path)) is None:
                raise
            start = path.rfind("/", 0, wildcard.start()) + 1
        return Entry(path[start:], path[:start], FOLDER, self._target(path[:start]))

    def _copy(self, path: str, said: object, save: Callable[[Path], None], why: str) -> Version:
        """Downloads the file, unless the store says of it what it said the last time."""
        with self._locks.setdefault(f"copy of {path}", threading.Lock()):
            if path not in self._copies or self._copies[path][0] != said:
                self._folder = self._folder or tempfile.TemporaryDirectory(prefix="rowcast-")
                local = Path(self._folder.name, str(tag_of(path)))
                save(local.with_suffix(".part"))
                size = local.with_suffix(".part").replace(local).stat().st_size
                if size > 1:
                    warn(
                        f"{why}, so each process downloads whole files to a temporary folder first"
                    )
                self._copies[path] = said, (size, tag_of(said or time.time_ns())), local
            return self._copies[path][1]

    def read(
        self, path: str, version: Version, offset: int, size: int, give: Give, is_checked: bool
    ) -> None:
        if path not in self._copies:
            return self._fetch(path, version, offset, size, give, is_checked)
        _, copied, local = self._copies[path]
        if copied != version:
            raise changed()
        with local.open("rb") as file:
            return give(os.pread(file.fileno(), size, offset))

    def _fetch(
        self, path: str, version: Version, offset: int, size: int, give: Give, is_checked: bool
    ) -> None:
        # Only a byte that is not there proves that the stated size is true.
        is_last = offset + size == version[0]
        try:
            data = self._read(path, offset, size + is_last)
        except OSError:
            self._confirm(path, version)
            raise
        is_routine = len(data) == size and not is_last
        # Asking would take as long again, and the blocks of an index have checksums.
        if not (is_routine and is_checked):
            self._confirm(path, version, self.seconds_between_looks if is_routine else 0)
        if len(data) > size + is_last:
            raise OSError("the store ignores the range that is asked for; download the file")
        if len(data) > size:
            raise OSError(
                f"the file is longer than the {version[0]:,} bytes that the store gives as its "
                "size; wait until it is written, clear the store's cache, or download it"
            )
        give(data)

    def _confirm(self, path: str, version: Version, patience: float = 0) -> None:
        """By a look that begins after the read. Reads that end together share one."""
        since = time.monotonic() - patience
        with self._locks.setdefault(path, threading.Lock()):
            looked, seen = self._seen.get(path, (-math.inf, version))
            if looked <= since or seen != version:
                looked, seen = self._seen[path] = time.monotonic(), self.version(path)
        if seen != version:
            raise changed()
