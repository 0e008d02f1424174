"""Which files a folder, a glob or an archive holds: one rule, wherever they lie."""

import io
import json
import os
import pickle
import stat
import tarfile
import warnings
import zipfile

import fsspec
import pytest
import tensorflow as tf

import frozen
import rowcast as rc
import rowcast.tensorflow as rtf
import rowcast.torch
from helpers import FIXTURES, ONE, flat, ids, warns_once


def rows(files, **options):
    return flat(ids(rc.Reader(files, ONE, batch_size=100, **options)))


def put(folder, files):
    """A number is a file of that row, and "-> path" is a link."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if str(content).startswith("-> "):
            path.symlink_to(content[3:])
        else:
            path.write_text(f"{content}\n")
    return str(folder)


def as_zip(folder, files):
    with zipfile.ZipFile(folder / "all.zip", "w") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, content in files.items() if isinstance(files, dict) else files:
            info, is_link = zipfile.ZipInfo(name), str(content).startswith("-> ")
            info.external_attr = (stat.S_IFLNK if is_link else stat.S_IFREG) << 16
            archive.writestr(info, content[3:] if is_link else f"{content}\n")
    return str(folder / "all.zip")


def as_tar(folder, files):
    with tarfile.open(folder / "all.tar", "w") as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            info, data = tarfile.TarInfo(name), f"{content}\n".encode()
            if str(content).startswith("-> "):
                info.type, info.linkname, data = tarfile.SYMTYPE, content[3:], b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return str(folder / "all.tar")


def as_url(folder, files):
    return f"file://{put(folder, files)}"


PLACES = pytest.mark.parametrize("place", [put, as_url, as_zip, as_tar])


@PLACES
def test_what_tools_leave_behind_is_passed_over_in_silence(place, tmp_path):
    names = [
        "_SUCCESS",
        ".a.crc",
        "_temporary/0/a.csv",
        "__MACOSX/a.csv",
        "a_$folder$",
        "_committed_1",
    ]
    files = {"a.csv": 1, "b/c.csv": 2, "_day=3/d.csv": 0, **dict.fromkeys(names, "x")}
    root = place(tmp_path, files)
    assert rows(root) == rows(f"{root}/*") == [0, 1, 2]


@PLACES
@pytest.mark.parametrize(
    "name", ["README.md", "LICENSE", "dataset_info.json", "b/iris.names", "_old/a.csv", "plot.PNG"]
)
def test_what_a_guess_leaves_out_is_named_once(place, name, tmp_path):
    root = place(tmp_path, {"a.csv": 1, name: 7})
    reader = rc.Reader(root, ONE, batch_size=9)
    with warns_once(f"left out: .*{name.partition('/')[0]}"):
        assert flat(ids(reader)) == flat(ids(reader)) == [1]
    assert rows(f"{root}/{name}") == [7]


@pytest.mark.parametrize(
    "call", [rc.read, rc.table, rc.infer, lambda files: rtf.dataset(files, ONE, batch_size=1)]
)
def test_every_entry_point_names_it(call, tmp_path):
    root = put(tmp_path, {"a.csv": "1\n2", "README.md": "# Notes, on this"})
    with warns_once("left out: .*README.md"):
        call(root)


@PLACES
@pytest.mark.parametrize("link", [{"latest": "-> 2024"}, {"0.csv": "-> 2024/a.csv"}])
def test_a_link_to_what_is_read_anyway_is_a_duplicate(place, link, tmp_path):
    root = place(tmp_path, {"2023/a.csv": 1, "2024/a.csv": 2, **link})
    with warns_once(f"left out: .*{next(iter(link))}.*duplicate"):
        assert rows(root) == [1, 2]


@pytest.mark.parametrize("place", [put, as_url])
def test_links_out_of_the_folder_are_followed_and_circles_are_not(place, tmp_path):
    files = {"d/a.csv": 1, "e/b.csv": 2, "d/more": "-> ../e", "d/up": "-> ..", "e/back": "-> ../d"}
    root = place(tmp_path, files)
    assert rows(f"{root}/d") == rows(f"{root}/d/**/*.csv") == [1, 2]
    put(tmp_path, {"d/gone": "-> /nowhere"})
    with warns_once("gone .a broken link"):
        assert rows(f"{root}/d/*/b.csv") == [2]
    with pytest.raises(FileNotFoundError, match="gone"):
        rows(f"{root}/d")


@pytest.mark.parametrize("place", [as_zip, as_tar])
def test_a_link_out_of_an_archive_is_refused(place, tmp_path):
    with pytest.raises(OSError, match="it is a link"):
        rows(place(tmp_path, {"a.csv": 1, "b.csv": "-> /5"}))


@pytest.mark.parametrize(
    ("place", "twin"),
    [(as_zip, "a.csv"), (as_zip, "./a.csv"), (as_tar, "./a.csv"), (as_tar, "b/../a.csv")],
)
def test_the_last_of_one_name_in_an_archive_is_read(place, twin, tmp_path):
    with warns_once("a.csv .a duplicate"):
        assert rows(place(tmp_path, [("a.csv", 1), (twin, 2)])) == [2]


@pytest.mark.parametrize("place", [put, as_url])
def test_globs(place, tmp_path):
    files = {"_1.csv": 1, "a.csv": 2, "b/c.csv": 3, "d.csv/part-0": 4, "_temporary/0/e.csv": 5}
    root = place(tmp_path, files)
    assert rows(f"{root}/*") == rows(f"{root}/**") == rows(f"{root}/**/*.csv") == [1, 2, 3, 4]
    assert rows(f"{root}/**/*") == [1, 2, 3, 4]
    assert rows(f"{root}/*.csv") == [1, 2, 4]
    assert rows(f"{root}/_temp*/*/e.csv") == rows(f"{root}/_temporary") == [5]
    assert rows(f"{root}/[ab]*") == [2, 3]


def test_a_folder_of_nothing_but_documents_is_read(tmp_path):
    root = put(tmp_path, {"a.md": 1, "b.md": 2})
    assert rows(root) == rows(f"{root}/*.md") == [1, 2]


def test_a_listing_that_fails_in_part_raises(monkeypatch):
    system = fsspec.filesystem("memory")
    system.pipe({"/partly/a/0.csv": b"1\n", "/partly/b/0.csv": b"2\n"})
    ls = type(system).ls

    def failing(self, path, *arguments, **keywords):
        if path.rstrip("/").endswith("/b"):
            raise PermissionError("no entry")
        return ls(self, path, *arguments, **keywords)

    monkeypatch.setattr(type(system), "ls", failing)
    for pattern in ("", "/**/*.csv", "/*/0.csv"):
        with pytest.raises(PermissionError, match="partly/b"):
            rows(f"memory://partly{pattern}")


def test_a_change_of_folder_changes_no_file(tmp_path, monkeypatch):
    put(tmp_path, {"here/d/a.csv": "1\nx", "there/d/a.csv": "2\nx"})
    monkeypatch.chdir(tmp_path / "here")
    readers = [rc.Reader(files, ONE, batch_size=1) for files in ("d/a.csv", "d", "d/*")]
    os.chdir(tmp_path / "there")
    for batches in map(iter, readers):
        assert next(batches)["id"].tolist() == [1]
        with pytest.raises(rc.DecodeError, match="^d/a.csv"):
            next(batches)


def test_copies_in_other_processes_have_the_same_files(tmp_path):
    root = put(tmp_path, {"a.csv": 1, "_k=1/b.csv": 2, "README.md": "x"})
    dataset = rowcast.torch.Dataset(rc.Mix({root: 1}), ONE, batch_size=9, shuffle=True)
    with pytest.warns(UserWarning, match="README"):
        assert sorted(flat(ids(iter(pickle.loads(pickle.dumps(dataset)))))) == [1, 2]


STORED = json.loads((FIXTURES / "states-of-folders-v2.json").read_text())


@pytest.mark.filterwarnings("ignore:rowcast. left out")
@pytest.mark.parametrize("stored", STORED, ids=lambda stored: stored["pattern"])
def test_a_stored_state_ends_its_epoch_on_the_files_that_it_began_on(stored, tmp_path):
    pattern = frozen.write_folders(tmp_path)[stored["pattern"]]

    def reader(state):
        made = rc.Reader(pattern, frozen.SCHEMA, batch_size=300, shuffle=stored["shuffle"])
        made.load_state_dict(state)
        return made

    first = reader(stored["state"])
    with pytest.warns(UserWarning, match="chose other files"):
        begun = next(iter(first))
    second = reader(first.state_dict())
    with pytest.warns(UserWarning, match="chose other files"):
        assert frozen.digest([begun, *second]) == stored["rest"]
    assert sorted(flat(ids(second))) == flat(ids(rc.Reader(pattern, frozen.SCHEMA, batch_size=300)))


@pytest.mark.filterwarnings("ignore:rowcast. left out")
def test_a_stored_checkpoint_does_too(tmp_path, capfd):
    pattern = frozen.write_folders(tmp_path)["a"]
    batches = iter(rtf.dataset(pattern, frozen.SCHEMA, batch_size=300))
    tf.train.Checkpoint(batches=batches).read(str(FIXTURES / "checkpoint-of-folder-v1" / "at"))
    assert flat(ids(batches)) == [*range(600, 3000), *range(1000, 2000)]
    assert "chose other files" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("**/*.csv", [1, 2, 3]), ("sub/**/*.csv", [2, 3]), ("**/a.csv", [1]), ("**/**/b.csv", [2])],
)
def test_two_stars_match_no_folder_too_in_an_archive(tmp_path, pattern, expected):
    files = {"a.csv": 1, "sub/b.csv": 2, "sub/deep/c.csv": 3}
    assert rows(f"{put(tmp_path / 'd', files)}/{pattern}") == expected
    assert rows(f"{as_zip(tmp_path, files)}/{pattern}") == expected


def test_a_chain_may_end_in_a_plain_path(tmp_path):
    archive = as_zip(tmp_path, {"a.csv": 1, "b.csv": 2})
    assert rows(f"zip://a.csv::{archive}") == [1]
    assert rows(f"zip://*.csv::{archive}") == [1, 2]


def test_a_cache_sees_the_links_of_its_store(tmp_path):
    folder = put(tmp_path / "d", {"2024/a.csv": 1, "latest": "-> 2024", "2024/up": "-> .."})
    with warns_once("latest"):
        assert rows(f"simplecache::file://{folder}") == [1]
