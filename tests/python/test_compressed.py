"""Compressed files: every codec as a stream, and by seek points."""

import bz2
import functools
import gzip
import lzma
import os
import random
import zlib

import pytest
import zstandard

import rowcast as rc
from helpers import ID, bgzf_block, bytes_read, flat, ids, numbered, python

ROWS = 60_000
SMALL = {"shuffle_block": 1 << 16, "shuffle_window": 1 << 20}


@functools.cache
def text():
    rng = random.Random(0)
    return "".join(f'{i},"{rng.randbytes(i % 90).hex()}\n{i},x"\n' for i in range(ROWS)).encode()


def in_parts(compress, size):
    return lambda data: b"".join(compress(data[at : at + size]) for at in range(0, len(data), size))


def flushed(data):
    """As pigz writes it."""
    packer = zlib.compressobj(1, wbits=31)
    return (
        in_parts(lambda part: packer.compress(part) + packer.flush(zlib.Z_SYNC_FLUSH), 9000)(data)
        + packer.flush()
    )


SEEKABLE = {
    "gzip": gzip.compress,
    "stored": functools.partial(gzip.compress, compresslevel=0),
    "flushed": flushed,
    "members": in_parts(lambda part: gzip.compress(part) + bytes(3), 700_001),
    "bgzf": lambda data: in_parts(bgzf_block, 65_280)(data) + bgzf_block(b""),
    "zstd frames": in_parts(zstandard.compress, 100_000),
    "pbzip2": in_parts(bz2.compress, 100_000),
}
STREAMS = {
    "zstd": zstandard.compress,
    "bzip2": bz2.compress,
    "xz": functools.partial(lzma.compress, preset=0),
}


@functools.cache
def packed(kind):
    return {**SEEKABLE, **STREAMS}[kind](text())


def reader(files, **options):
    return rc.Reader(files, ID, **{"batch_size": 500, **options})


@pytest.mark.parametrize("kind", SEEKABLE)
def test_it_shuffles_shards_splits_and_resumes_as_a_plain_file_does(write, kind):
    path = write(packed(kind))
    notes = rc.read(write(text()), ID)["note"]
    whole = list(reader(path, shuffle=True, threads=3, **SMALL))
    assert sorted(flat(ids(whole))) == list(range(ROWS))
    assert all((batch["note"] == notes[batch["id"]]).all() for batch in whole)
    assert all(0.2 < batch["id"].mean() / ROWS < 0.8 for batch in whole)
    assert ids(reader(path, shuffle=True, threads=1, **SMALL)) == ids(whole)

    found = []
    for rank in range(8):
        before = bytes_read()
        found += flat(ids(reader(path, shuffle=True, shard=(rank, 8), threads=1, **SMALL)))
        assert bytes_read() - before < 0.3 * len(packed(kind)) + 1_500_000
    assert sorted(found) == list(range(ROWS))
    assert flat(ids(reader(path, split=(0.9, 1)))) == list(range(54_000, ROWS))

    resumed = reader(path, threads=1)
    resumed.load_state_dict(reader(path).state_at(0, 110))
    before = bytes_read()
    assert flat(ids(resumed)) == list(range(55_000, ROWS))
    assert bytes_read() - before < 0.6 * len(packed(kind))
    assert flat(ids(reader(path, threads=3))) == list(range(ROWS))


def test_reading_in_order_makes_no_index(write, tmp_path):
    assert flat(ids(reader(write(packed("gzip")), threads=2, index=tmp_path / "index"))) == list(
        range(ROWS)
    )
    assert not list(tmp_path.glob("index/*"))


@pytest.mark.parametrize("kind", STREAMS)
def test_a_stream_that_the_window_cannot_shuffle_says_so_once(write, kind):
    path = write(packed(kind))
    assert flat(ids(reader(path))) == list(range(ROWS))
    assert sorted(flat(ids(reader(path, shuffle=True)))) == list(range(ROWS))
    narrow = reader(path, shuffle=True, **SMALL)
    with pytest.warns(UserWarning, match="only from its start.*shuffle_window"):
        assert sorted(flat(ids(narrow))) == list(range(ROWS))
    assert sorted(flat(ids(narrow))) == list(range(ROWS))


@pytest.mark.parametrize("kind", ["gzip", "bgzf", "bzip2", "xz"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_damage_is_an_error(write, kind, shuffle):
    data = {**SEEKABLE, **STREAMS}[kind](text()[:300_000])
    middle = len(data) // 2
    for damaged in (
        data[:-1],
        data[:middle],
        data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :],
        data + b"junk",
    ):
        with pytest.raises(OSError, match="truncated|corrupt"):
            list(reader(write(damaged), shuffle=shuffle, on_error="skip"))


@pytest.mark.parametrize("kind", ["gzip", "stored", "zstd frames"])
def test_damage_in_a_copy_that_the_index_serves_is_an_error(write, tmp_path, kind):
    options = {"shuffle": True, "index": tmp_path / "index", **SMALL}
    data = packed(kind)
    expected = ids(reader(write(data), **options))
    stored = sorted(os.listdir(tmp_path / "index"))
    assert ids(reader(write(data), **options)) == expected
    assert sorted(os.listdir(tmp_path / "index")) == stored
    at = len(data) // 2
    with pytest.raises(OSError, match="corrupt"):
        list(reader(write(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]), **options))


def test_a_damaged_window_heals(write, cache):
    path = write(packed("gzip"))
    expected = ids(reader(path, shuffle=True))
    (stored,) = cache.glob("*.rowcast-index")
    stored.write_bytes(stored.read_bytes()[:-9000] + bytes(9000))
    broken = reader(path, shuffle=True)
    with pytest.raises(OSError, match="start the pass again"):
        list(broken)
    assert ids(broken) == expected


def test_other_codecs_are_named(write):
    for data in (zlib.compress(text()), lzma.compress(text()[:9999], lzma.FORMAT_ALONE)):
        with pytest.raises(OSError, match="use gzip or zstd"):
            rc.read(write(data))


def test_reserved_gzip_flags_are_refused(write):
    data = gzip.compress(b"1,a\n")
    with pytest.raises(OSError, match="corrupt"):
        rc.read(write(data[:3] + b"\x20" + data[4:]), ID)


def test_zstd_with_the_longest_window(write):
    settings = zstandard.ZstdCompressionParameters(window_log=31, enable_ldm=True)
    packer = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    path = write(packer.compress(numbered(100).encode()) + packer.flush())
    assert rc.read(path, ID)["id"].tolist() == list(range(100))


def test_empty_files_and_pipes(write):
    for compress in (gzip.compress, *STREAMS.values()):
        assert list(reader(write(compress(b"")), shuffle=True)) == []
        code = "import rowcast; print(rowcast.read('/dev/stdin')['a'])"
        with open(write(compress(b"a\n1\n")), "rb") as file:
            assert python(code, stdin=file).stdout == "[1]\n"


def test_a_file_object_is_read_in_large_blocks(write):
    path = write(text())
    with open(path, "rb") as file:
        large = {"shuffle_block": 1 << 20, "shuffle_window": 1 << 28}
        assert ids(reader(file, shuffle=True)) == ids(reader(path, shuffle=True, **large))
