"""From the ops' flat outputs to named tensors with static shapes."""

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from rowcast._outputs import Batch, Output

Stacks = dict[str, list[str]]

_MOST_LOOSE = 64


def dtype_of(output: Output) -> Any:
    return tf.string if output.dtype in ("str", "bytes") else tf.as_dtype(output.dtype)


def stacks_of(outputs: Sequence[Output]) -> Stacks:
    """Group the fields that have one number in each row by dtype, if there are many of them."""
    stacks: dict[str, list[str]] = {}
    for output in outputs:
        if not output.dims and not output.ragged and dtype_of(output) != tf.string:
            stacks.setdefault(output.dtype, []).append(output.name)
    return stacks if sum(map(len, stacks.values())) > _MOST_LOOSE else {}


def flat_types(outputs: Sequence[Output], stacks: Stacks | None = None) -> list[Any]:
    """Return the dtypes of the op's outputs, in order.

    Stacks come first, and each is one tensor with a row for each of its fields. A ragged output is
    its values, then its row splits from the innermost level out. A sparse one has its indices
    before those.
    """
    types = list(map(tf.as_dtype, stacks or ()))
    stacked = set().union(*(stacks or {}).values())
    for output in (output for output in outputs if output.name not in stacked):
        types += [tf.as_dtype(output.index_dtype)] if output.index_dtype else []
        types += [dtype_of(output), *[tf.int64] * output.ragged]
    return types


def named_tensors(
    outputs: Sequence[Output], flat: Sequence[Any], rows: int | None, stacks: Stacks | None = None
) -> Batch:
    tensors = iter(flat)

    def shaped(*shape: int | None) -> Any:
        tensor = next(tensors)
        if not tf.executing_eagerly():
            tensor.set_shape(shape)
        return tensor

    unstacked: Batch = {}
    for names in (stacks or {}).values():
        unstacked.update(zip(names, tf.unstack(shaped(len(names), rows)), strict=True))

    def tensor_of(output: Output) -> Any:
        if output.name in unstacked:
            return unstacked[output.name]
        if not output.ragged:
            return shaped(rows, *output.dims)
        ragged = [shaped(None, *output.item_dims) for _ in range(2 if output.index_dtype else 1)]
        outermost = None if rows is None else math.prod(output.dims) * rows + 1
        for splits in map(shaped, [*[None] * (output.ragged - 1), outermost]):
            ragged = [
                tf.RaggedTensor.from_row_splits(each, splits, validate=False) for each in ragged
            ]
        return tuple(ragged) if output.index_dtype else ragged[0]

    return {output.name: tensor_of(output) for output in outputs}


def as_lines(lines: Any) -> Any:
    """Convert to a string tensor. It is a ValueError if its rank is known and is not 1."""
    tensor = tf.convert_to_tensor(lines, tf.string)
    if tensor.shape.rank in (None, 1):
        return tensor
    raise ValueError(
        f"lines must have rank 1, not rank {tensor.shape.rank}; call batch() before map()"
    )


def known_rows(lines: Any) -> int | None:
    return None if lines.shape.rank is None else lines.shape[0]
