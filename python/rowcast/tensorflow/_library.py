"""The op library, loaded once."""

import atexit
import ctypes
from pathlib import Path
from typing import Any

import tensorflow as tf

from rowcast import _core, _remote


def library_path() -> str:
    """The op library's file, for `tf.load_op_library` or `TF_LoadLibrary`."""
    return str(Path(_core.__file__).with_name("librowcast_ops.so"))


def _load() -> Any:
    try:
        module = tf.load_op_library(library_path())
    except tf.errors.OpError as error:
        raise ImportError(f"rowcast's op library did not load: {error.message}") from error
    # Only now: ops register during the first load, which must be TensorFlow's.
    library = ctypes.CDLL(library_path())
    library.rowcast_load_error.restype = ctypes.c_char_p
    if problem := library.rowcast_load_error():
        raise ImportError(f"rowcast cannot use TensorFlow {tf.__version__}: {problem.decode()}")
    library.rowcast_lend_stores(_remote.serve)
    atexit.register(library.rowcast_lend_stores, None)
    return module


ops = _load()
