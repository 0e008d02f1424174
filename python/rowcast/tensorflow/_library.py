"""The op library, loaded once."""

import atexit
import ctypes
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from rowcast import _core, _remote
from rowcast._schema import Schema


def library_path() -> str:
    """Return the path of the op library, for `tf.load_op_library` or `TF_LoadLibrary`.

    Example:
        ```python
        import os

        import rowcast.tensorflow as rtf

        assert os.path.isfile(rtf.library_path())
        ```
    """
    return str(Path(_core.__file__).with_name("librowcast_ops.so"))


def _load() -> Any:
    try:
        module = tf.load_op_library(library_path())
    except tf.errors.OpError as error:
        raise ImportError(f"rowcast's op library did not load: {error.message}") from error
    # TensorFlow must load the library before ctypes does, since ops register on the first load.
    library = ctypes.CDLL(library_path())
    library.rowcast_load_error.restype = ctypes.c_char_p
    if problem := library.rowcast_load_error():
        raise ImportError(f"rowcast cannot use TensorFlow {tf.__version__}: {problem.decode()}")
    library.rowcast_lend_stores(_remote.serve)
    atexit.register(library.rowcast_lend_stores, None)
    library.rowcast_lend_words(ctypes.c_void_p(_core.Words.finder()))
    return module


ops = _load()


def run_with_schema(op: str, schema: Schema, *inputs: Any, **attributes: Any) -> Any:
    """Run an op that takes a schema.

    Large vocabularies are passed as tensors, which graphs share, since attributes would be copied.
    """
    if not schema._large_words:
        return getattr(ops, op)(*inputs, schema=schema._text, **attributes)
    with tf.init_scope():
        if tf.executing_eagerly():
            words = [ops.rowcast_words(each.key()) for each in schema._large_words]
        else:
            words = [np.frombuffer(each.view(), np.uint8) for each in schema._large_words]
    return getattr(ops, f"{op}_with_words")(*inputs, words, schema=schema._text, **attributes)
