"""Tables inside zip and tar archives, as Python's own modules write them."""

import gzip
import io
import os
import tarfile
import zipfile

import pytest

import rowcast as rc
import rowcast.tensorflow as rtf
from helpers import as_bytes, bytes_read, flat, ids, numbered

SCHEMA = rc.Schema({"id": rc.Number("id", "int64")})
TABLES = {
    "data/b.csv": "id,note\n" + numbered(40_000, 10),
    "data/a.csv": "note;id\n" + "".join(f"x;{i}\n" for i in range(10)),
    f"data/{'long' * 40}/c.csv.gz": gzip.compress(
        ("id,note\n" + numbered(41_000, 40_000)).encode()
    ),
    "data/empty.csv": "",
    "README.md": "# Not a table",
    "__MACOSX/._a.csv": "junk",
    "data/_SUCCESS": "junk",
}


def zipped(tables, method=zipfile.ZIP_DEFLATED, wide=False):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        archive.writestr("data/", "")
        for name, data in tables.items():
            with archive.open(name, "w", force_zip64=wide) as member:
                member.write(as_bytes(data))
    return out.getvalue()


def tarred(tables, mode="w", format=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode, format=format) as archive:
        for name, data in tables.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(as_bytes(data))
            archive.addfile(member, io.BytesIO(as_bytes(data)))
    return out.getvalue()


KINDS = {
    "zip": zipped,
    "stored zip": lambda tables: zipped(tables, zipfile.ZIP_STORED),
    "zip of bzip2": lambda tables: zipped(tables, zipfile.ZIP_BZIP2),
    "tar": tarred,
    "GNU tar.gz": lambda tables: tarred(tables, "w:gz", tarfile.GNU_FORMAT),
    "tar.xz": lambda tables: tarred(tables, "w:xz"),
}


def all_ids(files, **options):
    return flat(ids(rc.Reader(files, SCHEMA, batch_size=999, **options)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore:rowcast. left out.*README")
def test_each_table_is_a_file_of_its_own(write, kind):
    path = write(KINDS[kind](TABLES), "no-suffix")
    for threads in (1, 3):
        assert all_ids(path, threads=threads) == list(range(41_000))
    shares = [all_ids(path, shuffle=True, shard=(rank, 3)) for rank in range(3)]
    assert sorted(flat(shares)) == list(range(41_000))
    assert (
        flat(ids(rtf.dataset(path, SCHEMA, batch_size=999, shuffle=True, shard=(1, 3))))
        == shares[1]
    )
    with open(path, "rb") as file:
        assert rc.read(file)["id"].tolist() == list(range(41_000))
    assert all_ids(f"{path}/data/a*") == all_ids(f"{path}/data/a.csv") == list(range(10))
    mixed = all_ids(rc.Mix({path: 1, write("id\n-1\n"): 1}, rows=1000), shuffle=True)
    assert mixed.count(-1) == 500
    with pytest.raises(FileNotFoundError, match="no table"):
        all_ids(f"{path}/absent.csv")
    with pytest.raises(rc.DecodeError) as caught:
        all_ids(bad := write(KINDS[kind]({**TABLES, "z.csv": "id\n1\nx\n"})))
    assert (caught.value.path, caught.value.line) == (f"{bad}/z.csv", 3)


@pytest.mark.filterwarnings("ignore:rowcast. left out.*README")
def test_a_zip_with_wide_fields(write, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    assert all_ids(write(zipped(TABLES, wide=True))) == list(range(41_000))


@pytest.mark.parametrize("kind", KINDS)
def test_damage_is_an_error(write, kind):
    data = KINDS[kind]({"b.csv": TABLES["data/b.csv"]})
    middle = len(data) // 2
    # A plain tar has no checksum of its files.
    flipped = (
        [] if kind == "tar" else [data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]]
    )
    for damaged in (data[:middle], *flipped):
        with pytest.raises(OSError, match="truncated|corrupt"):
            all_ids(write(damaged), on_error="skip")


def test_a_compressed_tar_of_many_tables_is_not_inflated_for_each(write):
    tables = {f"{i:03}.csv": f"id,note\n{i},{os.urandom(10_000).hex()}\n" for i in range(300)}
    data = tarred(tables, "w:gz")
    before = bytes_read()
    assert all_ids(write(data), threads=3) == list(range(300))
    assert bytes_read() - before < 3 * len(data)


def test_what_cannot_be_read_says_why(write):
    for data, message in [
        (zipped({"[Content_Types].xml": "<a/>"}), "Excel"),
        (zipped({"README": "a"}), "no table"),
        (zipped({"a.csv": "id\n1\n"}, zipfile.ZIP_LZMA), "not supported"),
        (zipped({"a.zip": zipped(TABLES)}), "inside another"),
    ]:
        with pytest.raises(OSError, match=message):
            all_ids(write(data))
    with (
        gzip.open(write(tarred(TABLES, "w:gz"))) as pipe,
        pytest.raises(OSError, match="tar archive.*pipe"),
    ):
        all_ids(pipe)


def test_among_many_files_archives_are_known_by_name(write):
    paths = [write(zipped({"a.csv": f"id\n{i}\n"}), f"{i}.ZIP") for i in range(20)]
    assert all_ids(paths, shuffle=False) == list(range(20))
    reader = rc.Reader(paths, SCHEMA, batch_size=5)
    write(zipped({"other.csv": "id\n1\n"}), "3.ZIP")
    with pytest.raises(OSError, match="archive changed"):
        list(reader)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_name_that_exists_is_no_pattern(write, pack):
    path = write(pack({"d[1]/a.csv": "id\n1\n", "d1/a.csv": "id\n2\n"}), "tables")
    for name, wanted in {"d[1]/a.csv": [1], "d[1]": [1], "d[12]/a.csv": [2]}.items():
        assert rc.read(f"{path}/{name}", SCHEMA)["id"].tolist() == wanted


def test_many_archives_below_a_question_mark(tmp_path):
    (folder := tmp_path / "what?").mkdir()
    for i in range(9):
        (folder / f"{i}.zip").write_bytes(zipped({"a.csv": f"id\n{i}\n"}))
    assert rc.read(folder, SCHEMA)["id"].tolist() == list(range(9))


def test_a_hard_link_to_a_symbolic_link_is_no_empty_table(write):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, kind, target in [("a", tarfile.SYMTYPE, "far"), ("b.csv", tarfile.LNKTYPE, "a")]:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    with pytest.raises(OSError, match="b.csv.*it is a link"):
        rc.read(write(out.getvalue(), "links.tar") + "/b.csv", SCHEMA)
