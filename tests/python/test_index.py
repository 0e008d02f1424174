"""An index that travels with the data, and the ranks that make one together."""

import itertools
import json
import os
import shutil
import signal
import stat
import subprocess
import sys

import pytest

import rowcast as rc
from helpers import FIXTURES, ID, bytes_read, cli, eventually, flat, ids, numbered, python

ROWS = 250_000
LARGE = "".join(f'{i},"{"x" * 100}\n{i},{"y" * 290}"\n' for i in range(ROWS))


def reader(files, **options):
    return rc.Reader(files, ID, **{"batch_size": 1000, "shuffle": True, **options})


def cost(work):
    before = bytes_read()
    work()
    return bytes_read() - before


def test_a_copy_uses_the_index_from_a_read_only_folder(write, tmp_path, cache):
    paths = [write(LARGE), write(numbered(10)), write("")]
    done = cli("index", *paths, "--index", tmp_path / "made")
    assert done.stdout == "indexed 250,010 rows in 3 files\n"
    copies = [shutil.copy(path, f"{path}.copy") for path in paths]
    folder = shutil.copytree(tmp_path / "made", tmp_path / "read-only")
    code = """
        import sys, rowcast as rc
        from helpers import ID, bytes_read, ids
        before = bytes_read()
        reader = rc.Reader(sys.argv[1:], ID, batch_size=1000, shuffle=True)
        assert reader.num_batches() == 251 and bytes_read() - before < 500_000
        print(ids(reader)[::50])
    """
    folder.chmod(0o555)
    environment = {**os.environ, "ROWCAST_INDEX": str(folder)}
    found = python(code, *copies, env=environment, cwd=FIXTURES.parent / "python").stdout
    assert not cache.exists()
    assert os.listdir(folder) == os.listdir(tmp_path / "made")
    assert json.loads(found) == ids(reader(paths))[::50]


def test_an_index_serves_any_subset_and_grows(write, tmp_path):
    paths = [write(numbered(100_000 * (i + 1), 100_000 * i)) for i in range(3)]
    options = {"index": tmp_path / "index", "batch_size": 1}
    assert reader(paths[:2], **options).num_batches() == 200_000
    size = os.path.getsize(paths[2])
    assert cost(reader(paths[1], **options).num_batches) < size / 5
    assert size < cost(reader(paths, **options).num_batches) < size * 1.5
    assert cost(reader(paths, **options).num_batches) < size / 3


def test_a_folder_that_takes_no_files_falls_back_on_the_cache(write, cache):
    path = write(numbered(1000))
    assert reader(path, index=f"{path}/index").num_batches() == 1
    assert stat.S_IMODE(cache.stat().st_mode) == stat.S_IMODE(cache.parent.stat().st_mode) == 0o700
    done = cli("index", path, "--index", f"{path}/x", status=2)
    assert "cannot store the index" in done.stderr


def edit(path, old, new):
    """In place, keeping the size and the time."""
    status = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(file.read().index(old))
        file.write(new)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


EDITS = [
    (b"\n40001,c\n40002,c\n", b"\n40001,c 40002 c\n"),
    (b"\n40001,c\n", b"\n1,c\n2,c\n"),
    (b"\n40001,c\n", b"\n40002,c\n"),
]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("old", "new"), EDITS)
def test_an_edit_that_keeps_the_size_is_seen_at_once(write, tmp_path, named, old, new):
    path = write(numbered(200_000))
    options = {"index": tmp_path / "index" if named else None, "batch_size": 1}
    assert reader(path, **options).num_batches() == 200_000
    edit(path, old, new)
    assert reader(path, **options).num_batches() == len(rc.read(path, ID)["id"])


@pytest.mark.parametrize(("old", "new"), EDITS)
def test_an_edited_copy_is_refused_and_then_indexed_again(write, tmp_path, old, new):
    path, folder = write(numbered(200_000)), tmp_path / "index"
    original = ids(reader(path, index=folder))
    copy = shutil.copy(path, tmp_path / "copy")
    edit(copy, old, new)
    with pytest.raises(OSError, match="changed after its index was made"):
        list(reader(copy, index=folder))
    assert sorted(flat(ids(reader(copy, index=folder)))) == sorted(rc.read(copy, ID)["id"])
    assert ids(reader(path, index=folder)) == original


def test_files_that_differ_only_between_the_samples(write, tmp_path):
    paths = [write(numbered(200_000)), write(numbered(200_000))]
    edit(paths[1], *EDITS[1])
    folder = tmp_path / "index"
    assert reader(paths[0], index=folder, batch_size=1).num_batches() == 200_000
    assert len(flat(ids(reader(paths, index=folder)))) == 400_001


def test_index_version_1(write, tmp_path):
    copies = [write(numbered(100_000)), FIXTURES / "spans.csv.gz"]
    folder = shutil.copytree(FIXTURES / "index-v1", tmp_path / "index")
    indexed = reader(copies, index=folder)
    assert cost(indexed.num_batches) < 150_000
    assert ids(indexed) == ids(reader(copies))
    assert os.listdir(folder) == os.listdir(FIXTURES / "index-v1")


RANK = """
import sys, rowcast as rc
from helpers import ID, bytes_read
reader = rc.Reader(sys.argv[1:], ID, batch_size=1, threads=1)
print(flush=True)
input()
before = bytes_read()
print(reader.num_batches(), bytes_read() - before)
"""


def start_ranks(count, paths):
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", RANK, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=FIXTURES.parent / "python",
        )
        for _ in range(count)
    ]
    for rank in ranks:
        rank.stdout.readline()
    for rank in ranks:
        rank.stdin.write(b"\n")
        rank.stdin.flush()
    return ranks


def test_ranks_that_start_together_divide_the_work(write, cache):
    counts, costs = zip(
        *(map(int, rank.communicate()[0].split()) for rank in start_ranks(4, [write(LARGE)])),
        strict=True,
    )
    assert counts == (ROWS,) * 4
    assert sum(costs) < 1.1 * len(LARGE)
    assert len(list(cache.iterdir())) == 1


def test_a_killed_rank_leaves_its_work_and_holds_up_nobody(write, cache):
    paths = [write(LARGE)]
    for number in range(15):
        paths.append(f"{paths[0]}.{number}")
        os.link(paths[0], paths[-1])
    (victim,) = start_ranks(1, paths)
    assert eventually(lambda: len(list(cache.glob("*.rowcast-part"))) >= 10)
    victim.send_signal(signal.SIGSTOP)
    (survivor,) = start_ranks(1, paths)
    victim.kill()
    victim.communicate()
    count, read = map(int, survivor.communicate()[0].split())
    assert count == 16 * ROWS
    assert read < 16 * len(LARGE) - 5 * 2**24
    assert len(list(cache.iterdir())) == 1


def test_the_cache_is_small_and_bounded(write, cache):
    cache.mkdir(parents=True)
    for age in range(3):
        with open(cache / f"old-{age}", "wb") as file:
            file.truncate(400 * 2**20)
        os.utime(file.name, (0, 1e9 - age))
    paths = [write("1,a\n", f"{i}.csv") for i in range(3000)]
    assert reader(paths).num_batches() == 3
    sizes = {path.name: path.stat().st_size for path in cache.iterdir()}
    assert sorted(sizes)[1:] == ["old-0", "old-1"]
    assert min(sizes.values()) < 3000 * 130


def test_block_and_window_are_options_that_a_state_records(write):
    path = write("".join(f"{i},{'x' * 94}\n" for i in range(100_000, 200_000)))

    def runs(**options):
        """The sizes of the stretches of the file that the first window has."""
        first = sorted(flat(ids(itertools.islice(reader(path, batch_size=100, **options), 30))))
        return sum(b - a > 50 for a, b in itertools.pairwise(first)) + 1

    usual = ids(reader(path))
    assert ids(reader(path, shuffle_block=32 << 10, shuffle_window=16 << 20)) == usual
    assert runs(shuffle_block=1 << 20, shuffle_window=1 << 20) <= 2
    assert 8 <= runs(shuffle_window=1 << 19) <= 16
    assert runs(shuffle_block=4096, shuffle_window=1 << 19) > 60
    options = {"shuffle_block": 100_000, "shuffle_window": 1 << 20}
    shards = [flat(ids(reader(path, shard=(rank, 3), **options))) for rank in range(3)]
    assert sorted(flat(shards)) == list(range(100_000, 200_000))
    with pytest.raises(ValueError, match="shuffle_block=100000"):
        reader(path).load_state_dict(reader(path, **options).state_dict())
    with pytest.raises(ValueError, match="shuffle_window, in bytes"):
        reader(path, shuffle_window=100)
