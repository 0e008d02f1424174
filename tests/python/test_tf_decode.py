from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import plain

SCHEMA = rc.Schema(
    {
        "n": rc.Number(0, "uint16"),
        "m": rc.Number([1, 0], "float16"),
        "t": rc.Text(2),
        "l": rc.List(rc.Number(3, "int64"), "|"),
    }
)
LONG = "longer than a string that fits in its own element"
LINES = ["1,0.5,a,4|9", f"2,-1,{LONG},"]
EXPECTED = {"n": [1, 2], "m": [[0.5, 1], [-1, 2]], "t": [b"a", LONG.encode()], "l": [[4, 9], []]}


def test_eagerly_in_a_function_in_a_parallel_map_and_in_a_saved_model(tmp_path):
    decode = partial(rtf.decode, schema=SCHEMA)
    assert plain(decode(LINES)) == EXPECTED
    assert decode(tf.constant([], tf.string))["m"].shape == (0, 2)

    lines = tf.data.Dataset.from_tensor_slices(LINES * 200).batch(2)
    mapped = lines.map(decode, num_parallel_calls=4)
    assert mapped.element_spec["m"] == tf.TensorSpec([None, 2], tf.float16)
    assert [plain(batch) for batch in mapped] == [EXPECTED] * 200

    module = tf.Module()
    module.decode = tf.function(lambda x: decode(x), [tf.TensorSpec([None], tf.string)])
    tf.saved_model.save(module, str(tmp_path))
    loaded = tf.saved_model.load(str(tmp_path))
    assert plain(loaded.decode(LINES)) == EXPECTED
    assert loaded.decode.concrete_functions[0].structured_outputs["m"].shape.as_list() == [None, 2]


def test_errors_are_numpys_with_tensorflows_class(capfd):
    lines = [*LINES, b"3,\xff\x00,a,"]
    with pytest.raises(rc.DecodeError) as ours:
        rc.decode(lines, SCHEMA)
    with pytest.raises(tf.errors.InvalidArgumentError) as theirs:
        rtf.decode(lines, SCHEMA)
    assert str(ours.value) in theirs.value.message
    assert plain(rtf.decode(lines, SCHEMA, on_error="mask"))["valid"] == [True, True, False]
    assert plain(rtf.decode(lines, SCHEMA, on_error="skip")) == EXPECTED
    assert "skipped 1 bad record" in capfd.readouterr().err


def test_subnormals_survive_tensorflows_threads():
    schema = rc.Schema({"x": rc.Number([0, 1], default=1e-44)})
    lines = tf.data.Dataset.from_tensors(["1e-45,"])
    (batch,) = lines.map(lambda x: rtf.decode(x, schema))
    assert batch["x"].numpy().view(np.int32).tolist() == [[1, 7]]


@pytest.mark.parametrize("decode", [partial(rtf.decode, schema=SCHEMA), rtf.fextract])
def test_input_must_have_rank_one(decode):
    with pytest.raises(ValueError, match="rank 1"):
        tf.data.Dataset.from_tensor_slices(LINES).map(decode)
    unknown = tf.function(lambda x: decode(x), [tf.TensorSpec(None, tf.string)])
    with pytest.raises(tf.errors.InvalidArgumentError, match="rank 1, not rank 2"):
        unknown([LINES])


def test_fextract_in_a_pipeline(write):
    table = np.random.default_rng(0).integers(10, size=(300, 1978))
    table[:, -1] *= 111
    path = write("".join(",".join(map(str, row)) + "\n" for row in table))
    batches = tf.data.TextLineDataset(path).batch(128).map(rtf.fextract)
    assert [spec.shape.as_list() for spec in batches.element_spec] == [
        [None, 1976],
        [None, 1],
        [None, 1],
    ]
    np.testing.assert_array_equal(np.concatenate([tf.concat(parts, 1) for parts in batches]), table)


def test_fextract_takes_both_forms_and_any_number():
    ops = tf.load_op_library(rtf.library_path())
    lines = ["0,1,1,0,1,5", "0110,1,5\r\n", "12,-0.5,1e2,0,0.25,1500"]
    for parts in (rtf.fextract(lines, 4), ops.fextract(lines, num_features=4)):
        assert [part.numpy().tolist() for part in parts] == [
            [[0, 1, 1, 0], [0, 1, 1, 0], [12, -0.5, 100, 0]],
            [[1], [1], [0.25]],
            [[5], [5], [1500]],
        ]
    for bad, message in [
        ("011,1,5", "expected 4 digits"),
        ("0,1,1,1,5", "expected 6 fields"),
        ("", "found 1"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=f"record 3.*{message}"):
            rtf.fextract([*lines, bad], 4)
    with pytest.raises(ValueError, match="rank 1"):
        tf.function(ops.fextract).get_concrete_function(tf.TensorSpec([], tf.string))


@given(st.lists(st.binary(max_size=70), min_size=1), st.integers(1, 2**63 - 1))
def test_hash_equals_tensorflows(cells, buckets):
    lines = [b'"' + cell.replace(b'"', b'""') + b'"' for cell in cells]
    found = rtf.decode(lines, rc.Schema({"x": rc.Hash([0, 0], [buckets, 1024])}))["x"]
    expected = [tf.strings.to_hash_bucket_fast(cells, count) for count in (buckets, 1024)]
    np.testing.assert_array_equal(found, tf.stack(expected, 1))


@pytest.mark.parametrize("oov", [1, 3])
def test_vocab_equals_keras(oov):
    words = [f"{i}é" * (i % 9) or str(i) for i in range(500)]
    lookup = keras.layers.StringLookup(vocabulary=words[::2], num_oov_indices=oov)
    cells = [*words, "", "[UNK]"]
    for vocabulary in (words[::2], lookup.get_vocabulary()):
        schema = rc.Schema({"x": rc.Vocab(0, vocabulary, oov_buckets=oov)})
        np.testing.assert_array_equal(rtf.decode(cells, schema)["x"], lookup(tf.constant(cells)))
