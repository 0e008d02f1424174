"""One contract for every store: listing, ranges, change, failure and secrets."""

import gzip
import pickle
import random

import pytest
import stores
from stores import SECRET, Own

import rowcast as rc
import rowcast.torch
from helpers import ID, flat, ids, warns_once

ROWS = 60_000
TEXT = "".join(f"{i},{random.Random(i).randbytes(40).hex()}\n" for i in range(ROWS)).encode()
SHUFFLED = {"shuffle": True, "shuffle_block": 1 << 18, "shuffle_window": 1 << 20}


@pytest.fixture(scope="module", params=stores.ALL, ids=lambda make: make.__name__)
def store(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("store")) as started:
        yield started


def reader(store, name, **options):
    return rc.Reader(store.url(name), ID, batch_size=1000, storage_options=store.options, **options)


def rows(store, name, **options):
    return flat(ids(reader(store, name, **options)))


def test_listing(store):
    names = ["a b.csv", "b/c=1/d.csv", "b/e%20#.csv", "é.csv"]
    for row, name in enumerate(names):
        store.put(f"all/{name}", b"%d,a\n" % row)
    for name in ("_SUCCESS", "_temporary/0/a.csv", ".a.crc", "b/README.md"):
        store.put(f"all/{name}", b"junk")
    store.put("all/b/empty.csv", b"")
    for pattern in ("all/", "all/*"):
        with warns_once("left out: .*all/b/README.md"):
            assert rows(store, pattern) == [0, 1, 2, 3]
    assert rows(store, "all/**/*.csv") == [0, 1, 2, 3]
    assert rows(store, "all/*/*/d.csv") == [1]
    dataset = rowcast.torch.Dataset(
        store.url("all/*.csv"), ID, batch_size=9, storage_options=store.options
    )
    assert flat(ids(iter(pickle.loads(pickle.dumps(dataset))))) == [0, 3]
    store.put("all/f.csv", b"4,a\n")
    assert rows(store, "all/*.csv") == [0, 4, 3]


@pytest.mark.parametrize(
    "pack", [bytes, lambda data: gzip.compress(data, 1)], ids=["plain", "gzip"]
)
def test_ranges(store, write, pack):
    data = pack(TEXT)
    store.put(name := f"ranges/{len(data)}", data)
    for options in ({}, SHUFFLED, {"shard": (1, 3), **SHUFFLED}):
        assert ids(reader(store, name, **options)) == ids(
            rc.Reader(write(data), ID, batch_size=1000, **options)
        )


@pytest.mark.parametrize("new", [b"2,b\n", b"2,b\n3,c\n", b"2,\n"])
def test_a_change_between_passes(store, new):
    store.put(name := f"between/{len(new)}.csv", b"1,a\n")
    again = reader(store, name, shuffle=True)
    assert ids(again) == [[1]]
    store.put(name, new)
    now = [int(line[:1]) for line in new.split()]
    assert sorted(flat(ids(again))) == ([1] if store.is_snapshot else now)


def test_a_change_during_a_pass(store):
    store.put("during/a.csv", b"1,a\n" * 2000)
    # More than is read ahead.
    store.put("during/b.csv", (b"1," + b"a" * 9997 + b"\n") * 12_000)
    running = iter(reader(store, "during/*.csv", threads=1))
    next(running)
    store.put("during/b.csv", (b"2," + b"a" * 9997 + b"\n") * 12_000)
    if store.is_snapshot:
        assert set(flat(ids(running))) == {1}
        return
    with pytest.raises(OSError, match="b.csv.*changed|changed.*b.csv"):
        list(running)


def test_failures_name_the_file_and_no_secret(store):
    def fails(name, error, shown):
        with pytest.raises(error, match=shown) as caught:
            rows(store, name)
        assert SECRET not in f"{caught.value} {caught.value!r} {vars(caught.value)}"

    store.put("bad/a/0.csv", b"1,a\nx,b\n")
    store.put("bad/b/0.csv", b"2,a\n")
    fails("bad/a/0.csv", rc.DecodeError, "bad/a/0.csv")
    fails("bad/none.csv", FileNotFoundError, "bad/none.csv")
    fails("bad/*.tsv", FileNotFoundError, "no file matches")
    assert SECRET not in str(reader(store, "bad/b/*").state_dict())
    if store.close_folder:
        store.close_folder("bad/b")
        for pattern in ("bad/", "bad/**/*.csv", "bad/*/0.csv"):
            fails(pattern, PermissionError, "bad/b")


@pytest.mark.parametrize("make", [stores.ftp, stores.sftp])
def test_a_link_to_a_folder_that_is_read(make, tmp_path):
    with make(tmp_path) as store:
        store.put("d/2024/a.csv", b"1,a\n")
        (tmp_path / "d" / "latest").symlink_to("2024")
        with warns_once("latest.*duplicate"):
            assert rows(store, "d") == [1]


@pytest.mark.filterwarnings("ignore:rowcast.*gives no size")
def test_a_size_that_is_missing_or_wrong(tmp_path):
    with stores.own(tmp_path) as store:
        store.put("a.csv", TEXT)
        for size in (0, None):
            Own.sizes[f"{tmp_path}/a.csv"] = size
            assert rows(store, "a.csv") == list(range(ROWS))
        Own.sizes[f"{tmp_path}/a.csv"] = TEXT.index(b"\n500,") + 1
        with pytest.raises(OSError, match="longer than"):
            rows(store, "a.csv")


def test_a_synchronous_store_gets_requests_side_by_side_and_no_more_than_it_must(
    tmp_path, monkeypatch
):
    with stores.own(tmp_path) as store:
        store.put("a.csv", TEXT * 8)
        shuffled = reader(store, "a.csv", shuffle=True)
        shuffled.num_batches()
        monkeypatch.setattr(Own, "delay", 0.05)
        Own.counts.clear()
        assert len(flat(ids(shuffled))) == 8 * ROWS
    fetched, listings = Own.counts.pop("bytes"), Own.counts.pop("listings")
    assert fetched < 1.15 * 8 * len(TEXT) and listings < 10 and len(Own.counts) > 8
