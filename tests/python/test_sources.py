import gzip
import io
import lzma
import os
import signal
import threading
from pathlib import Path

import pytest
import zstandard

import rowcast as rc
from helpers import ID, flat, ids, numbered, python

DATA = numbered(60_000).encode()


def all_ids(files, **options):
    return flat(ids(rc.Reader(files, ID, batch_size=999, **options)))


@pytest.mark.parametrize("threads", [1, 3])
def test_every_kind_of_source(write, tmp_path, threads):
    members = b"".join(
        gzip.compress(DATA[at : at + 100_001]) for at in range(0, len(DATA), 100_001)
    )
    frames = zstandard.compress(DATA[:7]) + zstandard.compress(DATA[7:])
    (tmp_path / "part-folder").mkdir()
    write(numbered(30_000), "part-1")
    write(gzip.compress(numbered(60_000, 30_000).encode()), "part-2")
    offset = io.BytesIO(b"junk" + DATA)
    offset.seek(4)
    with open(write(members), "rb") as opened, lzma.open(write(lzma.compress(DATA))) as stream:
        kinds = [Path(write(DATA, "a[1].csv")), write(members), write(frames), tmp_path / "part-*"]
        for files in (*kinds, [tmp_path / "part-1", f"{tmp_path}/*-2"], offset, opened, stream):
            assert all_ids(files, threads=threads) == list(range(60_000))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_pipe_gives_batches_before_it_ends(tmp_path, threads):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = threading.Event()

    def feed():
        with open(pipe, "w") as out:
            print(numbered(10), end="", file=out, flush=True)
            received.wait(60)
            out.write(numbered(20, 10) if received.is_set() else "")

    threading.Thread(target=feed).start()
    reader = rc.Reader(pipe, ID, batch_size=10, threads=threads)
    assert reader.schema.delimiter == ","
    batches = iter(reader)
    assert ids([next(batches)]) == [list(range(10))]
    received.set()
    assert ids(batches) == [list(range(10, 20))]
    with pytest.raises(OSError, match="only once"):
        list(reader)
    with pytest.raises(ValueError, match="only once"):
        reader.num_batches()


def test_standard_input_by_path():
    code = "import time, rowcast; time.sleep(0.2); print(rowcast.read('/dev/stdin')['a'])"
    assert python(code, input="a\n1\n2\n").stdout == "[1 2]\n"


@pytest.mark.parametrize(
    "compress", [gzip.compress, zstandard.ZstdCompressor(write_checksum=True).compress]
)
@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 2}, {"shuffle": True}])
def test_a_damaged_archive_always_raises(write, compress, options):
    packed = compress(DATA)
    flipped = packed[:-6] + bytes([packed[-6] ^ 1]) + packed[-5:]
    for data in (packed[:-1], packed[: len(packed) // 2], packed[:9], flipped, packed + b"junk"):
        with pytest.raises(OSError, match="truncated|corrupt"):
            all_ids(write(data), on_error="skip", **options)


def test_missing_and_unreadable_files(write, tmp_path):
    for files, error, message in [
        (tmp_path / "absent.csv", FileNotFoundError, "absent.csv"),
        ([write("1,a\n"), tmp_path / "none-*"], FileNotFoundError, "no file matches"),
        (write(b"\xd0\xcf\x11\xe0 workbook"), OSError, "Excel"),
        ([], ValueError, "no files"),
        (io.StringIO("1,a\n"), TypeError, "binary"),
    ]:
        with pytest.raises(error, match=message):
            rc.read(files, ID, on_error="skip")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_file_objects_own_error_is_raised(threads):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() > 300_000:
                raise ConnectionError("lost")
            return super().read(size)

    with pytest.raises(ConnectionError, match="lost"):
        all_ids(Failing(DATA), on_error="skip", threads=threads)


def test_an_empty_file_is_no_rows(write):
    assert rc.read(write(""), ID)["id"].shape == (0,)
    assert all_ids(write("\n\n"), shuffle=True) == []


@pytest.mark.parametrize("opening", [b"2,", b'2,"\n'])
def test_a_record_over_the_limit_is_refused(write, opening):
    path = write(gzip.compress(b"1,a\n" * 100 + opening) + gzip.compress(b"x" * 2**20) * 4000)
    with pytest.raises(rc.DecodeError, match="line 101.*64 MiB"):
        rc.read(path, ID, on_error="skip")


def test_a_long_record_under_the_limit_is_read(write):
    assert (
        len(
            rc.read(write(b'1,"' + b"x\n" * 5_000_000 + b'"\n2,b'), ID.resolve(write("1,a")))[
                "note"
            ][0]
        )
        == 10**7
    )
    with pytest.raises(rc.DecodeError, match="1,000,000 columns"):
        rc.read(write(b"1," * 1_000_001))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("source", ["idle pipe", "endless archive"])
def test_a_signal_stops_a_read(write, tmp_path, threads, source):
    if source == "idle pipe":
        os.mkfifo(path := tmp_path / "pipe")
    else:
        path = [write(gzip.compress(b"1,a\n" * 100) + gzip.compress(b"\n" * 2**24) * 100)] * 1000
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            rc.read(path, ID, threads=threads)
    finally:
        signal.signal(signal.SIGUSR1, previous)
