import gzip
import itertools
import os
import random
from collections import Counter
from functools import partial

import pytest

import rowcast as rc
from helpers import ID, eventually, flat, ids, numbered, plain, python, reading_threads


def test_batches_cross_files_and_are_never_overwritten(write):
    paths = [write(numbered(50_000)), write(numbered(100_001, 50_000))]
    held = list(rc.Reader(paths, ID, batch_size=3000, threads=3))
    list(rc.Reader(paths[::-1], ID, batch_size=3000))
    assert [len(batch["id"]) for batch in held] == [3000] * 33 + [1001]
    assert flat(ids(held)) == list(range(100_001))
    assert len(list(rc.Reader(paths, ID, batch_size=3000, drop_remainder=True))) == 33


@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 4}, {"shard": (0, 1)}])
def test_errors_name_the_physical_line(write, options):
    rows = numbered(80_000)
    paths = [write(numbered(7)), write(rows + "oops,a\n" + rows + "1\n" * 12)]
    line = rows.count("\n") + 1
    with pytest.raises(rc.DecodeError) as caught:
        list(rc.Reader(paths, ID, batch_size=100, **options))
    error = caught.value
    assert (error.path, error.line, error.column, error.text) == (paths[1], line, 0, "oops")

    reader = rc.Reader(paths, ID, batch_size=100, on_error="skip", **options)
    with pytest.warns(UserWarning, match=f"skipped 13 bad records; the first: .*line {line}"):
        sizes = [len(batch["id"]) for batch in reader]
    assert (sum(sizes), sizes[800]) == (160_007, 99)
    assert reader.errors.count == 13
    assert reader.errors.causes == {"not a number": 1, "wrong number of fields": 12}
    assert [e.line for e in reader.errors.examples] == [line, *range(2 * line, 2 * line + 9)]


def test_lists_and_masks_in_whole_reads_and_batches(write):
    path = write("1,4|9|2\n0,\nx,7\n" * 40_000)
    schema = rc.Schema({"y": rc.Number(0), "l": rc.List(rc.Number(1, "int64"), "|")})
    with pytest.warns(UserWarning, match="skipped 40000"):
        assert plain(rc.read(path, schema, on_error="skip"))["l"] == [[4, 9, 2], []] * 40_000
    with pytest.warns(UserWarning, match="masked 1 "):
        batch = next(iter(rc.Reader(path, schema, batch_size=3, on_error="mask")))
    assert plain(batch) == {"y": [1, 0, 0], "l": [[4, 9, 2], [], []], "valid": [True, True, False]}


EVERY_KIND = rc.Schema(
    {
        "id": rc.Number(0, "int32"),
        "pair": rc.Number([0, 0], "float64"),
        "word": rc.Text(1),
        "ragged": rc.List(rc.Text(2), "|"),
        "padded": rc.List(rc.Number(2, "int8"), "|", length=3),
    },
    header=False,
)


@pytest.mark.filterwarnings("ignore:rowcast")
@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 3}, {"shard": (0, 1)}])
@pytest.mark.parametrize("on_error", ["skip", "mask"])
@pytest.mark.parametrize("size", [1, 3, 32])
def test_small_batches_equal_their_own_lines(write, size, on_error, options):
    lines = [f"{'x' if i % 97 < 2 else i},w{i},{'|'.join('7' * (i % 5))}\n" for i in range(3000)]
    path = write("".join(lines))
    batches = list(rc.Reader(path, EVERY_KIND, batch_size=size, on_error=on_error, **options))
    for at, batch in zip(range(0, len(lines), size), batches, strict=True):
        assert plain(batch) == plain(
            rc.decode(lines[at : at + size], EVERY_KIND, on_error=on_error)
        )
        for array in (batch["id"], batch["pair"], batch["padded"], batch["ragged"].row_splits):
            assert array.size == 0 or array.ctypes.data % 64 == 0


def test_a_kept_column_of_many_outlives_its_batch(write):
    rows = [[row * 1000 + column for column in range(300)] for row in range(2000)]
    path = write("".join(",".join(map(str, row)) + ",w\n" for row in rows))
    schema = rc.infer(path, header=False)
    for name, expected in (("column_299", [row[-1] for row in rows]), ("column_300", ["w"] * 2000)):
        kept = [batch[name] for batch in rc.Reader(path, schema, batch_size=500)]
        assert flat(array.tolist() for array in kept) == expected


def test_small_batches_before_a_bad_record_are_delivered(write):
    batches = iter(rc.Reader(write(numbered(25) + "x,a\n" + numbered(25)), ID, batch_size=2))
    assert flat(ids(itertools.islice(batches, 12))) == list(range(24))
    with pytest.raises(rc.DecodeError, match="line 31,"):
        next(batches)


@pytest.mark.filterwarnings("ignore:rowcast")
@pytest.mark.parametrize("threads", [1, 3])
def test_whole_reads_of_many_megabytes_of_text(write, threads):
    rows = [("x" if i % 1000 == 999 else str(i), f"{i}é" * 30) for i in range(60_000)]
    path = write("".join(f"{key},{note}\n" for key, note in rows))
    skipped, masked = (rc.read(path, ID, on_error=e, threads=threads) for e in ("skip", "mask"))
    assert skipped["note"].tolist() == [note for key, note in rows if key != "x"]
    assert masked["note"].tolist() == ["" if key == "x" else note for key, note in rows]

    # One cell that no sample meets has the file read again, after some strings were made.
    rows = [("x" if i == 41_234 else str(i), note) for i, (_, note) in enumerate(rows)]
    found = rc.read(write("".join(f"{key},{note}\n" for key, note in rows)), threads=threads)
    assert list(zip(*found.values(), strict=True)) == rows


def test_a_vocabulary_equals_a_counter(write):
    rng = random.Random(0)
    words = [
        f"{int(rng.paretovariate(0.3)) % 10**7}é\0"[: rng.randint(1, 9)] for _ in range(200_000)
    ]
    words += [word * 3 for word in words[:50_000]]
    path = write("".join(f"0,{word}\n" for word in words))
    counts = Counter(words)
    expected = sorted(counts, key=lambda word: (-counts[word], word.encode()))
    for threads in (1, 3):
        count = partial(rc.vocabulary, path, ID, "note", threads=threads)
        assert count() == expected
        assert count(min_count=3) == [word for word in expected if counts[word] >= 3]
        for size in (0, 5, 1000, 15_000, 10**6):
            assert count(max_size=size) == expected[:size]


def test_dropping_an_iterator_stops_its_threads(write):
    path = write(gzip.compress(numbered(100_000).encode()) * 20)
    before = reading_threads()
    batches = iter(rc.Reader([path, path], ID, batch_size=10, threads=3))
    next(batches)
    assert reading_threads() > before
    del batches
    assert eventually(lambda: reading_threads() <= before)


@pytest.mark.parametrize("shuffle", [False, True])
def test_both_sides_of_a_fork_go_on(write, shuffle):
    code = f"""
        import os, sys, warnings, rowcast as rc
        warnings.simplefilter("ignore")
        schema = rc.Schema({{"id": rc.Number(0, "int64")}})
        for _ in range(5):
            batches = iter(rc.Reader(sys.argv[1], schema, batch_size=500, threads=3, shuffle={shuffle}))
            total = next(batches)["id"].sum()
            child = os.fork()
            total += sum(batch["id"].sum() for batch in batches)
            if child == 0:
                os._exit(int(total != sum(range(300_000))))
            assert os.waitpid(child, 0)[1] == 0 and total == sum(range(300_000))
    """
    python(code, write(numbered(300_000)), timeout=120)


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_file_that_changes_during_an_epoch_is_an_error(write, shuffle):
    paths = [write(("1," + "x" * 1000 + "\n") * 12_000) for _ in range(2)]
    reader = rc.Reader(paths, ID, batch_size=10, threads=1, shuffle=shuffle)
    batches = iter(reader)
    next(batches)
    os.truncate(paths[1], 1003)
    with pytest.raises(OSError, match="changed while"):
        list(batches)
    assert len(flat(ids(reader))) == 12_001


def test_progress_is_shown_on_request_and_not_in_a_log(write, capsys):
    path = write(numbered(1000))
    list(rc.Reader(path, ID, batch_size=10))
    assert capsys.readouterr().err == ""
    rc.read(path, ID, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [{"batch_size": 0}, {"shard": (2, 2)}, {"threads": 0}, {"on_error": "ignore"}, {"seed": 2**64}],
)
def test_bad_options(write, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rc.Reader(write("1,a\n"), ID, **{"batch_size": 1, **options})


def test_an_option_of_the_schema_is_sent_there(write):
    with pytest.raises(TypeError, match="set delimiter= on the schema"):
        rc.Reader(write("1,a\n"), ID, batch_size=1, delimiter="\t")
