"""Decoding inside a model, so that serving takes the lines that training read."""

import math
import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from rowcast._errors import OnError
from rowcast._outputs import Batch, Output
from rowcast._schema import Schema, check_schema
from rowcast._tokenizers import IN_PYTHON
from rowcast.tensorflow._decode import decode, unconverted
from rowcast.tensorflow._tensors import dtype_of


def _check_settled(schema: Schema) -> None:
    """Refuse a schema with an option that training could have detected otherwise."""
    for name, bound in check_schema(schema)._tokenizers.items():
        if bound.native.description().startswith(IN_PYTHON):
            raise ValueError(
                f"field {name!r} is a Chat, or has a tokenizer that is not byte-level BPE, so it "
                "needs Python, which a saved model lacks; tokenise before the model"
            )
    if schema.format not in (None, "csv"):
        return
    kinds = {field["type"] for field in schema._stored["fields"]}
    matters = {
        "delimiter": True,
        "trim": bool(kinds - {"number", "digits", "time"}),
        "decimal": "number" in kinds and schema.delimiter != ",",
    }
    if unset := [name for name in matters if matters[name] and getattr(schema, name) is None]:
        raise ValueError(
            f"the schema leaves {', '.join(unset)} to be detected, and lines get no detection; "
            "use schema.resolve(training_files), or set each"
        )


@keras.saving.register_keras_serializable(package="rowcast")
class Decode(keras.layers.Layer):
    """A Keras layer from a batch of lines, shaped [N] or [N, 1], to a dict of tensors.

    `import rowcast.tensorflow` before loading a model that has one.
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
        _check_settled(schema)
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
    if len(inputs) == len(own) == 1 and inputs[0].name not in features:
        return features[own[0]]
    return tf.nest.pack_sequence_as(wanted, [field(tensor.name) for tensor in inputs])


def export(
    model: Any,
    schema: Schema,
    path: str | os.PathLike[str],
    *,
    on_error: OnError = "raise",
    portable: bool = True,
    passthrough: Iterable[str] = (),
) -> None:
    """Write a SavedModel whose `serving_default` signature takes raw `lines`.

    Args:
        model: A Keras model or tf.Module that takes the decoded fields. Its outputs keep their
            names if they are a dict, and are otherwise `output_0`, `output_1` and so on.
        schema: For the lines of a request: usually `schema.resolve(files).without(label)`.
        on_error: With "mask", a bad line fails alone, and the output `valid` says which.
        portable: Use only stock ops, so that the host needs nothing of rowcast.
        passthrough: Fields to return beside the predictions, such as a request's id.
    """
    _check_settled(schema)
    if on_error == "skip":
        raise ValueError('with on_error="skip" answers would not line up with lines; use "mask"')
    passed = [passthrough] if isinstance(passthrough, str) else list(passthrough)
    dense = [output.name for output in schema._outputs("raise") if not output.ragged]
    if unfit := [name for name in passed if name not in dense]:
        raise ValueError(
            f"passthrough takes fields that are not ragged, such as {dense[:20]}, not {unfit[0]!r}"
        )

    @unconverted
    def serve(lines: Any) -> dict[str, Any]:
        features = decode(lines, schema, on_error=on_error, portable=portable)
        valid = {"valid": features.pop("valid")} if on_error == "mask" else {}
        result = model(_inputs_for(model, features, passed))
        if not isinstance(result, Mapping):
            result = {f"output_{i}": tensor for i, tensor in enumerate(tf.nest.flatten(result))}
        if clash := [name for name in passed if name in result]:
            raise ValueError(f"the model has an output named {clash[0]!r} too; rename the field")
        return {**result, **{name: features[name] for name in passed}, **valid}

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
