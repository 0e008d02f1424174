"""A drop-in replacement for tf.io.decode_csv."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import tensorflow as tf

from rowcast.tensorflow._decode import unconverted
from rowcast.tensorflow._library import ops


def _as_tensors(defaults: Sequence[Any]) -> list[Any]:
    """Convert each distinct default once, since a wide table repeats one thousands of times."""
    converted: dict[object, Any] = {}
    tensors = []
    for default in defaults:
        element = default[0] if type(default) is list and len(default) == 1 else default
        key = repr(default) if type(element) in (int, float, str, bytes) else id(default)
        if key not in converted:
            tensor = converted[key] = tf.convert_to_tensor(default)
            shape = tensor.shape
            if not tf.executing_eagerly() and shape.rank is not None:
                if shape.rank > 1:
                    raise ValueError(f"Shape must be at most rank 1 but is rank {shape.rank}")
                if shape.rank == 1 and (shape[0] or 0) > 1:
                    raise ValueError(
                        "Shape of a default must be a length-0 or length-1 vector, or a scalar."
                    )
        tensors.append(converted[key])
    return tensors


@unconverted
def decode_csv(
    records: Any,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
    name: str | None = None,
) -> list[Any]:
    """A drop-in replacement for `tf.io.decode_csv`, with the same grammar, results and errors.

    Args:
        records: A string tensor of lines.
        record_defaults: For each column, a default that also gives its type. An empty one makes the
            column required.
        field_delim: The character between cells.
        use_quote_delim: Whether double quotes enclose cells.
        na_value: A word that means a missing value, as an empty cell does.
        select_cols: The positions of the columns to return, in rising order.
        name: The op's name.

    Returns:
        A list with a tensor for each selected column, shaped like `records`.

    Example:
        ```python
        import rowcast.tensorflow as rtf

        count, site = rtf.decode_csv(["3,news", ",shop"], [0, ""])
        assert count.numpy().tolist() == [3, 0]
        ```
    """
    if select_cols is not None:
        if any(left >= right for left, right in pairwise(select_cols)):
            raise ValueError("select_cols is not strictly increasing.")
        if select_cols[0] < 0:
            raise ValueError("select_cols contains negative values.")
        if len(select_cols) != len(record_defaults):
            raise ValueError("Length of select_cols and record_defaults do not match.")
    if isinstance(record_defaults, list | tuple):
        record_defaults = _as_tensors(record_defaults)
    return ops.rowcast_decode_csv(  # type: ignore[no-any-return]
        records,
        record_defaults,
        field_delim=field_delim,
        use_quote_delim=use_quote_delim,
        na_value=na_value,
        select_cols=select_cols,
        name=name,
    )
