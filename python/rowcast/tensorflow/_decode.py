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
    """Decode a rank-1 tensor of records to a dict of tensors. Row i answers line i.

    Args:
        on_error: "raise" gives an InvalidArgumentError for the earliest bad record; "skip" drops
            it and warns; "mask" keeps its row, zeroed, and adds a bool tensor named "valid".
        portable: Use only stock TensorFlow ops. They are slower, and give the same values.
    """
    return decode_lines(lines, schema, on_error, portable, is_request=False)


def decode_lines(
    lines: Any, schema: Schema, on_error: OnError, portable: bool, is_request: bool
) -> Batch:
    """A request may come from anyone, so one that is past the limits is refused."""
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

    Returns:
        float32 feature [N, num_features], label [N, 1] and weight [N, 1].
    """
    num_features = count_of("num_features", num_features, 1, 999_998)
    feature, label, weight = ops.fextract(as_lines(lines), num_features=num_features)
    feature.set_shape([None, num_features])
    return feature, label, weight
