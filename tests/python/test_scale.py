"""Inputs and machines at their extremes."""

import gzip
import io
import os

import numpy as np
import pytest

import rowcast as rc
from helpers import ID, bytes_read, flat, ids, numbered, plain, python, reading_threads


def test_reading_goes_on_when_no_thread_can_be_started(write):
    code = """
        import resource, sys, rowcast as rc
        schema = rc.Schema({"id": rc.Number(0, "int64")})
        # A thread's stack no longer fits.
        pages = int(open("/proc/self/statm").read().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, (pages * 4096 + 2**29, -1))
        try:
            __import__("threading").Thread().start()
            sys.exit("a thread started")
        except RuntimeError:
            pass
        for shuffle in (False, True):
            batches = rc.Reader(sys.argv[1:], schema, batch_size=500, threads=4, shuffle=shuffle)
            assert sum(batch["id"].sum() for batch in batches) == 2 * sum(range(300_000))
        assert len(rc.read(sys.argv[1:], threads=4)["column_0"]) == 600_000
    """
    text = numbered(300_000).encode()

    def huge_stacks():
        import resource

        resource.setrlimit(resource.RLIMIT_STACK, (2**30, -1))

    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    python(code, write(text), write(gzip.compress(text)), preexec_fn=huge_stacks, env=environment)


@pytest.mark.parametrize("place", ["first", "between", "last"])
def test_more_blank_lines_than_a_record_may_have_bytes(write, place):
    blank = "\n" * 70_000_000
    text = {"first": f"{blank}1\n2\n", "between": f"1\n{blank}2\n", "last": f"1\n2\n{blank}"}[place]
    code = """
        import sys, rowcast as rc
        schema = rc.Schema({"x": rc.Number(0, "int8", default=0)})
        for options in ({}, {"shard": (0, 1)}):
            sizes = [(len(b["x"]), int(b["x"].sum())) for b in rc.Reader(sys.argv[1], schema, batch_size=2**16, threads=2, **options)]
            print(*map(sum, zip(*sizes)))
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10)
    """
    *totals, megabytes = python(code, write(text)).stdout.splitlines()
    assert totals == [f"{70_000_002 if place == 'between' else 2} 3"] * 2
    assert int(megabytes) < 500


def test_a_column_of_missing_words_is_read_once(write):
    rows = "".join(f"{i},NA,null,NA\n" for i in range(400_000))
    path = write(rows)
    before = bytes_read()
    assert set(rc.read(path)["column_1"]) == {"NA"}
    assert bytes_read() - before < 1.1 * len(rows)
    late = rc.read(write(rows + "1,2.5,null,US\n" + rows))
    assert [array.dtype for array in late.values()] == [np.int64, np.float32, object, object]
    assert late["column_1"][400_000] == 2.5


@pytest.mark.filterwarnings("ignore:rowcast.*delimiters only")
@pytest.mark.parametrize("empty", ["|\n", '""|""\n', " | \r\n"])
@pytest.mark.parametrize("count", [63, 64, 5000])
def test_rows_of_delimiters_come_first(write, empty, count):
    path = write(empty * count + "3|4\n" * 1000)
    assert plain(rc.read(path)) == {"column_0": [3] * 1000, "column_1": [4] * 1000}
    for options in ({}, {"shuffle": True}):
        reader = rc.Reader(path, ID, batch_size=300, **options)
        assert flat(ids(reader)) == [3] * 1000
        assert reader.errors.empty_rows == count


def test_the_ranks_of_a_node_share_its_cores(write, monkeypatch):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(os.cpu_count()))
    before = reading_threads()
    batches = iter(rc.Reader(write(numbered(500_000)), ID, batch_size=1000))
    next(batches)
    assert reading_threads() <= before


@pytest.mark.parametrize("options", [{}, {"shuffle": True}])
def test_long_records_among_short_ones(write, options):
    notes = [f"{i}\n," * (i**3 % 977) ** 2 if i % 10 == 0 else "c" for i in range(300)]
    text = "".join(f'{i},"{note}"\n' for i, note in enumerate(notes)).encode()
    for file in (write(text), write(gzip.compress(text, 1)), io.BytesIO(text)):
        batches = list(rc.Reader(file, ID, batch_size=7, threads=4, **options))
        found = dict(zip(flat(ids(batches)), flat(b["note"] for b in batches), strict=True))
        assert found == dict(enumerate(notes))


def test_short_first_rows_do_not_reserve_gigabytes(write):
    code = """
        import re, sys, rowcast as rc
        def reserved():
            return int(re.findall(r"VmPeak:\\s*(\\d+)", open("/proc/self/status").read())[0]) << 10
        schema = rc.Schema({"x": rc.Number(range(200), default=0)}, header=False, uneven=True, width=201)
        before = reserved()
        assert len(rc.read(sys.argv[1], schema, threads=1)["x"]) == 160_000
        assert reserved() - before < 2**30, reserved() - before
    """
    python(code, write("1\n" * 150_000 + ("1," * 200 + "x" * 4600 + "\n") * 10_000))


def test_the_scratch_for_one_huge_record_is_freed():
    code = """
        import re, rowcast as rc
        def used():
            return int(re.findall(r"VmRSS:\\s*(\\d+)", open("/proc/self/status").read())[0]) << 10
        schema = rc.Schema({"x": rc.List(rc.Number(0, "int8"), "|", length=1)})
        huge = "1|" * 25_000_000 + "1"
        before = used()
        assert rc.decode([huge], schema)["x"].tolist() == rc.decode(["1|2"], schema)["x"].tolist()
        assert used() - before < 2**26, used() - before
    """
    python(code)
