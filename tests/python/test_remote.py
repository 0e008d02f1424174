"""URLs. The checks that need a server run in a network namespace with only loopback."""

import os
import pickle
import zipfile

import fsspec
import pytest
import tensorflow as tf

import rowcast as rc
import rowcast.torch
from helpers import ID, flat, ids, numbered, run_with_servers


def test_with_an_http_server(tmp_path):
    run_with_servers("check_http.py", tmp_path)


@pytest.mark.integration
@pytest.mark.parametrize("checks", ["check_s3.py", "check_stores.py"])
def test_with_other_servers(checks, tmp_path):
    run_with_servers(checks, tmp_path)


def write_to(url, text):
    if url.startswith("ram:"):
        tf.io.write_file(url, text)
    else:
        fsspec.filesystem("memory").pipe(url, text.encode())


def all_ids(files, **options):
    return flat(ids(rc.Reader(files, ID, batch_size=100, **options)))


@pytest.mark.parametrize("scheme", ["memory", "ram"])
def test_globs_folders_and_errors_are_as_for_paths(scheme):
    folder = f"{scheme}://listed"
    for name, text in {
        "b": numbered(9, 5),
        "a": numbered(5),
        "c/d": numbered(12, 9),
        ".a.crc": "x",
        "_SUCCESS": "",
    }.items():
        write_to(f"{folder}/{name}", text)
    assert all_ids(f"{folder}/?") == all_ids(folder) == all_ids(f"{folder}/") == list(range(12))
    assert all_ids(f"{folder}/[ab]") == list(range(9))
    for absent in ("e", "*.tsv"):
        with pytest.raises(FileNotFoundError, match="listed"):
            all_ids(f"{folder}/{absent}")
    write_to(f"{folder}/c/d", "1,a\nx,b\n")
    with pytest.raises(rc.DecodeError) as caught:
        all_ids(f"{folder}/c/*")
    assert (caught.value.path, caught.value.line) == (f"{folder}/c/d", 2)


def test_an_edit_that_a_store_with_no_times_hides_is_noticed_and_heals():
    write_to(url := "ram://timeless/a.csv", "1,a\n2,b\n" * 5)
    assert len(all_ids(url, shuffle=True)) == 10
    write_to(url, "3,a\n4,b\n" * 5)
    reader = rc.Reader(url, ID, batch_size=100, shuffle=True)
    with pytest.raises(OSError, match="changed"):
        list(reader)
    assert set(flat(ids(reader))) == {3, 4}


def test_open_files_chains_and_file_urls(write, tmp_path):
    path = write(numbered(300))
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        archive.write(path, "a.csv")
    for files in (
        f"file://{path}",
        fsspec.open(path),
        fsspec.open_files(f"{tmp_path}/*.csv"),
        f"zip://*.csv::file://{tmp_path}/z.zip",
    ):
        assert all_ids(files) == list(range(300))
        dataset = pickle.loads(pickle.dumps(rowcast.torch.Dataset(files, ID, batch_size=7)))
        assert flat(ids(iter(dataset))) == list(range(300))
    assert len(all_ids(path, shuffle=True, index=f"file://{tmp_path}/index")) == 300
    assert len(os.listdir(tmp_path / "index")) == 1


def test_a_scheme_that_nothing_opens():
    with pytest.raises(OSError, match="no file system.*nothing://a"):
        rc.read("nothing://a")
