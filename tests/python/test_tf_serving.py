import keras
import numpy as np
import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import plain

FIELDS = {"x": rc.Number([0, 1], default=0), "w": rc.Vocab(2, ["a", "b"]), "t": rc.Text(2)}
SCHEMA = rc.Schema(FIELDS, delimiter=",", trim=False)
LINES = ["1,2,a", ",0.5,z\n"]


@pytest.fixture(autouse=True)
def same_weights():
    keras.utils.set_random_seed(0)


def head(x, w):
    embedded = keras.layers.Embedding(3, 2)(w)
    return keras.layers.Dense(1)(
        keras.layers.Dropout(0.5)(keras.layers.Concatenate()([x, embedded]))
    )


def served(path, lines):
    loaded = tf.saved_model.load(str(path))
    return loaded.signatures["serving_default"](lines=tf.constant(lines))


@pytest.mark.parametrize("portable", [False, True])
def test_the_layer_survives_saving(tmp_path, portable):
    lines = keras.Input((), dtype="string")
    features = rtf.Decode(SCHEMA, portable=portable)(lines)
    model = keras.Model(lines, head(features["x"], features["w"]))
    model.compile("sgd", "mse")
    model.fit(tf.constant(LINES), np.zeros(2), verbose=0)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.layers[1].schema == SCHEMA
    np.testing.assert_allclose(
        loaded.predict(tf.constant(LINES), verbose=0), model(tf.constant(LINES)), 1e-6
    )


def test_the_layer_gives_ragged_lists():
    layer = rtf.Decode(rc.Schema({"l": rc.List(rc.Number(0), "|")}, delimiter=","))
    lines = keras.Input((1,), dtype="string")
    assert plain(keras.Model(lines, layer(lines))(tf.constant([["1|2"], [""]]))) == {
        "l": [[1, 2], []]
    }


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.lookup, self.dense = keras.layers.StringLookup(vocabulary=["a"]), keras.layers.Dense(1)

    def call(self, features):
        return self.dense(features["x"]) + tf.cast(self.lookup(features["t"]), tf.float32)[:, None]


@pytest.mark.parametrize("kind", ["dict", "list", "sequential", "subclassed"])
def test_a_portable_export_has_none_of_our_ops(tmp_path, kind):
    x, w = keras.Input((2,), name="x"), keras.Input((), dtype="int64", name="w")
    features, schema = rtf.decode(LINES, SCHEMA), SCHEMA
    if kind == "dict":
        model, inputs = keras.Model({"x": x, "w": w}, head(x, w)), {k: features[k] for k in "xw"}
    elif kind == "list":
        model, inputs = keras.Model([w, x], head(x, w)), [features["w"], features["x"]]
    elif kind == "sequential":
        model, inputs = keras.Sequential([keras.layers.Dense(1)]), features["x"]
        schema = rc.Schema({"x": FIELDS["x"]}, delimiter=",", width=3)
    else:
        model, inputs = Subclassed(), features
    expected = model(inputs)
    rtf.export(model, schema, tmp_path)
    assert b"Rowcast" not in (tmp_path / "saved_model.pb").read_bytes()
    np.testing.assert_allclose(served(tmp_path, LINES)["output_0"], expected, 1e-6)


def test_in_a_native_export_a_bad_line_fails_alone(tmp_path):
    def model(features):
        return {"sum": tf.reduce_sum(features["x"], 1)}

    rtf.export(model, SCHEMA, tmp_path, on_error="mask", portable=False)
    assert plain(served(tmp_path, ["oops", *LINES])) == {
        "sum": [0, 3, 0.5],
        "valid": [False, True, True],
    }


def test_an_unsettled_schema_is_refused(write, tmp_path):
    unsettled = rc.Schema(FIELDS)
    with pytest.raises(ValueError, match="delimiter, trim, decimal.*resolve"):
        rtf.Decode(unsettled)
    with pytest.raises(ValueError, match="resolve"):
        rtf.export(keras.Sequential(), unsettled, tmp_path)
    layer = rtf.Decode(unsettled.resolve(write("1,5; 2; b\n")))
    assert plain(layer(tf.constant(["1,5; 2; b"]))) == {"x": [[1.5, 2]], "w": [2], "t": [b"b"]}


def test_a_sequential_model_trained_on_one_field_exports_with_no_glue(write, tmp_path):
    path = write("id,y,a,b\n" + "".join(f"u{i},{i % 2},{i},1\n" for i in range(9)))
    schema = rc.Schema({"id": rc.Hash("id", 9), "y": rc.Number("y"), "x": rc.Number(["a", "b"])})
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(rtf.dataset(path, schema, batch_size=4, label="y", features="x"), verbose=0)
    expected = model(np.array([[3.0, 1]]))
    requests = schema.resolve(path).without("y")
    rtf.export(model, requests, tmp_path / "a")
    np.testing.assert_allclose(served(tmp_path / "a", ["u,3,1"])["output_0"], expected, 1e-6)

    alike = requests.replace({"z": rc.Number(["b", "a"])}, format="jsonl")
    with pytest.raises(ValueError, match="features="):
        rtf.export(model, alike, tmp_path / "b", portable=False)
    with pytest.warns(UserWarning, match="takes the field 'z', and not 'x'"):
        rtf.export(model, alike, tmp_path / "b", portable=False, passthrough=["x"])
    rtf.export(model, requests, tmp_path / "c", passthrough=["x"])
    np.testing.assert_allclose(served(tmp_path / "c", ["u,3,1"])["output_0"], expected, 1e-6)
    rtf.export(model, alike, tmp_path / "b", portable=False, features="x")
    np.testing.assert_allclose(
        served(tmp_path / "b", ['{"b": 1, "a": 3}'])["output_0"], expected, 1e-6
    )


@pytest.mark.parametrize("portable", [False, True])
def test_a_request_past_the_limits_is_refused_and_the_next_works(portable, tmp_path):
    schema = rc.Schema({"x": rc.Number(range(2000))}, delimiter=",")
    rtf.export(lambda fields: tf.reduce_sum(fields["x"], 1), schema, tmp_path, portable=portable)
    serve = tf.saved_model.load(str(tmp_path)).signatures["serving_default"]
    for lines, said in (
        ([""] * 40_000, "40000 lines, and the limit for this schema is"),
        (["1" * (65 << 20)], "64 MiB of text"),
        (["," * (9 << 20)], "expected 2000 fields"),
        ([np.random.default_rng(0).bytes(9999)], "line 1 of the batch"),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError, match=said):
            serve(lines=tf.constant(lines))
        assert plain(serve(lines=tf.constant(["1," * 1999 + "1"]))) == {"output_0": [2000]}
