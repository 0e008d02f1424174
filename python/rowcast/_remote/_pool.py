"""Instances of a synchronous file system, each used by one thread at a time."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

_PLAIN = (str, bytes, int, float, type(None), PurePath, type)


def _new_instance(value: Any) -> Any:
    """Make a new instance of a file system, or a copy of one of its arguments.

    Raises TypeError for an object that may hold a connection, which the copies would share.
    """
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, Mapping):
        return {key: _new_instance(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_new_instance, value))
    # pyarrow's file systems are thread-safe, and paramiko's keys hold no connection.
    if type(value).__module__.startswith("pyarrow.") or hasattr(value, "get_fingerprint"):
        return value
    # A second archive would read its list again, and a second cache would fetch the files again.
    if not hasattr(value, "storage_args") or hasattr(value, "fo") or hasattr(value, "_mapper"):
        raise TypeError("it cannot be made again")
    options = {**_new_instance(value.storage_options), "skip_instance_cache": True}
    return type(value)(*_new_instance(value.storage_args), **options)


class Pool:
    """A pool of instances of one file system.

    It grows while all are busy. It stops growing once a new one fails, as servers limit
    connections.
    """

    def __init__(self, first: Any, is_shared: bool, most: int) -> None:
        self._first, self._is_shared = first, is_shared
        self._idle = [first]
        self._spare = most - 1
        self._returned = threading.Condition()

    @contextlib.contextmanager
    def taken(self) -> Iterator[Any]:
        if self._is_shared:
            yield self._first
            return
        system = self._take()
        try:
            yield system
        finally:
            with self._returned:
                self._idle.append(system)
                self._returned.notify()

    def _take(self) -> Any:
        while True:
            with self._returned:
                self._returned.wait_for(lambda: self._idle or self._spare > 0)
                if self._idle:
                    return self._idle.pop()
                self._spare -= 1
            try:
                return _new_instance(self._first)
            except Exception:
                with self._returned:
                    self._spare = 0
