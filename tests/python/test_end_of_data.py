"""What proves a file whole and unchanged is checked."""

import gzip
import io
import struct
import tarfile
import zipfile

import pytest
import zstandard

import rowcast as rc
from helpers import ONE, bgzf_block, flat, ids

TEXT = "".join(f"{row}\n" for row in range(400_000)).encode()
WAYS = pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"on_error": "skip"}], ids=str)


def rows(files, **options):
    return sorted(flat(ids(rc.Reader(files, ONE, batch_size=50_000, **options))))


@WAYS
@pytest.mark.parametrize("name", ["a.csv.gz", "a.zst", "a.zip", "a.bz2", "a.XZ", "a.tgz", "a.tar"])
def test_a_compressed_name_with_no_bytes(write, name, options):
    with pytest.raises(OSError, match="its name says.*no bytes"):
        rows([write(TEXT), write(b"", name)], **options)


@WAYS
@pytest.mark.parametrize(
    "damage", [lambda data: b"xx" + data[2:], lambda data: data[:1], lambda data: data[100:]]
)
def test_damaged_first_bytes(write, damage, options):
    with pytest.raises(OSError, match="its name says.*damaged"):
        rows(write(damage(gzip.compress(TEXT, 1)), "a.csv.gz"), **options)


def test_text_under_a_compressed_name_is_read(write):
    assert rows(write("1\n", "a.gz")) == rows(write("1\n".encode("utf-16"), "b.gz")) == [1]
    assert rows(gzip.open(write(gzip.compress(b""), "c.gz"))) == []  # noqa: SIM115


@WAYS
def test_bgzf_ends_with_its_marker(write, options):
    blocks = [bgzf_block(TEXT[at : at + 65280]) for at in range(0, len(TEXT), 65280)]
    assert len(rows(write(b"".join(blocks) + bgzf_block(b"")), **options)) == 400_000
    for count in (1, 30, len(blocks)):
        with pytest.raises(OSError, match="truncated"):
            rows(write(b"".join(blocks[:count])), **options)


@WAYS
def test_pzstd_announces_each_frame(write, options):
    text = b"0" + TEXT  # So that no frame ends with a line.
    frames = [zstandard.compress(text[at : at + 2**20]) for at in range(0, len(text), 2**20)]
    parts = flat([struct.pack("<III", 0x184D2A50, 4, len(frame)), frame] for frame in frames)
    assert len(rows(write(b"".join(parts)), **options)) == 400_000
    for count in range(1, len(parts)):
        with pytest.raises(OSError, match="truncated"):
            rows(write(b"".join(parts[:count])), **options)


def tar(**files):
    with tarfile.open(
        fileobj=(out := io.BytesIO()), mode="w", format=tarfile.USTAR_FORMAT
    ) as archive:
        for name, row in files.items():
            info = tarfile.TarInfo(name)
            info.size = 2
            archive.addfile(info, io.BytesIO(b"%d\n" % row))
    return out.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_tars_that_are_joined_or_have_zeros_inside(write, pack):
    assert rows(write(pack(tar(a=1)) + pack(tar(b=2)))) == [1, 2]
    two = tar(a=1, b=2)
    assert rows(write(pack(two[:1024] + bytes(512) + two[1024:]))) == [1, 2]
    assert rows(write(pack(two[:3072] + b"junk" * 512))) == [1, 2]
    for damaged in (two[:1024] + bytes(512) + two[1536:], two + TEXT, two[:2048]):
        with pytest.raises(OSError, match="truncated or corrupt"):
            rows(write(pack(damaged)))


def test_a_tar_from_before_ustar(write):
    old = bytearray(tar(a=1))
    old[257:512] = bytes(255)
    old[148:156] = b"%06o\0 " % (sum(old[:148]) + 256 + sum(old[156:512]))
    assert tarfile.open(fileobj=io.BytesIO(old)).getnames() == ["a"]  # noqa: SIM115
    assert rows(write(bytes(old))) == [1]


@WAYS
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_zip_is_called_a_zip(write, method, options):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        archive.writestr("a.csv", TEXT)
    data = bytearray(out.getvalue())
    data[data.index(b"PK\x01\x02") + 16] ^= 1
    with pytest.raises(OSError, match="the zip file is corrupt"):
        rows(write(bytes(data), "a.zip"), **options)


@pytest.mark.parametrize("options", [{}, {"shuffle": True, "shuffle_window": 1 << 18}], ids=str)
@pytest.mark.parametrize("is_file", [False, True])
def test_a_file_object_that_changes_in_place(write, is_file, options):
    with open(write(TEXT * 8), "r+b") if is_file else io.BytesIO(TEXT * 8) as file:
        running = iter(rc.Reader(file, ONE, batch_size=1000, **options))
        next(running)
        file.write((TEXT * 8).replace(b"1", b"2"))
        file.seek(0)
        with pytest.raises(OSError, match="changed"):
            list(running)


@pytest.mark.parametrize("options", [{"shuffle": True}, {"shard": (1, 2)}], ids=str)
@pytest.mark.parametrize("edit", [b"\n222222\n", b"\n222\n22\n"])
def test_a_state_refuses_a_file_that_was_edited_in_place(write, edit, options):
    def reader(text):
        return rc.Reader(write(text, "a.csv"), ONE, batch_size=1000, **options)

    first = reader(TEXT)
    next(iter(first))
    state = first.state_dict()
    reader(TEXT).load_state_dict(state)
    with pytest.raises(ValueError, match="edited"):
        reader(TEXT.replace(b"\n200001\n", edit)).load_state_dict(state)
