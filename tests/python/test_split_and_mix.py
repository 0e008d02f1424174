import gzip

import numpy as np
import pytest

import rowcast as rc
from helpers import ID, bytes_read, flat, ids, numbered


def rows(files, **options):
    reader = rc.Reader(files, ID, batch_size=500, **options)
    batches = ids(reader)
    assert len(batches) == reader.num_batches()
    return flat(batches)


@pytest.mark.parametrize("split_seed", [None, 1])
def test_splits_cover_the_rows_and_never_move(write, split_seed):
    paths = [write(numbered(7001)), write(gzip.compress(numbered(10_000, 7001).encode()))]
    splits = [{"split": s, "split_seed": split_seed} for s in [(0, 0.7), (0.7, 0.9), (0.9, 1)]]
    parts = [rows(paths, **split) for split in splits]
    assert sorted(flat(parts)) == list(range(10_000))
    assert [len(part) for part in parts] == pytest.approx([7000, 2000, 1000], abs=4)
    assert (flat(parts) == list(range(10_000))) == (split_seed is None)
    for split, part in zip(splits, parts, strict=True):
        ranks = [rows(paths, shuffle=True, seed=9, shard=(rank, 3), **split) for rank in range(3)]
        assert sorted(flat(ranks)) == part


def test_a_seeded_split_takes_single_rows_at_random(write):
    path = write(numbered(64_000))
    first, second = (
        np.isin(np.arange(64_000), rows(path, split=(0, 0.25), split_seed=seed)) for seed in (1, 2)
    )
    for other in (second, np.roll(first, 1), np.roll(first, 64)):
        assert (first & other).mean() == pytest.approx(1 / 16, abs=0.005)
    assert np.ptp(first.reshape(-1, 64).mean(axis=0)) < 0.1


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_split_in_file_order_reads_only_its_own_bytes(write, shuffle):
    text = "".join(f"{i},{'x' * 400}\n" for i in range(50_000))
    reader = rc.Reader(write(text), ID, batch_size=500, split=(0.9, 1), shuffle=shuffle)
    assert reader.num_batches() == 10
    before = bytes_read()
    assert sorted(flat(ids(reader))) == list(range(45_000, 50_000))
    assert bytes_read() - before < 0.11 * len(text)


def test_a_mix_keeps_its_shares_in_every_stretch(write):
    long = write("id,note\n" + "".join(f"{i},{'x' * 200}\n" for i in range(100_000)))
    short = write("note;id\n" + "".join(f"y;{-i}\n" for i in range(1, 1001)))
    schema = rc.Schema({"id": rc.Number("id", "int64")})
    mix = rc.Mix({long: 3, short: 1}, rows=60_000)
    reader = rc.Reader(mix, schema, batch_size=2000, shuffle=True, shuffle_window=1 << 21)
    first, second = np.array(ids(reader)), np.array(ids(reader))
    assert first.shape == (reader.num_batches(), 2000)
    assert np.abs((first < 0).mean(axis=1) - 0.25).max() < 0.07
    assert set(np.unique(first[first < 0], return_counts=True)[1]) == {15}
    drawn = [set(epoch[epoch >= 0]) for epoch in (first, second)]
    assert len(drawn[0]) == len(drawn[1]) == 45_000
    assert len(drawn[0] & drawn[1]) < 25_000


def test_a_mix_is_split_within_each_source(write):
    mix = rc.Mix({write(numbered(1000)): 1, write(numbered(1100, 1000)): 1})
    found = rows(mix, shuffle=True, split=(0.9, 1))
    assert len(found) == 110
    assert set(found) <= {*range(900, 1000), *range(1090, 1100)}


def test_what_cannot_be_split_or_mixed(write):
    path = write(numbered(10))
    for files, options, message in [
        (path, {"split": (0.5, 0.5)}, "start < stop"),
        (path, {"split": 0.9}, "two fractions"),
        (path, {"split_seed": 1}, "needs split"),
        (rc.Mix({path: 1}), {}, "needs shuffle"),
        (rc.Mix({path: 1, write(""): 1}), {"shuffle": True}, "a share and no rows"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            rows(files, **options)
    with pytest.raises(ValueError, match="0 or more"):
        rc.Mix({path: -1})
    with pytest.warns(UserWarning, match="rc.Mix"):
        assert len(rc.read({path: 0.9}, ID)["id"]) == 10
