"""A drop-in replacement for tf.data.experimental.make_csv_dataset."""

import itertools
import secrets
from collections import Counter, OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from rowcast import _json
from rowcast._files import open_files
from rowcast._options import BatchOptions
from rowcast._outputs import Batch
from rowcast._schema import Schema
from rowcast.tensorflow._batches import Batches
from rowcast.tensorflow._csv_columns import Sampler, infer_defaults
from rowcast.tensorflow._decode import unconverted

_TYPES = (tf.float32, tf.float64, tf.int32, tf.int64, tf.string)


def _value(argument: Any) -> Any:
    """Return an argument as a Python value, even if it is a constant tensor."""
    if not tf.is_tensor(argument):
        return argument
    value = tf.get_static_value(argument)
    if value is None:
        raise ValueError(f"make_csv_dataset needs the value of {argument} when it is called")
    value = np.asarray(value).tolist()
    return value.decode() if isinstance(value, bytes) else value


def _matching(file_pattern: Any) -> list[str]:
    patterns = file_pattern if isinstance(file_pattern, list) else [file_pattern]
    paths = sorted(path for pattern in patterns for path in tf.io.gfile.glob(pattern))
    if not paths:
        raise ValueError(f"No files match `file_pattern` {file_pattern}.")
    # ram:// leaves its scheme off the matches.
    in_memory = all(str(pattern).startswith("ram://") for pattern in patterns)
    return [f"ram://{path}" if in_memory and "://" not in path else path for path in paths]


def _selection(wanted: Sequence[int | str], names: Sequence[str]) -> list[int]:
    positions: dict[int | str, int] = {name: at for at, name in enumerate(names)}
    positions.update({at: at for at in range(len(names))})
    for column in wanted:
        if column not in positions:
            raise ValueError(
                f"Column {column} specified in `select_columns` must be one of the "
                f"{len(names)} columns: {list(names)[:50]}."
            )
    selected = sorted({positions[column] for column in wanted})
    if len(selected) != len(wanted):
        raise ValueError("The `select_columns` argument contains duplicate columns.")
    return selected


def _field(index: int, column: int, default: Any, na_value: str) -> dict[str, Any]:
    """Return a column's field, as a schema's JSON holds it.

    Only a real dtype marks a required column. An int is a default, though `tf.as_dtype` takes one.
    """
    if isinstance(default, tf.DType | type | np.dtype):
        default = tf.constant([], tf.as_dtype(default))
    tensor = tf.convert_to_tensor(default)
    if tensor.dtype not in _TYPES:
        raise TypeError(f"a column is float32, float64, int32, int64 or string, not {tensor.dtype}")
    values = np.asarray(tf.get_static_value(tensor), object if tensor.dtype == tf.string else None)
    if values.ndim > 1 or values.size > 1:
        raise tf.errors.InvalidArgumentError(
            None, None, f"There should only be 1 default per field, at most rank 1: field {index}"
        )
    is_text = tensor.dtype == tf.string
    field = {
        "name": str(index),
        "type": "text" if is_text else "number",
        "columns": column,
        "dtype": "bytes" if is_text else tensor.dtype.name,
        "na": [na_value] if na_value else None,
    }
    return {**field, "default": _json.write_value(values.item())} if values.size else field


def _seed(shuffle_seed: Any) -> int:
    """Choose the seed as TensorFlow would, from `shuffle_seed` and the global seed."""
    first, second = map(_value, tf.compat.v1.random.get_seed(_value(shuffle_seed)))
    return secrets.randbits(63) if first is None else int(first << 32 ^ second) % 2**64


@unconverted
def make_csv_dataset(
    file_pattern: Any,
    batch_size: int,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[int | str] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Any:
    """A drop-in replacement for `tf.data.experimental.make_csv_dataset`.

    The elements have the same structure and types. Without shuffling, the batches are the same too.

    Args:
        file_pattern: A glob, or a list of them.
        batch_size: The rows in a batch.
        column_names: The names of the columns. By default, those in the header.
        column_defaults: A default or a dtype for each selected column. By default they are
            inferred.
        label_name: A column to give as the second part of each element.
        select_columns: The names or positions of the columns to read.
        field_delim: The character between cells.
        use_quote_delim: Whether double quotes enclose cells.
        na_value: A word that means a missing value.
        header: Whether each file's first line names its columns.
        num_epochs: The number of passes. By default it repeats for ever.
        shuffle: Whether to shuffle. Rows are drawn from all of the data, not from a buffer.
        shuffle_buffer_size: 1 turns shuffling off. Other values have no effect.
        shuffle_seed: Makes the order repeatable.
        prefetch_buffer_size: How many batches to prepare ahead.
        num_parallel_reads: How many files to interleave. Decoding is parallel without it.
        sloppy: Whether the order of interleaved rows may differ from TensorFlow's.
        num_rows_for_inference: The rows from which types are inferred, or None for all.
        compression_type: "GZIP" or "ZLIB". gzip is detected without it.
        ignore_errors: Whether to drop bad records.
        encoding: The encoding in which the header and the sampled rows are read.

    Returns:
        A `tf.data.Dataset` of dicts from column names to tensors. With `label_name`, its elements
        are `(features, labels)`.

    Example:
        ```python
        import rowcast.tensorflow as rtf

        batches = rtf.make_csv_dataset("clicks.csv", 2, label_name="y", num_epochs=1)
        assert len(list(batches)) == 2
        ```
    """
    paths = _matching(file_pattern)
    batch_size, compression = _value(batch_size), _value(compression_type) or ""
    if compression not in ("", "GZIP", "ZLIB"):
        raise ValueError(f"Received unknown `compression_type` {compression}: use GZIP or ZLIB.")
    if compression == "ZLIB" and (column_names is None or column_defaults is None):
        raise ValueError("`compression_type` ZLIB is not supported for probing columns.")
    if column_names is None and not header:
        raise ValueError("Expected `column_names` or `header` arguments. Neither is provided.")
    sampler = Sampler(paths, field_delim, use_quote_delim, encoding)
    names = sampler.names() if column_names is None else list(column_names)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The CSV columns contain duplicate column names: {repeated}.")
    columns = _selection(range(len(names)) if select_columns is None else select_columns, names)
    if column_defaults is None:
        records = itertools.islice(sampler.records(len(names), header), num_rows_for_inference)
        column_defaults = infer_defaults(records, columns, names, na_value)
    elif select_columns is None:
        columns = list(range(len(column_defaults)))
    elif len(column_defaults) != len(columns):
        raise ValueError(
            "If specified, `column_defaults` and `select_columns` must have the same length: "
            f"they have {len(column_defaults)} and {len(columns)}."
        )
    keys = [names[column] for column in columns if column < len(names)]
    if label_name is not None and label_name not in keys:
        raise ValueError(
            f"`label_name` must be one of the columns: {keys}. Received: {label_name}."
        )
    if len(_json.to_bytes(field_delim)) != 1:
        raise tf.errors.InvalidArgumentError(None, None, "field_delim should be only 1 char")
    if batch_size < 1:
        raise tf.errors.InvalidArgumentError(None, None, "Batch size must be greater than zero.")

    stored = {
        "version": 1,
        "grammar": "csv_dataset",
        "open_ended": select_columns is not None,
        "delimiter": field_delim,
        "quote": '"' if use_quote_delim else "",
        "header": bool(header),
        "width": columns[-1] + 1,
        "skip_rows": 0,
        # TensorFlow reads a blank line as one empty cell, which is a row if that is enough.
        "skip_blank": columns[-1] > 0,
        "trim": False,
        "decimal": ".",
        "fields": [
            _field(index, column, default, na_value)
            for index, (column, default) in enumerate(zip(columns, column_defaults, strict=True))
        ],
    }
    shuffle = bool(shuffle) and shuffle_buffer_size != 1
    options = BatchOptions(
        batch_size=batch_size,
        shuffle=shuffle,
        seed=_seed(shuffle_seed) if shuffle else 0,
        on_error="skip" if ignore_errors else "raise",
        progress=False,
    )
    options.zlib = compression == "ZLIB"
    batches = Batches(open_files(paths), Schema.from_json(_json.dumps(stored)), options)

    def arrange(tensors: Batch) -> Any:
        features = OrderedDict(zip(keys, tensors.values(), strict=False))
        return features if label_name is None else (features, features.pop(label_name))

    endless = num_epochs is None
    readers = 1 if num_parallel_reads is None else num_parallel_reads
    if readers != 1 and len(paths) > 1 and not shuffle and not sloppy:
        dataset = _interleaved(batches, arrange, readers).repeat(num_epochs)
        dataset = dataset.batch(batch_size, drop_remainder=endless)
    else:
        dataset = batches.dataset(arrange)
        if ignore_errors:
            dataset = dataset.filter(lambda *parts: tf.size(tf.nest.flatten(parts)[0]) > 0)
        if num_epochs != 1 or ignore_errors:
            # TensorFlow's batches are full across epochs and dropped rows.
            dataset = dataset.repeat(num_epochs).rebatch(batch_size, drop_remainder=endless)
    return dataset.prefetch(
        tf.data.AUTOTUNE if prefetch_buffer_size is None else prefetch_buffer_size
    )


def _interleaved(batches: Batches, arrange: Any, readers: int) -> Any:
    """Single rows from several files in turn, which is TensorFlow's order for parallel reads."""

    @unconverted
    def rows_of(path: Any) -> Any:
        return batches.dataset(arrange, paths=[path], open_passes=len(batches.paths)).unbatch()

    files = tf.data.Dataset.from_tensor_slices(batches.paths)
    if readers == tf.data.AUTOTUNE:
        return files.interleave(rows_of, num_parallel_calls=readers)
    return files.interleave(rows_of, cycle_length=readers)
