"""Decoding inside a model, so that serving takes the lines that training read."""

import math
import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from rowcast._errors import OnError, warn
from rowcast._outputs import Batch, Output
from rowcast._schema import Schema
from rowcast._serving import check_export, check_settled
from rowcast.tensorflow._decode import decode, decode_lines, unconverted
from rowcast.tensorflow._tensors import dtype_of


@keras.saving.register_keras_serializable(package="rowcast")
class Decode(keras.layers.Layer):
    """A Keras layer that decodes lines, shaped `[N]` or `[N, 1]`, to a dict of tensors.

    Import `rowcast.tensorflow` before loading a model that has this layer.

    Args:
        schema: The fields and the dialect, usually from `Schema.resolve`.
        on_error: "raise" stops at the earliest bad record. "skip" drops bad records and warns.
            "mask" keeps their rows, zeroed, and adds a bool output named "valid".
        portable: Whether to use only TensorFlow's own ops. They are slower, and give the same
            values.
        **layer_options: Passed on to `keras.layers.Layer`, such as `name`.

    Example:
        ```python
        import rowcast.tensorflow as rtf

        layer = rtf.Decode(schema.resolve("clicks.csv").without("y"))
        assert layer(["31,news"])["x"].shape == (1, 1)
        ```
    """

    def __init__(
        self,
        schema: Schema,
        *,
        on_error: OnError = "raise",
        portable: bool = False,
        **layer_options: Any,
    ) -> None:
        super().__init__(**layer_options)
        check_settled(schema)
        self.schema, self.on_error, self.portable = schema, on_error, portable
        self.supports_jit = False
        self._convert_input_args = False
        self._allow_non_tensor_positional_args = True
        # Whatever cannot be expressed is refused now.
        tf.function(self.call).get_concrete_function(tf.TensorSpec([None], tf.string))
        self.built = True

    @unconverted
    def call(self, lines: Any) -> Batch:
        lines = tf.convert_to_tensor(lines, tf.string)
        if lines.shape.rank == 2 and lines.shape[1] == 1:
            lines = lines[:, 0]
        return decode(lines, self.schema, on_error=self.on_error, portable=self.portable)

    def compute_output_spec(self, lines: Any) -> Batch:
        rows = None if self.on_error == "skip" else lines.shape[0]

        def spec_of(output: Output) -> Any:
            if not output.ragged:
                return keras.KerasTensor((rows, *output.dims), dtype_of(output).name)
            shape = (rows and rows * math.prod(output.dims), *output.shape[len(output.dims) :])
            ranks = {"ragged_rank": output.ragged} if output.item_dims else {}
            lists = partial(keras.KerasTensor, shape, ragged=True, **ranks)
            values = lists(dtype_of(output).name)
            return (lists(output.index_dtype), values) if output.index_dtype else values

        return {output.name: spec_of(output) for output in self.schema._outputs(self.on_error)}

    def get_config(self) -> dict[str, Any]:
        options = {"on_error": self.on_error, "portable": self.portable}
        return {**super().get_config(), "schema": self.schema.to_json(), **options}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Decode":
        return cls(**{**config, "schema": Schema.from_json(config["schema"])})


def _has_shape_of(field: Any, wanted: Any) -> bool:
    return isinstance(field, tf.Tensor) and field.shape[1:].is_compatible_with(wanted.shape[1:])


def _is_like(field: Any, other: Any) -> bool:
    return (
        isinstance(other, tf.Tensor) and _has_shape_of(field, other) and field.dtype == other.dtype
    )


def _inputs_for(model: Any, features: Batch, passed: list[str]) -> Any:
    """The fields that a model's inputs name, in their structure; else all of them."""
    wanted = getattr(model, "input", None) if getattr(model, "inputs", None) else None
    if isinstance(model, keras.Sequential) and wanted is None:
        wanted = getattr(model, "inputs", None)
    if wanted is None:
        return features

    def field(name: str) -> Any:
        if name not in features:
            raise ValueError(
                f"the model has the input {name!r}, but the schema's fields are {list(features)}"
            )
        return features[name]

    if isinstance(wanted, Mapping):
        return {name: field(name) for name in wanted}
    inputs = tf.nest.flatten(wanted)
    own = [name for name in features if name not in passed] or list(features)
    if len(inputs) == 1 and inputs[0].name not in features:
        fitting = [name for name in features if _has_shape_of(features[name], inputs[0])]
        fitting = [name for name in fitting if name in own] or fitting
        if len(fitting) == 1 or len(own) == 1:
            chosen = fitting[0] if len(fitting) == 1 else own[0]
            for name in passed:
                if name != chosen and _is_like(features[name], features[chosen]):
                    warn(
                        f"the model takes the field {chosen!r}, and not {name!r}, which is passed "
                        "through; say which it takes with features="
                    )
            return features[chosen]
        raise ValueError(
            f"the model has the input {inputs[0].name!r}, but the schema's fields are "
            f"{list(features)[:20]}; say which it takes with features="
        )
    return tf.nest.pack_sequence_as(wanted, [field(tensor.name) for tensor in inputs])


def export(
    model: Any,
    schema: Schema,
    path: str | os.PathLike[str],
    *,
    on_error: OnError = "raise",
    portable: bool = True,
    passthrough: Iterable[str] = (),
    features: str | None = None,
) -> None:
    """Write a SavedModel whose `serving_default` signature takes raw `lines`.

    Args:
        model: A Keras model or tf.Module that takes the decoded fields. Its outputs keep their
            names if they are a dict, and are otherwise `output_0`, `output_1` and so on.
        schema: The schema of a request's lines, usually `schema.resolve(files).without(label)`.
        path: The folder to write.
        on_error: With "raise", a bad line fails the whole request. With "mask", which needs
            `portable=False`, only that line fails, and the output `valid` says which lines were
            good.
        portable: Whether to use only TensorFlow's own ops, so that the server does not need
            rowcast's op library.
        passthrough: Fields to return beside the predictions, such as a request's id.
        features: The field that a model with one input takes, as given to `rtf.dataset`. It is
            needed only if several fields have that input's shape.

    Example:
        ```python
        import keras

        import rowcast.tensorflow as rtf

        model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
        rtf.export(model, schema.resolve("clicks.csv").without("y"), "exported")
        ```
    """
    passed = check_export(schema, on_error, passthrough, features)

    @unconverted
    def serve(lines: Any) -> dict[str, Any]:
        fields = decode_lines(lines, schema, on_error, portable, is_request=True)
        valid = {"valid": fields.pop("valid")} if on_error == "mask" else {}
        result = model(_inputs_for(model, fields, passed) if features is None else fields[features])
        if not isinstance(result, Mapping):
            result = {f"output_{i}": tensor for i, tensor in enumerate(tf.nest.flatten(result))}
        if clash := [name for name in passed if name in result]:
            raise ValueError(f"the model has an output named {clash[0]!r} too; rename the field")
        return {**result, **{name: fields[name] for name in passed}, **valid}

    function = tf.function(serve).get_concrete_function(tf.TensorSpec([None], tf.string, "lines"))
    module = tf.Module()
    # Only what the graph captures is saved, so the optimizer's state is left behind.
    module.weights = list(function.variables)
    module.resources = _tables_of(model)
    tf.saved_model.save(module, os.fspath(path), signatures={"serving_default": function})


def _tables_of(model: Any) -> list[Any]:
    """The lookup tables of a model's own preprocessing layers."""
    if isinstance(model, keras.Layer):
        holders = list(model._flatten_layers())
    else:
        holders = [model, *getattr(model, "submodules", ())]
    return [
        value
        for holder in holders
        for value in getattr(holder, "__dict__", {}).values()
        if isinstance(value, tf.saved_model.experimental.TrackableResource)
    ]
