"""Lines to tensors."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import tensorflow as tf

from rowcast._errors import OnError
from rowcast._options import count_of
from rowcast._outputs import Batch
from rowcast._schema import Schema, check_schema
from rowcast.tensorflow._library import ops, run_with_schema
from rowcast.tensorflow._portable import decode_portably
from rowcast.tensorflow._tensors import as_lines, flat_types, known_rows, named_tensors

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Decorator(Protocol):
    def __call__(self, function: _Function, /) -> _Function: ...


# AutoGraph has nothing to convert here, and tracing through it is slow.
unconverted: _Decorator = tf.autograph.experimental.do_not_convert


@unconverted
def decode(
    lines: Any, schema: Schema, *, on_error: OnError = "raise", portable: bool = False
) -> Batch:
    """Decode lines to tensors, eagerly or in a graph.

    A bad record raises `tf.errors.InvalidArgumentError`, unless `on_error` says otherwise.

    Args:
        lines: A string tensor of rank 1.
        schema: The fields and the dialect. Nothing is detected.
        on_error: "raise" stops at the earliest bad record. "skip" drops bad records and warns.
            "mask" keeps their rows, zeroed, and adds a bool output named "valid".
        portable: Whether to use only TensorFlow's own ops. They are slower, and give the same
            values.

    Returns:
        A dict from each field's name to a tensor. A `List` with no `length` is a `tf.RaggedTensor`,
        and `Pairs` with no `width` is a tuple of two: the indices and the values.

    Example:
        ```python
        import rowcast.tensorflow as rtf

        assert rtf.decode(["1,2"], rc.Schema({"x": rc.Number([0, 1])}))["x"].shape == (1, 2)
        ```
    """
    return decode_lines(lines, schema, on_error, portable, is_request=False)


def decode_lines(
    lines: Any, schema: Schema, on_error: OnError, portable: bool, is_request: bool
) -> Batch:
    """Decode lines. With `is_request`, they may come from anyone, so their size is limited."""
    outputs = check_schema(schema)._outputs(on_error)
    lines = as_lines(lines)
    if portable:
        return decode_portably(lines, schema, on_error, is_request)
    attributes = {
        "on_error": on_error,
        "output_types": flat_types(outputs),
        "is_request": is_request,
    }
    flat = run_with_schema("rowcast_decode", schema, lines, **attributes)
    return named_tensors(outputs, flat, None if on_error == "skip" else known_rows(lines))


@unconverted
def fextract(lines: Any, num_features: int = 1976) -> tuple[Any, Any, Any]:
    """Decode lines of features, a label and a weight: `0,1,1,0,1,5` or, packed, `0110,1,5`.

    Args:
        lines: A string tensor of rank 1.
        num_features: The number of features in each line.

    Returns:
        The float32 features `[N, num_features]`, label `[N, 1]` and weight `[N, 1]`.

    Example:
        ```python
        import rowcast.tensorflow as rtf

        feature, label, weight = rtf.fextract(["0110,1,5"], num_features=4)
        assert feature.numpy().tolist() == [[0, 1, 1, 0]]
        ```
    """
    num_features = count_of("num_features", num_features, 1, 999_998)
    feature, label, weight = ops.fextract(as_lines(lines), num_features=num_features)
    feature.set_shape([None, num_features])
    return feature, label, weight
