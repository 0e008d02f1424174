"""The tensors that the op gives, and how a model's inputs are matched to them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rowcast._outputs import Output

ROWS = "rows"

Shape = Sequence[int | str | None]


class Tensor(NamedTuple):
    name: str
    dtype: str
    shape: Shape
    field: str


def tensors_of(output: Output) -> Iterator[Tensor]:
    """Yield an output's tensors: indices, values, then row splits from the innermost out."""
    name = output.name
    if "bytes" in (output.dtype, output.index_dtype):
        raise ValueError(f"field {name!r} is bytes, and ONNX's strings are UTF-8; make it str")
    if not output.ragged:
        yield Tensor(name, output.dtype, [ROWS, *output.dims], name)
        return
    if output.index_dtype:
        yield Tensor(f"{name}_indices", output.index_dtype, [None], name)
    yield Tensor(f"{name}_values", output.dtype, [None, *output.item_dims], name)
    for level in reversed(range(output.ragged)):
        yield Tensor(f"{name}_row_splits{f'_{level}' if level else ''}", "int64", [None], name)


def fits(given: Shape, wanted: Shape) -> bool:
    """Whether two shapes match after the first dimension. A symbolic size in `wanted` fits any."""
    pairs = zip(given[1:], wanted[1:], strict=False)
    return len(given) == len(wanted) and all(not isinstance(b, int) or a == b for a, b in pairs)


def needs_column(given: Shape, wanted: Shape) -> bool:
    """Whether `[N]` must become `[N, 1]`, as skl2onnx's models want for each column."""
    return len(given) == 1 and fits([*given, 1], wanted)


def choose(tensors: list[Tensor], name: str, shape: Shape | None, is_alone: bool) -> Tensor:
    """Return the tensor with an input's name or, for a sole input, the only one that fits."""
    for tensor in tensors:
        if tensor.name == name:
            return tensor
    fitting = [
        tensor
        for tensor in tensors
        if shape is None or fits(tensor.shape, shape) or needs_column(tensor.shape, shape)
    ]
    if is_alone and 1 in (len(tensors), len(fitting)):
        return (fitting or tensors)[0]
    advice = "say which it takes with features=" if is_alone else "give its inputs those names"
    raise ValueError(
        f"the model has the input {name!r}, but the schema gives "
        f"{[tensor.name for tensor in tensors][:20]}; {advice}"
    )
