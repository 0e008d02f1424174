"""Paths with a scheme, through TensorFlow's own file systems."""

import ctypes
import errno
import threading
from typing import Any

import tensorflow as tf

_MOST_OPEN = 16
_MESSAGE_SIZE = 1024

_lock = threading.Lock()
_idle: dict[str, Any] = {}


def expand(pattern: str) -> list[str]:
    if tf.io.gfile.exists(pattern):
        return [pattern]
    # Some file systems leave their scheme off the matches.
    scheme = pattern.partition("://")[0] + "://"
    paths = [path if "://" in path else scheme + path for path in tf.io.gfile.glob(pattern)]
    if not paths:
        raise FileNotFoundError(errno.ENOENT, "no file matches", pattern)
    return sorted(paths)


def version(path: str) -> tuple[int, int]:
    """The size and the time. The next read opens this version of the file."""
    with _lock:
        _idle.pop(path, None)
    status = tf.io.gfile.stat(path)
    return status.length, max(status.mtime_nsec, 0)


def read(path: str, offset: int, size: int) -> bytes:
    with _lock:
        file = _idle.pop(path, None)
    if file is None:
        file = tf.io.gfile.GFile(path, "rb")
    if file.tell() != offset:
        file.seek(offset)
    data: bytes = file.read(size)
    with _lock:
        _idle[path] = file
        if len(_idle) > _MOST_OPEN:
            del _idle[next(iter(_idle))]
    return data


@ctypes.CFUNCTYPE(
    ctypes.c_int,
    ctypes.c_char_p,
    ctypes.c_uint64,
    ctypes.c_void_p,
    ctypes.c_uint64,
    ctypes.POINTER(ctypes.c_uint64),
    ctypes.c_void_p,
)
def serve(path: bytes, offset: int, to: int | None, size: int, result: Any, message: int) -> int:
    """`version` and `read` for the op library: FileCall in src/tensorflow/file_system.cc."""
    try:
        if to is None:
            result[0], result[1] = version(path.decode())
        else:
            data = read(path.decode(), offset, size)
            ctypes.memmove(to, data, len(data))
            result[0] = len(data)
    except BaseException as error:  # ctypes would swallow it, and the op would go on.
        text = f"{path.decode()}: {getattr(error, 'message', error)}".encode()[: _MESSAGE_SIZE - 1]
        ctypes.memmove(message, text, len(text))
        code = getattr(error, "error_code", tf.errors.UNKNOWN)
        # tf.data takes OUT_OF_RANGE for the end of the data.
        return int(tf.errors.DATA_LOSS if code == tf.errors.OUT_OF_RANGE else code)
    return 0
