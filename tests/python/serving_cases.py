"""Ways to decode lines as each host does, with results that can be compared."""

import ctypes

import numpy as np

import rowcast as rc
import rowcast.onnx
from rowcast.onnx._tensors import tensors_of


def flattened(batch):
    """The arrays in the order of the ops' outputs, each with its dtype."""

    def arrays(value):
        if isinstance(value, rc.Ragged | rc.Sparse):
            return [array for part in value for array in arrays(part)]
        return [np.asarray(value)]

    return [
        (str(array.dtype), array.tolist()) for value in batch.values() for array in arrays(value)
    ]


def decoding_only(schema, folder, on_error="raise"):
    """The file of a model that returns what it is given."""
    from onnx import helper

    def described(name, tensor):
        dtype = np.dtype(object if tensor.dtype == "str" else tensor.dtype)
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(dtype), tensor.shape
        )

    tensors = [tensor for output in schema._outputs("raise") for tensor in tensors_of(output)]
    graph = helper.make_graph(
        [helper.make_node("Identity", [each.name], [f"{each.name} again"]) for each in tensors],
        "same",
        [described(each.name, each) for each in tensors],
        [described(f"{each.name} again", each) for each in tensors],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    rowcast.onnx.export(model, schema, folder / "decoding.onnx", on_error=on_error)
    return folder / "decoding.onnx"


def session_of(model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.register_custom_ops_library(rowcast.onnx.library_path())
    return onnxruntime.InferenceSession(model if isinstance(model, bytes) else str(model), options)


def run_onnx(session, lines):
    return flattened(dict(enumerate(session.run(None, {"lines": np.array(lines, object)}))))


def decode_in_c(lines, schema):
    """A pyarrow batch, through the C interface."""
    import pyarrow as pa

    library, size = ctypes.CDLL(rowcast.onnx.library_path()), ctypes.c_size_t
    text, decoder = schema.to_json().encode(), ctypes.c_void_p()
    assert not library.rowcast_decoder_new(text, size(len(text)), 0, ctypes.byref(decoder))
    records = [line.encode() for line in lines]
    pointers, sizes = (
        (ctypes.c_char_p * len(lines))(*records),
        (size * len(lines))(*map(len, records)),
    )
    array, type = (ctypes.create_string_buffer(128) for _ in range(2))
    assert not library.rowcast_decoder_schema(decoder, type)
    assert not library.rowcast_decode(decoder, pointers, sizes, size(len(lines)), array)
    library.rowcast_decoder_free(decoder)
    return pa.RecordBatch._import_from_c(ctypes.addressof(array), ctypes.addressof(type))


def check_every_host(path, schema, folder, count=256):
    """On the first lines of a file whose records are one line each, and whose fields are dense."""
    import tensorflow as tf

    import rowcast.tensorflow as rtf
    from rowcast.torch import decode as torch_decode

    schema = schema.resolve(path)
    with open(path, newline="") as file:
        lines = file.readlines()[int(schema.header) :][:count]
    trained = next(iter(rc.Reader(path, schema, batch_size=count)))
    found = {
        "torch": torch_decode(lines, schema),
        "onnx": dict(
            zip(
                trained,
                session_of(decoding_only(schema, folder)).run(
                    None, {"lines": np.array(lines, object)}
                ),
                strict=True,
            )
        ),
    }
    in_c = decode_in_c(lines, schema)
    in_c.validate(full=True)
    found["c"] = {
        name: np.array(in_c[name].to_pylist(), array.dtype) for name, array in trained.items()
    }
    for portable in (False, True):
        rtf.export(lambda fields: fields, schema, folder / str(portable), portable=portable)
        served = tf.saved_model.load(str(folder / str(portable))).signatures["serving_default"]
        found[f"portable={portable}"] = served(lines=tf.constant(lines))

    def bits(tensor):
        array = np.asarray(tensor)
        if array.dtype != object:
            return array.dtype, array.shape, array.tobytes()
        return [text if isinstance(text, str) else text.decode() for text in array.flat]

    for host, batch in found.items():
        assert {name: bits(batch[name]) for name in trained} == {
            name: bits(array) for name, array in trained.items()
        }, host
