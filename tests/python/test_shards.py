"""Scan.shards: between them the pieces have the scan's rows, in its order."""

import bz2
import gzip
import io
import json
import os
import pickle
import random
import tarfile
import warnings
import zipfile

import pyarrow as pa
import pytest
import zstandard

import rowcast as rc
from helpers import ID, bytes_read, numbered, python

ROWS = 60_000


def record(i):
    return {"id": i, "user": {"name": f"u{i // 7}"}, "m": [{"c": "x\n" * (i % 3)}] * (i % 4)}


def lines(count=ROWS):
    return "".join(json.dumps(record(i)) + "\n" for i in range(count))


def noisy(count=ROWS):
    """It does not pack so well that a gzip would have one seek point."""
    rng = random.Random(0)
    return "id,note\n" + "".join(
        f'{i},"{rng.getrandbits(200):x}\n{i + 1},{rng.getrandbits(99):x}"\n' for i in range(count)
    )


def sent(scan, n):
    return [pickle.loads(pickle.dumps(shard)) for shard in scan.shards(n)]


def check(scan, n, least=None):
    shards, whole = sent(scan, n), scan.to_arrow()
    assert (least or n) <= len(shards) <= n
    assert all(pa.schema(shard) == whole.schema for shard in shards)
    tables = [shard.to_arrow() for shard in shards]
    assert pa.concat_tables(tables) == whole
    return tables


TEXTS = {
    "quoted line ends": lambda: "id,note\n" + numbered(ROWS),
    "a cell full of rows": lambda: 'a,b\n0,"' + "x,2\n" * 30_000 + '"\n' + "3,y\n" * 90_000,
    "CRLF": lambda: "a\tb\r\n" + "".join(f"{i}\tx\r\n" for i in range(ROWS)),
    "CR": lambda: lines(9000).replace("\n", "\r"),
    "blank lines are values": lambda: "a\n" + "1\n\n\n\n\n\n\n" * 30_000 + "2\n\n\n",
    "JSON Lines": lambda: "\ufeff" + lines().replace("\n", "\r\n\n"),
    "a JSON array": lambda: json.dumps([record(i) for i in range(9000)], indent=1),
    "JSON over several lines": lambda: "".join(
        json.dumps(record(i), indent=1) for i in range(9000)
    ),
    "libsvm": lambda: "".join(f"{i % 2} qid:{i // 9} {i % 50 + 1}:{i}\n" for i in range(ROWS)),
}


@pytest.mark.parametrize("name", TEXTS)
def test_each_format_is_cut_between_records(name, write):
    scan = rc.scan(write(TEXTS[name]()))
    for n in (1, 2, 3):
        check(scan, n)
    check(scan, 41, least=12)


def test_records_inside_an_object(write):
    text = json.dumps({"head": 1, "rows": [record(i) for i in range(9000)], "tail": [2]})
    check(rc.scan(write(text), records="rows"), 5)
    with pytest.raises(rc.DecodeError, match="line 1"):
        rc.scan(write(text[:-3] + "?"), rc.Schema({"id": rc.Number("id")}, records="rows")).shards(
            3
        )


def in_frames(compress):
    return lambda data: b"".join(
        compress(data[at : at + 400_001]) for at in range(0, len(data), 400_001)
    )


@pytest.mark.parametrize(
    "pack, count",
    [
        (lambda data: gzip.compress(data, 1), 4),
        (in_frames(zstandard.compress), 4),
        (in_frames(lambda data: bz2.compress(data, 1)), 4),
        (zstandard.compress, 1),
        (lambda data: data.decode().encode("utf-16"), 1),
    ],
)
def test_compressed_files_are_cut_where_they_can_seek(pack, count, write):
    assert len(check(rc.scan(write(pack(noisy().encode()), "rows.data")), 4, count)) == count


@pytest.mark.parametrize("kind, least", [("zip", 4), ("tar", 4), ("tar.gz", 2)])
def test_tables_in_archives(kind, least, tmp_path):
    tables = {"a.csv": noisy().encode(), "b/[c].csv": b"id,note\n1,x\n", "d.csv": noisy().encode()}
    path = tmp_path / f"data.{kind}"
    if kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in tables.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(path, "w:" + kind[4:]) as archive:
            for name, data in tables.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    check(rc.scan(path, file_column="path"), 4, least)


def test_any_mix_of_files_and_any_count(write):
    rng = random.Random(1)
    for _ in range(25):
        sizes = [rng.choice([0, 0, 1, 30, 2000, 9000]) for _ in range(rng.randint(1, 6))]
        paths = [write(numbered(size)) for size in sizes] + [write("7,x")]
        check(rc.scan(paths + paths[:1], ID), rng.choice([2, 3, 7, 100, 10**9]), least=1)


def test_shards_are_even_small_and_read_only_their_own_bytes(write, tmp_path, monkeypatch):
    for data in (noisy(200_000).encode(), gzip.compress(noisy(200_000).encode(), 1)):
        shards = sent(rc.scan(write(data)), 4)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "of another machine"))
        for shard in shards:
            assert len(pickle.dumps(shard)) < 25_000
            before = bytes_read()
            assert 35_000 < len(shard.to_arrow()) < 65_000
            assert bytes_read() - before < 0.4 * len(data)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert not (tmp_path / "of another machine").exists()


def test_lines_and_small_files_are_cut_from_samples_alone(write, cache):
    many = [write(numbered(3000)) for _ in range(64)]
    for scan in (rc.scan(write(lines(200_000))), rc.scan(many, ID)):
        before = bytes_read()
        assert len(scan.shards(7)) == 7
        assert bytes_read() - before < 600_000
    assert not cache.exists()


def test_types_are_settled_once(write, tmp_path):
    paths = [write("a,b\n1,\n"), write("a,b\n1.5,x\n"), write("a,b\n"), write("")]
    shards = rc.scan(paths).shards(4)
    (tmp_path / "shards").write_bytes(pickle.dumps(shards))
    code = """
        import pickle, sys
        for shard in pickle.load(open(sys.argv[1], "rb")):
            print(shard.to_arrow().to_pydict())
    """
    assert python(code, tmp_path / "shards", cwd="/").stdout.splitlines() == [
        "{'a': [1.0], 'b': [None]}",
        "{'a': [1.5], 'b': ['x']}",
        *["{'a': [], 'b': []}"] * 2,
    ]
    wider = sent(
        rc.scan([write("1,2\n"), write("1,2,3\n")], rc.Schema({"x": rc.Number(slice(None))})), 2
    )
    with pytest.raises(rc.DecodeError, match="another shape"):
        wider[1].to_arrow()


def test_partitions_filters_and_added_columns(tmp_path):
    for day in range(6):
        (folder := tmp_path / "log" / f"day={day}").mkdir(parents=True)
        extra = (",z", ",9") if day == 5 else ("", "")
        (folder / "a.csv").write_text(
            f"x{extra[0]},y\n" + "".join(f"{i}{extra[1]},{day}\n" for i in range(3000))
        )
    options = {"partitions": True, "union": True, "file_column": "path"}
    check(rc.scan(tmp_path / "log", **options), 9)
    tables = check(
        rc.scan(tmp_path / "log", **options, filters=[("day", ">", 1), ("z", "==", 9)]), 4
    )
    assert list(map(len, tables)) == [0, 0, 0, 3000]


@pytest.mark.parametrize(
    "text",
    [lines(), "user.name,id\n" + "".join(f"u{i // 7},{i}\n" for i in range(ROWS))],
    ids=["json", "csv"],
)
def test_groups_stay_whole(text, write):
    path = write(text)
    tables = check(rc.scan(path, group="user.name", filters=[("id", "!=", 9)]), 11)
    assert all(table["id"][0].as_py() % 7 == 0 for table in tables)
    check(
        rc.scan(
            path,
            columns=["id"],
            group="user.name",
            group_length=8,
            split=(0, 0.5),
            split_by="user.name",
        ),
        5,
    )


@pytest.mark.parametrize(
    "options",
    [
        {"limit": 4321},
        {"split": (0.2, 0.9), "split_seed": 3},
        {"sample": 0.25, "filters": [("id", ">", 100)]},
        {"shuffle": True, "shard": (1, 3)},
        {"batch_size": 777, "drop_remainder": True},
    ],
    ids=str,
)
def test_options_that_count_rows(options, write):
    scan = rc.scan(
        [write(numbered(9000)), write(gzip.compress(numbered(20_000, 9000).encode()))],
        ID,
        **options,
    )
    check(scan, 5)
    check(scan.shards(3)[1], 2)


def test_a_mix_and_packed_rows(write):
    mix = rc.Mix({write(numbered(500)): 1, write(numbered(9000, 500)): 1})
    check(rc.scan(mix, ID, shuffle=True), 3)
    ids = rc.Schema({"ids": rc.List(rc.Number("t", "int64"))})
    check(rc.scan(write('{"t": [1, 2, 3]}\n' * 30_000), ids, pack=16), 4)


def test_a_shard_is_cut_again_at_the_edges_of_its_files(write):
    check(rc.scan([write(numbered(9000)) for _ in range(9)], ID).shards(2)[1], 4, least=3)


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_bad_record_has_its_line_in_the_file(format, on_error, write):
    good, bad = ('1,"a\nb"\n', "x,y\n") if format == "csv" else ('{"id": 1}\r\n\n', '{"id": "x"}\n')
    path = write(("id,b\n" if format == "csv" else "\n") + good * 50_000 + bad + good * 99)
    *others, last = sent(rc.scan(path, rc.Schema({"id": rc.Number("id")}), on_error=on_error), 3)
    assert all(len(shard.to_arrow()) for shard in others)
    with (
        pytest.raises(
            rc.DecodeError if on_error == "raise" else UserWarning, match=f"{path}, line 100002"
        ),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("error")
        last.to_arrow()


@pytest.mark.parametrize("options", [{}, {"sample": 0.5}], ids=str)
def test_a_file_that_changes_after_planning_is_an_error(options, write):
    path = write(numbered(9000))
    shards, times = sent(rc.scan(path, ID, **options), 3), os.stat(path)
    with open(path, "r+") as file:
        file.write("9")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    for shard in shards:
        with pytest.raises(OSError, match="changed after the shards were planned"):
            shard.to_arrow()


def test_what_cannot_be_cut_is_one_shard():
    assert [
        len(shard.to_arrow())
        for shard in rc.scan(io.BytesIO(numbered(9000).encode()), ID).shards(3)
    ] == [9000]
    with pytest.raises(ValueError, match="n must be from 1"):
        rc.scan(io.BytesIO(b"a\n1\n")).shards(0)


def test_dask(write):
    import dask.dataframe as dd

    path = write("id,note\n" + numbered(ROWS))
    frame = dd.from_map(lambda shard: shard.to_pandas(), rc.scan(path).shards(4))
    assert frame.npartitions == 4
    assert frame.compute().values.tolist() == rc.table(path).to_pandas().values.tolist()
