import gc
import gzip
import os
import threading
from unittest import mock

import keras
import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import ID, bytes_read, eventually, flat, ids, numbered, plain, reading_threads


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop_remainder": True},
        {"shuffle": True, "seed": -3},
        {"shuffle": True, "shard": (1, 3)},
    ],
)
def test_equals_the_reader(write, options):
    paths = [write(numbered(700)), write(gzip.compress(numbered(1501, 700).encode()))]
    reader = rc.Reader(paths, ID, batch_size=100, **options)
    dataset = rtf.dataset(paths, ID, batch_size=100, **options)
    assert ids(dataset) == ids(reader)
    assert ids(rtf.dataset(paths, ID, batch_size=100, epoch=1, **options)) == ids(reader)
    assert dataset.element_spec["id"].shape.as_list() == [
        100 if "drop_remainder" in options else None
    ]
    indexed = "shuffle" in options
    assert dataset.cardinality() == (
        reader.num_batches() if indexed else tf.data.UNKNOWN_CARDINALITY
    )
    assert b"PyFunc" not in dataset._as_serialized_graph().numpy()


def test_each_pass_has_a_new_order_and_the_passes_repeat(write):
    path = write(numbered(500))

    def passes(global_seed):
        tf.random.set_seed(global_seed)
        dataset = rtf.dataset(path, ID, batch_size=100, shuffle=True)
        return [tuple(flat(ids(dataset))) for _ in range(3)]

    first = passes(1)
    assert len(set(first)) == 3
    assert passes(None) == first
    assert all(sorted(order) == list(range(500)) for order in first)


def test_keras_fits_on_label_and_weight_with_new_orders(write):
    path = write("".join(f"{i},{i % 2},1\n" for i in range(400)))
    schema = rc.Schema({"x": rc.Number([0]), "y": rc.Number(1), "w": rc.Number(2)})
    dataset = rtf.dataset(path, schema, batch_size=100, label="y", weight="w", shuffle=True)
    seen = []

    class Recording(keras.Model):
        def train_step(self, data):
            seen.append(data[0]["x"].numpy().ravel().tolist())
            return super().train_step(data)

    x = keras.Input((1,), name="x")
    model = Recording({"x": x}, keras.layers.Dense(1)(x))
    model.compile("adam", "mse", run_eagerly=True)
    model.fit(dataset, epochs=2, verbose=0, shuffle=False)
    assert seen[:4] != seen[4:]
    assert sorted(flat(seen[:4])) == sorted(flat(seen[4:])) == list(range(400))
    with pytest.raises(ValueError, match="no field named 'z'"):
        rtf.dataset(path, schema, batch_size=1, label="z")


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("shuffle", [False, True])
def test_iterators_checkpoint(write, tmp_path, shuffle, symbolic):
    path = write(numbered(1000))
    settings = tf.data.Options()
    # Prefetched batches are part of a checkpoint, and could reach the end of the epoch.
    settings.experimental_optimization.inject_prefetch = False
    settings.experimental_symbolic_checkpoint = symbolic

    def iterator(files=path, **options):
        dataset = rtf.dataset(files, ID, **{"batch_size": 100, "shuffle": shuffle, **options})
        return iter(dataset.repeat(3).with_options(settings))

    first = iterator()
    for _ in range(13):
        next(first)
    saved = tf.train.Checkpoint(batches=first).write(str(tmp_path / "saved"))

    def restored(*files, **options):
        second = iterator(*files, **options)
        tf.train.Checkpoint(batches=second).read(saved)
        return ids(second)

    assert restored() == ids(first)
    with pytest.raises(tf.errors.InvalidArgumentError, match="other files"):
        restored(write(numbered(1001, 1)))
    with pytest.raises(tf.errors.InvalidArgumentError, match="other options"):
        restored(batch_size=50)


def test_a_restored_stream_does_not_read_what_came_before(write, tmp_path):
    path = write(f"1,{'x' * 1000}\n" * 50_000)
    first, second = (iter(rtf.dataset(path, ID, batch_size=1000)) for _ in range(2))
    for _ in range(48):
        next(first)
    tf.train.Checkpoint(batches=second).read(
        tf.train.Checkpoint(batches=first).write(str(tmp_path / "saved"))
    )
    before = bytes_read()
    assert len(ids(second)) == 2
    assert bytes_read() - before < 10e6


def test_two_iterators_at_once_and_dropping_them(write):
    before = reading_threads()
    dataset = rtf.dataset(write(numbered(300_000)), ID, batch_size=10, threads=2)
    pairs = iter(tf.data.Dataset.zip((dataset, dataset.skip(1))))
    assert [ids(next(pairs)) for _ in range(2)][1] == [list(range(10, 20)), list(range(20, 30))]
    assert reading_threads() > before
    del pairs
    gc.collect()
    assert eventually(lambda: reading_threads() <= before)


@pytest.mark.parametrize("shuffle", [False, True])
def test_paths_with_a_scheme(shuffle):
    folder = f"ram://rowcast-{shuffle}"
    tf.io.write_file(f"{folder}/a.csv", numbered(100_000))
    tf.io.write_file(f"{folder}/b.csv", gzip.compress(numbered(100_100, 100_000).encode()))
    dataset = rtf.dataset(f"{folder}/*.csv", ID, batch_size=5000, shuffle=shuffle)
    assert sorted(flat(ids(dataset))) == list(range(100_100))
    for _ in range(5):
        next(iter(dataset.prefetch(9)))
    assert len(rc.read(f"{folder}/b.csv", ID)["id"]) == 100
    with pytest.raises(FileNotFoundError):
        rtf.dataset(f"{folder}/*.tsv", ID, batch_size=1)
    tf.io.gfile.remove(f"{folder}/b.csv")
    with pytest.raises(tf.errors.NotFoundError):
        list(dataset)


def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(numbered(250),)).start()
    assert flat(ids(rtf.dataset(pipe, ID, batch_size=100))) == list(range(250))


def test_bad_records_and_files(write, capfd):
    path = write("1,4|9\nx,1\n3,\n")
    schema = rc.Schema({"id": rc.Number(0), "l": rc.List(rc.Number(1), "|")})
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"{path}, line 2, column 0"):
        list(rtf.dataset(path, schema, batch_size=1))
    assert ids(rtf.dataset(path, schema, batch_size=1).ignore_errors()) == [[1], [3]]
    (batch,) = rtf.dataset(path, schema, batch_size=3, on_error="skip")
    assert plain(batch) == {"id": [1, 3], "l": [[4, 9], []]}
    assert "skipped 1 bad record" in capfd.readouterr().err
    with pytest.raises(tf.errors.DataLossError, match="truncated"):
        list(rtf.dataset(write(gzip.compress(numbered(99_999).encode())[:-9]), ID, batch_size=999))
    indexed = rtf.dataset(path, schema, batch_size=1, shuffle=True)
    write("1,2\n", path)
    with pytest.raises(tf.errors.DataLossError, match="changed"):
        list(indexed)


def test_with_an_index_a_service_worker_reads_only_its_own_batches(write, tmp_path):
    text = "".join(f"{i},{'x' * 400}\n" for i in range(200_000))
    path = write(text)
    rc.Reader(path, ID, batch_size=1, index=tmp_path).num_batches()
    # The service hands each worker some of the numbers of the dataset's range.
    numbers = tf.data.Dataset.range(0, 1000, 4)
    with mock.patch.object(tf.data.Dataset, "range", return_value=numbers):
        dataset = rtf.dataset(path, ID, batch_size=2000, index=tmp_path)
    before = bytes_read()
    assert [int(batch["id"][0]) for batch in dataset] == list(range(0, 200_000, 8000))
    assert bytes_read() - before < 0.45 * len(text)


def shards(path, **options):
    return [
        rtf.dataset(path, ID, batch_size=500, shuffle=True, shard=(rank, 2), **options)
        for rank in range(2)
    ]


def test_a_look_on_one_rank_loses_no_row(write):
    ranks = shards(write(numbered(30_000)))
    next(iter(ranks[0]))
    passes = [flat(flat(map(ids, ranks))) for _ in range(2)]
    assert passes[0] != passes[1]
    assert sorted(passes[0]) == sorted(passes[1]) == list(range(30_000))


def test_an_ignored_error_in_the_first_batch_costs_only_that_batch(write):
    text = numbered(30_000)
    first = ids(shards(write(text))[0].take(1))[0]
    bad = next(i for i in first if i % 5 and i > 10_000)
    ranks = shards(write(text.replace(f"\n{bad},c", "\nxxxxx,c")))
    found = flat(flat(ids(rank.ignore_errors()) for rank in ranks))
    assert sorted(found + first) == list(range(30_000))


def test_ignoring_errors_goes_on_after_a_broken_file(write):
    broken = write(gzip.compress(numbered(200_000, 1050).encode())[:-900])
    paths = [write(numbered(1050)), broken, write(numbered(201_000, 200_000))]
    dataset = rtf.dataset(paths, ID, batch_size=100).ignore_errors()
    found = flat(ids(dataset))
    assert found == [*range(len(found) - 1000), *range(200_000, 201_000)]
    assert len(found) > 2050
    os.remove(broken)
    assert ids(dataset) == []


def test_a_rewritten_file_gives_a_new_dataset_its_new_shape(write):
    schema = rc.Schema({"x": rc.Number(slice(None))})
    for width in (2, 3):
        path = write(",".join("1" * width) + "\n", "same.csv")
        (batch,) = rtf.dataset(path, schema, batch_size=1, shuffle=True)
        assert batch["x"].numpy().shape == (1, width)


def test_made_inside_a_function_or_a_graph(write, caplog):
    options = {"files": write(numbered(300)), "schema": ID, "batch_size": 100, "shuffle": True}
    reader = rc.Reader(**options)
    expected = ids(reader) + ids(reader)
    twice = tf.data.Dataset.range(2)
    assert ids(twice.flat_map(lambda _: rtf.dataset(**options)))[:3] == expected[:3]
    assert ids(twice.flat_map(lambda epoch: rtf.dataset(**options, epoch=epoch))) == expected
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        iterator = tf.compat.v1.data.make_initializable_iterator(rtf.dataset(**options))
        session.run(iterator.initializer)
        assert session.run(iterator.get_next())["id"].tolist() == expected[0]
    assert "AutoGraph" not in caplog.text


@pytest.mark.parametrize("shuffle", [False, True])
def test_the_first_pass_starts_at_a_state_and_keras_gets_whole_epochs_after_it(write, shuffle):
    path = write("".join(f"{i},1\n" for i in range(1000)))
    schema = rc.Schema({"id": rc.Number([0]), "y": rc.Number(1)})
    reader = rc.Reader(path, schema, batch_size=100, shuffle=shuffle)
    options = {"batch_size": 100, "shuffle": shuffle, "state": reader.state_at(3, 7)}
    reader.set_epoch(3)
    dataset = rtf.dataset(path, schema, **options)
    assert ids(dataset) == ids(reader)[7:]
    assert len(ids(dataset)) == 10

    x = keras.Input((1,), name="id")
    model = keras.Model({"id": x}, keras.layers.Dense(1)(x))
    model.compile("adam", "mse")
    model.fit(rtf.dataset(path, schema, label="y", **options), epochs=3, verbose=0, shuffle=False)
    assert model.optimizer.iterations == 23
