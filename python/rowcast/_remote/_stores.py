"""Which file system opens a URL, and with what options."""

import importlib.util
import os
import pickle
import re
import threading
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar
from urllib.parse import unquote

from rowcast._remote._clients import Ftp, Local, Sftp
from rowcast._remote._fsspec import Cached, Fsspec
from rowcast._remote._gfile import Gfile
from rowcast._remote._http import Http
from rowcast._remote._systems import System

_CHAIN = re.compile(r"((?:[\w+.-]+::)*)(.*?)((?:::[\w+.-]+)+://.*)?", re.S)
_SECRET_NAMES = re.compile(
    "secret|passw|passphrase|token|key|auth|cookie|credential|connection_str", re.I
)


def _secrets_in(value: object, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _secrets_in(inner, is_secret or bool(_SECRET_NAMES.search(str(name))))
    elif isinstance(value, tuple | list):
        for inner in value:
            yield from _secrets_in(inner, is_secret)
    elif is_secret and isinstance(value, str):
        yield value


class Store:
    """The user's `storage_options` or file system. The core sees only its key, and so no secret."""

    _by_key: ClassVar[dict[str, "Store"]] = {}

    def __init__(self, key: str, options: Mapping[str, Any], given: Any) -> None:
        self.key, self._options, self._given = key, dict(options), given
        self._made_in = os.getpid()
        # Keyed by process id, since a client does not survive a fork and the child must not close
        # it.
        self._systems: dict[tuple[int, str], System] = {}
        self._locks: dict[int, threading.Lock] = {}
        Store._by_key.setdefault(key, self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.key, self._options, self._given)

    @classmethod
    def of(cls, options: Mapping[str, Any] | None = None, given: Any = None) -> "Store":
        if not isinstance(options, Mapping | None):
            raise TypeError(f"storage_options must be a dict, not {type(options).__name__}")
        for store in list(cls._by_key.values()):
            if store._given is given and store._options == dict(options or {}):
                return store
        return cls(uuid.uuid4().hex, options or {}, given)

    @classmethod
    def find(cls, key: str) -> "Store":
        """Return the store with this key, or else the default one.

        A TensorFlow graph may run in a process that never saw the key.
        """
        return cls._by_key.get(key) or cls._by_key[""]

    def address(self, url: str) -> str:
        return f"{url}\0{self.key}"

    def secrets(self, url: str) -> set[str]:
        """Return the strings to hide in messages. Very short ones would hide ordinary words."""
        passwords = re.findall(r"://[^/:@]*:([^/]*)@", url)
        given = _secrets_in([self._options, getattr(self._given, "storage_options", None)])
        return {one for one in (*passwords, *map(unquote, passwords), *given) if len(one) > 3}

    def locate(self, url: str) -> tuple[System, str]:
        # In a chain, the first link with a path names the file. Caches before it have none.
        caches, named, outer = _CHAIN.fullmatch(url).groups("")  # type: ignore[union-attr]
        scheme = named.partition("://")[0]
        server = caches + (scheme + outer if outer else "/".join(named.split("/")[:3]))
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if (os.getpid(), server) not in self._systems:
                self._systems[os.getpid(), server] = self._open(url)
        system = self._systems[os.getpid(), server]
        return system, system.path_of(named)

    def _open(self, url: str) -> System:
        if self._given is not None:
            is_own = self._made_in == os.getpid()
            return _wrap(self._given if is_own else pickle.loads(pickle.dumps(self._given)))
        try:
            fsspec = importlib.import_module("fsspec")
            fsspec.get_filesystem_class(re.split("://|::", url)[0])
        except (ImportError, ValueError) as error:
            lack = (
                str(error)
                if importlib.util.find_spec("fsspec")
                else "pip install 'rowcast[remote]'"
            )
            if self._options or not importlib.util.find_spec("tensorflow"):
                raise OSError(f"no file system opens this URL: {lack}") from error
            return Gfile(url, lack)
        return _wrap(fsspec.core.url_to_fs(url, **self._options)[0])


def _wrap(system: Any) -> System:
    """Wrap a file system in its adapter. Classes are matched by name, to avoid importing them."""
    special: dict[str, type[Fsspec]] = {
        "HTTPFileSystem": Http,
        "FTPFileSystem": Ftp,
        "SFTPFileSystem": Sftp,
        "LocalFileSystem": Local,
        "WholeFileCacheFileSystem": Cached,
    }
    kinds = [kind.__name__ for kind in type(system).__mro__]
    cached = _wrap(system.fs) if "CachingFileSystem" in kinds else None
    return next(filter(None, map(special.get, kinds)), Fsspec)(system, cached)


Store("", {}, None)
