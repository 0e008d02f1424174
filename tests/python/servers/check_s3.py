"""moto's S3 server, through s3fs."""

import gzip
import json
import shutil

import fsspec
import pytest
from stores import moto
from torch.utils.data import DataLoader

import rowcast as rc
import rowcast.tensorflow as rtf
import rowcast.torch
from helpers import ID, cli, flat, ids, numbered

PORT = 5055
OPTIONS = {"endpoint_url": f"http://127.0.0.1:{PORT}", "key": "made-up", "secret": "not-for-graphs"}
SHUFFLED = {
    "batch_size": 5000,
    "shuffle": True,
    "shuffle_block": 1 << 18,
    "shuffle_window": 1 << 20,
}
FILES = {
    "a.csv": numbered(200_000).encode(),
    "dt=1/b.csv.gz": gzip.compress(numbered(300_000, 200_000).encode()),
    "_SUCCESS": b"",
}


@pytest.fixture(scope="module")
def s3():
    with moto(PORT) as system:
        system.pipe({f"bucket/data/{name}": data for name, data in FILES.items()})
        yield system


@pytest.fixture
def expected(write):
    paths = [write(data) for data in FILES.values() if data]
    return ids(rc.Reader(paths, ID, **SHUFFLED))


def test_every_entry_point(s3, expected):
    given = {"storage_options": OPTIONS}
    for files in ("s3://bucket/data", "s3://bucket/data/**/*.csv*"):
        assert ids(rc.Reader(files, ID, **SHUFFLED, **given)) == expected
    url = "s3://bucket/data/a.csv"
    assert rc.read(url, ID, **given)["id"].tolist() == list(range(200_000))
    assert len(rc.read(fsspec.open(url, **OPTIONS), ID)["id"]) == 200_000
    assert ID.resolve(url, **given).delimiter == rc.infer(url, **given).delimiter == ","
    assert rc.vocabulary(url, ID, "note", max_size=1, **given) == ["c"]
    dataset = rtf.dataset("s3://bucket/data", ID, **SHUFFLED, **given)
    assert ids(dataset) == expected
    assert b"not-for-graphs" not in dataset._as_serialized_graph().numpy()
    for absent in ("s3://bucket/absent.csv", "s3://absent/*"):
        with pytest.raises(FileNotFoundError, match="s3://.*absent"):
            rc.read(absent, **given)


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*(worker|fork)")
def test_loader_workers(s3, expected, start):
    files = [fsspec.open("s3://bucket/data/a.csv", **OPTIONS), "s3://bucket/data/dt=1"]
    dataset = rowcast.torch.Dataset(files, ID, storage_options=OPTIONS, **SHUFFLED)
    assert len(dataset) == len(expected)
    assert (
        ids(DataLoader(dataset, None, num_workers=2, multiprocessing_context=start, timeout=100))
        == expected
    )


def test_an_index_in_the_bucket(s3, cache, monkeypatch, write):
    command = ["index", "s3://bucket/data", "--no-header", "--index", "s3://bucket/index"]
    cli(*command, "--storage-options", json.dumps(OPTIONS))
    s3.invalidate_cache()
    stored = s3.ls("bucket/index", detail=True)
    assert len(stored) == 1
    monkeypatch.setenv("ROWCAST_INDEX", "s3://bucket/index")
    for files in ("s3://bucket/data", write(FILES["a.csv"])):
        shutil.rmtree(cache)
        reader = rc.Reader(files, ID, batch_size=999, split=(0, 0.001), storage_options=OPTIONS)
        assert flat(ids(reader))[:200] == list(range(200))
        assert [file.stat().st_size for file in cache.iterdir()] == [stored[0]["size"]]
    rc.Reader(write("1,a\n"), ID, batch_size=1, storage_options=OPTIONS).num_batches()
    assert len(s3.ls("bucket/index", refresh=True)) == 2


def test_an_object_that_changes_during_a_pass(s3):
    s3.pipe("bucket/changing", b"1,aaaaaa\n" * 9_000_000)
    running = iter(
        rc.Reader("s3://bucket/changing", ID, batch_size=1000, storage_options=OPTIONS, threads=1)
    )
    next(running)
    s3.pipe("bucket/changing", b"2,aaaaaa\n" * 9_000_000)
    with pytest.raises(OSError, match="s3://bucket/changing.*changed"):
        assert all((batch["id"] == 1).all() for batch in running)


def test_an_empty_object_with_a_folders_name(s3):
    s3.pipe({"bucket/marked": b"", "bucket/marked/a": b"", "bucket/marked/a/0.csv": b"1,a\n"})
    s3.call_s3("put_object", Bucket="bucket", Key="marked/a/", Body=b"")
    for name in ("marked", "marked/a", "marked/*", "marked/**/*.csv"):
        assert rc.read(f"s3://bucket/{name}", ID, storage_options=OPTIONS)["id"].tolist() == [1]
