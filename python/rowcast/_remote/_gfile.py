"""TensorFlow's file systems, for a scheme that fsspec lacks."""

import threading
from typing import Any

from rowcast._remote._failures import missing
from rowcast._remote._systems import FILE, FOLDER, Entry, System, Version, tag_of


class Gfile(System):
    """Reads through `tf.io.gfile`, one read at a time.

    Files stay open between reads, since TensorFlow's clients fill a large buffer on each miss.
    """

    _MOST_OPEN = 16

    def __init__(self, url: str, lack: str) -> None:
        import tensorflow as tf

        super().__init__()
        self._gfile, self._errors = tf.io.gfile, tf.errors
        if url.partition("://")[0] not in self._gfile.get_registered_schemes():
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
            raise missing() from None

    def list(self, folder: str) -> list[Entry]:
        try:
            names = {name.strip("/").partition("/")[0] for name in self._gfile.listdir(folder)}
        except self._errors.NotFoundError:
            raise missing() from None
        paths = {name: f"{folder.removesuffix('/')}/{name}" for name in names if name}
        return [
            Entry(name, path, FOLDER if self._is_folder(path) else FILE)
            for name, path in paths.items()
        ]

    def _read(self, path: str, offset: int, size: int) -> bytes:
        with self._turn:
            kept = self._open.pop(path, None) or (self.version(path), self._gfile.GFile(path, "rb"))
            kept[1].seek(offset)
            data = bytes(kept[1].read(size))
            self._open[path] = kept
            if len(self._open) > self._MOST_OPEN:
                self._open.pop(next(iter(self._open)), None)
        return data
