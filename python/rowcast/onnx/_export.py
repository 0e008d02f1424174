"""Puts decoding in front of an ONNX model."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from rowcast import _core
from rowcast._errors import OnError, warn
from rowcast._extras import require
from rowcast._schema import Schema
from rowcast._serving import check_export
from rowcast.onnx._tensors import ROWS, Shape, Tensor, choose, fits, needs_column, tensors_of

# Saved models refer to these names, so they must not change.
_DOMAIN, _OP, _OPSET = "ai.rowcast", "Decode", 1
_OWN = "rowcast/"
# Larger weights go in a file of their own, since a protobuf message is limited to 2 GiB.
_LARGEST_INLINE = 1 << 30


def library_path() -> str:
    """Return the path of the library that holds rowcast's op for ONNX Runtime.

    Pass it to `SessionOptions.register_custom_ops_library`. The same file is the C library.

    Example:
        ```python
        import onnxruntime

        import rowcast.onnx

        onnxruntime.SessionOptions().register_custom_ops_library(rowcast.onnx.library_path())
        ```
    """
    return str(Path(_core.__file__).with_name("librowcast_c.so"))


def export(
    model: Any,
    schema: Schema,
    path: str | os.PathLike[str],
    *,
    on_error: OnError = "raise",
    passthrough: Iterable[str] = (),
    features: str | None = None,
) -> None:
    """Write an ONNX model whose only input is `lines`, a vector of strings.

    Each input of `model` is fed by the field of the same name. If the model has one input and no
    field has its name, it is fed by the only field of its shape. A ragged field `ids` feeds the
    inputs `ids_values` and `ids_row_splits`.

    Args:
        model: An `onnx.ModelProto`, its file, or what `torch.onnx.export` returns. It is not
            changed.
        schema: The schema of a request's lines, usually `schema.resolve(files).without(label)`.
        path: The file to write.
        on_error: With "raise", a bad line fails the whole request. With "mask", only that line
            fails, and the output `valid` says which lines were good.
        passthrough: Fields to return beside the model's outputs, such as a request's id.
        features: The field that a model with one input takes. It is needed only if several fields
            have that input's shape.

    Raises:
        ValueError: If an input has no field, or another type or shape than its field.

    Example:
        ```python
        import skl2onnx
        from sklearn.linear_model import LinearRegression

        import rowcast.onnx

        data = rc.read("clicks.csv", schema)
        model = skl2onnx.to_onnx(LinearRegression().fit(data["x"], data["y"]), data["x"])
        rowcast.onnx.export(model, schema.resolve("clicks.csv").without("y"), "model.onnx")
        ```
    """
    require("onnx", "onnx")
    import onnx
    from onnx import helper

    passed = check_export(schema, on_error, passthrough, features)
    passed += ["valid"] * (on_error == "mask")
    tensors = [tensor for output in schema._outputs(on_error) for tensor in tensors_of(output)]
    by_name = {tensor.name: tensor for tensor in tensors}
    if len(by_name) < len(tensors):
        raise ValueError("a field is named like the values or row splits of another; rename it")
    model = _copy_of(model)
    graph = model.graph
    weights = {weight.name for weight in graph.initializer}
    inputs = [each for each in graph.input if each.name not in weights]
    _check_names_are_free(graph, ["lines", *passed], inputs)

    own = [_OWN + tensor.name for tensor in tensors]
    attributes = {"schema": schema.to_json(), "on_error": on_error}
    nodes = [helper.make_node(_OP, ["lines"], own, _OWN + _OP, domain=_DOMAIN, **attributes)]
    sources = {name: by_name[name] for name in passed}
    rows: int | str = ROWS
    for each in inputs:
        tensor = sources[each.name] = _source_of(each, tensors, passed, features, len(inputs) == 1)
        shape = _shape_of(each)
        if shape and tensor.shape[0] == ROWS and isinstance(shape[0], int):
            rows = shape[0]
            warn(
                f"the model's input {each.name!r} takes batches of exactly {rows}; to serve any "
                "number of lines, export it with a dynamic first dimension"
            )
    wanted = {each.name: _shape_of(each) for each in inputs}
    for name, tensor in sources.items():
        op = "Flatten" if needs_column(tensor.shape, wanted.get(name) or []) else "Identity"
        nodes.append(helper.make_node(op, [_OWN + tensor.name], [name], f"{_OWN}to/{name}"))

    graph.value_info.extend(map(_describe, own, tensors))
    graph.output.extend(_describe(name, by_name[name]) for name in passed)
    lines = helper.make_tensor_value_info("lines", onnx.TensorProto.STRING, [rows])
    _replace(graph.input, [lines, *(each for each in graph.input if each.name in weights)])
    _replace(graph.node, [*nodes, *graph.node])
    if not any(opset.domain in ("", "ai.onnx") for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("", 13))
    model.opset_import.append(helper.make_opsetid(_DOMAIN, _OPSET))
    _save(model, Path(path))


def _copy_of(model: Any) -> Any:
    import onnx

    if isinstance(model, str | os.PathLike):
        return onnx.load(model)
    given = getattr(model, "model_proto", model)
    if not isinstance(given, onnx.ModelProto):
        raise TypeError(
            f"model must be an ONNX model or its file, not {type(model).__name__}; "
            "convert it with torch.onnx, skl2onnx or onnxmltools first"
        )
    copy = onnx.ModelProto()
    copy.CopyFrom(given)
    return copy


def _check_names_are_free(graph: Any, names: list[str], inputs: list[Any]) -> None:
    taken = {name for node in graph.node for name in node.output}
    taken |= {weight.name for weight in graph.initializer}
    taken |= {"lines"} & {each.name for each in inputs}
    if clash := [name for name in names if name in taken]:
        raise ValueError(
            f"the model has a tensor named {clash[0]!r} already; rename it or the field"
        )


def _source_of(
    wanted: Any, tensors: list[Tensor], passed: list[str], features: str | None, is_alone: bool
) -> Tensor:
    name, shape = wanted.name, _shape_of(wanted)
    if features is not None and not is_alone:
        raise ValueError("features= is for a model with one input; name the inputs as the fields")
    offered = [tensor for tensor in tensors if features in (None, tensor.field)]
    # Leave out a passed-through field, such as an id, unless it has the input's name or type.
    offered = [
        tensor
        for tensor in offered
        if tensor.name == name
        or tensor.name not in passed
        or wanted.type.tensor_type.elem_type == _type_of(tensor.dtype)
    ] or offered
    tensor = choose(offered or tensors, name, shape, is_alone)
    if wanted.type.tensor_type.elem_type != _type_of(tensor.dtype):
        raise ValueError(
            f"the model's input {name!r} is {_dtype_of(wanted)}, but field {tensor.field!r} gives "
            f"{tensor.dtype}; change the field's dtype, or convert the model with that type"
        )
    if shape is not None and not (fits(tensor.shape, shape) or needs_column(tensor.shape, shape)):
        raise ValueError(
            f"the model's input {name!r} has the shape {list(shape)}, but field {tensor.field!r} "
            f"gives {list(tensor.shape)}; check its columns, and schema.without() for the label"
        )
    if shape and tensor.shape[0] is None and isinstance(shape[0], int):
        raise ValueError(
            f"the model's input {name!r} has exactly {shape[0]} items, but field {tensor.field!r} "
            "is ragged; export the model with a dynamic first dimension for it"
        )
    return tensor


def _shape_of(value: Any) -> Shape | None:
    """Return a model input's shape, or None if the model does not declare it."""
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return None
    return [
        size.dim_value if size.dim_value > 0 else size.dim_param or None
        for size in tensor.shape.dim
    ]


def _type_of(dtype: str) -> int:
    from onnx import helper

    return int(helper.np_dtype_to_tensor_dtype(np.dtype(object if dtype == "str" else dtype)))


def _dtype_of(value: Any) -> str:
    from onnx import helper

    if not value.type.HasField("tensor_type"):
        return "no tensor"
    dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
    return "str" if dtype == np.dtype(object) else str(dtype)


def _describe(name: str, tensor: Tensor) -> Any:
    from onnx import helper

    return helper.make_tensor_value_info(name, _type_of(tensor.dtype), tensor.shape)


def _replace(repeated: Any, items: list[Any]) -> None:
    """Replace a repeated field's items. `items` may include old ones, so it is copied first."""
    count = len(repeated)
    repeated.extend(items)
    del repeated[:count]


def _save(model: Any, path: Path) -> None:
    import onnx

    is_large = sum(len(weight.raw_data) for weight in model.graph.initializer) > _LARGEST_INLINE
    weights = path.with_name(f"{path.name}.data")
    if is_large:
        weights.unlink(missing_ok=True)  # ONNX would append to it.
    onnx.save(model, path, save_as_external_data=is_large, location=weights.name)
