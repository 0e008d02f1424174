import inspect

import pytest
import tensorflow as tf

import csv_cases
import rowcast.tensorflow as rtf

# Earlier releases parse floats with another library, whose corners differ.
RECENT = tuple(map(int, tf.__version__.split(".")[:2])) >= (2, 19)


@pytest.mark.skipif(not RECENT, reason="decode_csv has the grammar of TensorFlow 2.19 and later")
def test_the_same_bits_or_both_refuse():
    accepted = sum(csv_cases.check(*case) for case in csv_cases.cases(0, 10_000))
    assert 3000 < accepted < 8000


def test_signatures_are_tensorflows():
    def described(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    assert described(rtf.decode_csv) == described(tf.io.decode_csv)
    assert described(rtf.make_csv_dataset) == described(tf.data.experimental.make_csv_dataset)


@pytest.mark.parametrize("records", ["1,a", [], [["1,a", ",b"], ["3,", '4,"c,"']], [[[]]]])
def test_any_rank(records):
    assert csv_cases.check(records, [[7], "x"], {})


def test_wide_rows():
    rows = [
        ",".join(str((row * column) % 10 * 11 ** (column == row)) for column in range(300))
        for row in range(70)
    ]
    assert csv_cases.check([*rows, rows[0][1:]], [0.5] * 300, {"na_value": "NA"})
    assert csv_cases.check(rows, [0, 0.0] * 20 + [0] * 100, {"select_cols": list(range(140))})
    assert not csv_cases.check([*rows, rows[0] + "\n"], [0] * 300, {})


def test_defaults_known_only_at_run_time():
    @tf.function(
        input_signature=[tf.TensorSpec([None, 1], tf.string), tf.TensorSpec(None, tf.float32)]
    )
    def decode(records, default):
        first, _ = rtf.decode_csv(records, [default, ""])
        assert first.shape.as_list() == [None, 1]
        return first

    assert [decode([[",a"]], default).numpy().item() for default in (1.0, [2.0])] == [1, 2]
    for default, message in [
        ([], "Field 0 is required but missing in record 0!"),
        ([1.0, 2.0], "1 default per field"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            decode([[",a"]], default)
    assert "DecodeCSV" not in {
        op.type for op in decode.get_concrete_function().graph.get_operations()
    }


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize(
    ("defaults", "options"),
    [
        ([0], {"field_delim": ",,"}),
        ([[[0]]], {}),
        ([[0, 1]], {}),
        ([True], {}),
        ([tf.float32], {}),
        ([0, 0], {"select_cols": [1, 0]}),
        ([0], {"select_cols": [-1]}),
        ([0], {"select_cols": [0, 1]}),
        ([0], {"select_cols": []}),
    ],
)
def test_bad_arguments_raise_tensorflows_classes(defaults, options, traced):
    classes = []
    for decode in (rtf.decode_csv, tf.io.decode_csv):

        def call(decode=decode):
            return decode(["1"], defaults, **options)

        with pytest.raises((ValueError, TypeError, IndexError, tf.errors.OpError)) as caught:
            tf.function(call, autograph=False)() if traced else call()
        classes.append(caught.type)
    assert classes[0] is classes[1]
