"""Shuffling, sharding, the index and resuming."""

import gzip
import io
import itertools
import json
import shutil

import numpy as np
import pytest

import rowcast as rc
from helpers import ID, bytes_read, flat, ids, numbered

LARGE = "".join(f"{i},{'x' * 400}\n" for i in range(200_000))


def test_the_order_follows_the_seed_and_the_epoch(write):
    path = write(numbered(20_000))

    def reader(files=path, **options):
        return rc.Reader(files, ID, batch_size=100, shuffle=True, **options)

    one = reader(seed=1)
    next(iter(one))
    first, second = ids(one), ids(one)
    assert sorted(flat(first)) == sorted(flat(second)) == list(range(20_000))
    assert second != first != ids(reader(seed=2))
    assert first == ids(reader(seed=1, threads=1))
    assert first == ids(reader(io.BytesIO(numbered(20_000).encode()), seed=1))
    other = reader(seed=1)
    other.set_epoch(1)
    assert ids(other) == second


@pytest.mark.parametrize("compressed", [False, True])
def test_a_sorted_file_is_mixed(write, compressed):
    parts = [(f"{label},{'x' * 500}\n" * 60_000).encode() for label in (0, 1)]
    paths = (
        [write(gzip.compress(part, 1)) for part in parts] if compressed else write(b"".join(parts))
    )
    labels = np.array(flat(ids(rc.Reader(paths, ID, batch_size=500, shuffle=True))))
    assert np.abs(labels.reshape(-1, 5000).mean(axis=1) - 0.5).max() < 0.1


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("rows", "world", "size"), [(9, 2, 4), (7, 7, 3), (5, 2, 1), (9001, 4, 250)]
)
def test_shards_are_even_and_complete(write, shuffle, rows, world, size):
    path = write(numbered(rows))
    for drop in (False, True):
        options = {"batch_size": size, "shuffle": shuffle, "drop_remainder": drop}
        readers = [rc.Reader(path, ID, shard=(rank, world), **options) for rank in range(world)]
        ranks = [ids(reader) for reader in readers]
        assert {len(batches) for batches in ranks} == {reader.num_batches() for reader in readers}
        assert len({len(batches) for batches in ranks}) == 1
        seen = flat(flat(ranks))
        assert (
            len(set(seen)) == len(seen) == (rows // world // size * size * world if drop else rows)
        )
        assert size == 1 or all(flat(ranks))
    with pytest.raises(ValueError, match="fewer rows than ranks"):
        iter(rc.Reader(path, ID, batch_size=1, shard=(0, rows + 1)))


def test_a_rank_and_a_resumed_reader_read_only_their_part(write):
    path = write(LARGE)

    def reader(**options):
        return rc.Reader(path, ID, batch_size=1000, **options)

    def cost(batches):
        before = bytes_read()
        assert ids(batches)
        return (bytes_read() - before) / len(LARGE)

    assert reader().num_batches() == 200
    for shuffle in (False, True):
        assert cost(reader(shard=(2, 4), shuffle=shuffle)) < 0.27
        first, second = reader(shuffle=shuffle), reader(shuffle=shuffle)
        ids(itertools.islice(first, 190))
        second.load_state_dict(first.state_dict())
        assert cost(second) < 0.25


def test_blank_lines_of_one_column_are_counted_alike(write):
    path = write("1\n\n\n2\n" * 30_000 + "\n\n")
    schema = rc.Schema({"id": rc.Number(0, default=0)})
    assert flat(ids(rc.Reader(path, schema, batch_size=999, shard=(0, 1)))) == [1, 0, 0, 2] * 30_000


def test_the_cache_is_used_rebuilt_and_optional(write, cache, monkeypatch):
    path = write(numbered(200_000))

    def count():
        return rc.Reader(path, ID, batch_size=1).num_batches()

    list(rc.Reader(path, ID, batch_size=10_000))
    assert not cache.exists()
    assert count() == 200_000
    (entry,) = cache.iterdir()
    good, before = entry.read_bytes(), bytes_read()
    assert count() == 200_000
    assert bytes_read() - before < 200_000
    for damaged in (b"", good[:-24], good[:40] + b"\xff" + good[41:]):
        entry.write_bytes(damaged)
        assert count() == 200_000
        assert entry.read_bytes() == good
    write(numbered(5), path)
    assert count() == 5
    monkeypatch.setenv("XDG_CACHE_HOME", path)
    assert count() == 5


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"shuffle": True, "shard": (1, 2)}])
@pytest.mark.parametrize("stop", [0, 7, 30, 31, 45])
def test_resuming_gives_the_very_next_batch(write, tmp_path, options, stop):
    paths = [write(numbered(1500)), write(gzip.compress(numbered(3000, 1500).encode()))]

    def epochs(reader, first=0):
        for epoch in range(first, 4):
            reader.set_epoch(epoch)
            yield from reader

    expected = ids(epochs(rc.Reader(paths, ID, batch_size=100, **options)))
    first = rc.Reader(paths, ID, batch_size=100, **options)
    before = ids(itertools.islice(epochs(first), stop))
    state = json.dumps(first.state_dict())
    assert len(state) < 400
    moved = [shutil.copy(path, tmp_path / f"moved{i}") for i, path in enumerate(paths)]
    second = rc.Reader(moved, ID, batch_size=100, threads=1, **options)
    second.load_state_dict(json.loads(state))
    assert before + ids(epochs(second, json.loads(state)["epoch"])) == expected
