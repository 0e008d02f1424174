import gzip
import zlib

import pytest
import tensorflow as tf

import rowcast.tensorflow as rtf
from helpers import flat, ids, plain

NAMES = ["id", "big", "x", "name", "gap"]


def rows(start, stop):
    return "".join(
        f'{i},{2**40 + i},{i / 4 if i % 3 else "?"},"a,\n{i}",\r\n' for i in range(start, stop)
    )


def table(start, stop):
    return ",".join(NAMES) + "\n" + rows(start, stop)


def check(pattern, **options):
    options = {"batch_size": 4, "num_epochs": 1, "shuffle": False, **options}
    ours = rtf.make_csv_dataset(pattern, **options)
    theirs = tf.data.experimental.make_csv_dataset(pattern, **options)
    assert repr(ours.element_spec) == repr(theirs.element_spec)
    found, expected = (
        [[t.numpy().tolist() for t in tf.nest.flatten(b)] for b in d.take(30)]
        for d in (ours, theirs)
    )
    assert found == expected != []


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"na_value": "?", "label_name": "x"},
        {"num_epochs": 3},
        {"num_epochs": None},
        {"select_columns": ["name", 0]},
        {"column_names": list("abcde")},
        {"column_defaults": [tf.int64, tf.float64, "none", tf.string, [2.5]]},
        {"num_parallel_reads": 2, "num_epochs": 2},
        {"column_defaults": [[0], tf.int64, [0.0], "", ""], "ignore_errors": True},
        {"column_defaults": [[0], tf.int64, [0.0], "", ""], "ignore_errors": True, "batch_size": 1},
        {"num_rows_for_inference": 1, "na_value": "?"},
    ],
)
def test_equals_tensorflow(write, tmp_path, options):
    for start, stop in ((0, 7), (7, 9), (9, 22)):
        write(table(start, stop))
    check(f"{tmp_path}/*.csv", **options)


def test_other_kinds_of_file(write):
    check(write(gzip.compress(table(0, 9).encode())), compression_type="GZIP")
    given = {"column_names": NAMES, "column_defaults": [""] * 5, "header": False}
    check(write(zlib.compress(rows(0, 9).encode())), compression_type="ZLIB", **given)
    check(write('a;b\n"1; 2\n;\n'), field_delim=";", use_quote_delim=False)
    check(write(b"\xe9,b\n\xe9,nan\n"), encoding="latin-1")
    check(write(b"a\n" + b"x\n" * 110 + b"\xe9\n"))
    check(write("a\n1\n\n2\n\n"), column_defaults=[[5]])
    check(write("a,b,c\n1,2,3\n4\n5,6,7,8\n"), column_defaults=[[0]], select_columns=[0])


def test_shuffling_repeats_with_a_seed_and_checkpoints(write, tmp_path):
    path = write(table(0, 100))

    def dataset(seed):
        return rtf.make_csv_dataset(path, 30, shuffle_seed=seed, num_epochs=2)

    order = flat(ids(dataset(1)))
    assert flat(ids(dataset(1))) == order != flat(ids(dataset(2)))
    assert order[:100] != order[100:]
    assert sorted(order[:100]) == sorted(order[100:]) == list(range(100))
    first, second = iter(dataset(1)), iter(dataset(1))
    next(first)
    tf.train.Checkpoint(batches=second).read(
        tf.train.Checkpoint(batches=first).write(str(tmp_path / "saved"))
    )
    assert flat(ids(second)) == order[30:]


def test_where_tensorflow_fails_or_corrupts(write):
    def read(data, **options):
        dataset = rtf.make_csv_dataset(write(data), 999, num_epochs=1, shuffle=False, **options)
        return [plain(batch) for batch in dataset]

    assert read('\ufeff"a",b\n\n1,2\n\n') == [{"a": [1], "b": [2]}]
    assert read("a,b\n,2\n", column_defaults=[7, 1.0]) == [{"a": [7], "b": [2]}]
    with pytest.raises(tf.errors.DataLossError, match="truncated"):
        read(gzip.compress(table(0, 50_000).encode())[:-20], compression_type="GZIP")
    with pytest.warns(UserWarning, match="'id'.*float32.*18000000000000000001"):
        read("id\n18000000000000000001\n")
    with pytest.raises(
        tf.errors.InvalidArgumentError, match="line 102.*not a valid int32: 2.5.*column_defaults"
    ):
        read("a\n" + "1\n" * 100 + "2.5\n")


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ([], {}),
        ([""], {}),
        (["a,a\n"], {}),
        (["a\n", "b\n"], {}),
        (["a,b\n1\n"], {}),
        (["a\n1\n"], {"label_name": "z"}),
        (["a\n1\n"], {"select_columns": ["z"]}),
        (["a\n1\n"], {"select_columns": ["a", 0]}),
        (["a\n1\n"], {"header": False}),
        (["a\n1\n"], {"compression_type": "ZLIB"}),
    ],
)
def test_the_same_value_errors(write, tmp_path, files, options):
    for data in files:
        write(data)
    for make in (rtf.make_csv_dataset, tf.data.experimental.make_csv_dataset):
        with pytest.raises(ValueError):
            make(f"{tmp_path}/*.csv", 1, **options)
