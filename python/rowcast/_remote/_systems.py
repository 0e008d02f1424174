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
    """An entry in a folder. It mirrors TreeEntry in src/io/listing.h."""

    name: str
    path: str
    kind: str
    target: str = ""


def tag_of(value: object) -> int:
    return _core.fingerprint(str(value).encode(errors="replace")) >> 2


class System:
    """The base class of adapters. It checks that a file does not change while it is read."""

    # Reads this close together share one check of the file's version. It is set for stores in which
    # each check lists the whole folder.
    seconds_between_checks = 0.0

    def __init__(self) -> None:
        self._locks: dict[str, threading.Lock] = {}
        self._seen: dict[str, tuple[float, Version]] = {}
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        # For each file that cannot be read by ranges: the store's tag, its version, and its copy.
        self._copies: dict[str, tuple[object, Version, Path]] = {}

    def path_of(self, url: str) -> str:
        return url

    def url_of(self, path: str, known_url: str, known_path: str) -> str:
        """Return the URL of `path`, with the host and the chain of `known_url`."""
        return path

    def version(self, path: str) -> Version:
        raise NotImplementedError

    def upload(self, local: str, path: str) -> None:
        raise NotImplementedError

    def list(self, folder: str) -> list[Entry]:
        """List the whole folder, or raise. A listing is never partial."""
        raise NotImplementedError

    def _is_folder(self, path: str) -> bool:
        """Raises FileNotFoundError if it is not a file either."""
        raise NotImplementedError

    def _target(self, path: str) -> str:
        """Return an identity that all links to one file or folder share, or "" if there is none."""
        return ""

    def _read(self, path: str, offset: int, size: int) -> bytes:
        raise NotImplementedError

    def find(self, path: str) -> Entry:
        """Return the entry of a file, or of a folder, whose `name` is then the pattern to match."""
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
        """Download the file, unless it was copied while the store gave the same tag, `said`."""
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
        # At the end of the file, ask for one more byte, to prove that the stated size is true.
        is_last = offset + size == version[0]
        try:
            data = self._read(path, offset, size + is_last)
        except OSError:
            self._confirm(path, version)
            raise
        is_routine = len(data) == size and not is_last
        # A check doubles the cost of a read, so skip it where the index has checksums.
        if not (is_routine and is_checked):
            self._confirm(path, version, self.seconds_between_checks if is_routine else 0)
        if len(data) > size + is_last:
            raise OSError("the store ignores the range that is asked for; download the file")
        if len(data) > size:
            raise OSError(
                f"the file is longer than the {version[0]:,} bytes that the store gives as its "
                "size; wait until it is written, clear the store's cache, or download it"
            )
        give(data)

    def _confirm(self, path: str, version: Version, max_age: float = 0) -> None:
        """Raise if the file's version has changed. Reads that finish together share one check.

        The check must have begun after the read, or at most `max_age` seconds before.
        """
        since = time.monotonic() - max_age
        with self._locks.setdefault(path, threading.Lock()):
            looked, seen = self._seen.get(path, (-math.inf, version))
            if looked <= since or seen != version:
                looked, seen = self._seen[path] = time.monotonic(), self.version(path)
        if seen != version:
            raise changed()
