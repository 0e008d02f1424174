"""What would take long, or much memory, or mislead."""

import errno
import gzip
import os
import signal
import subprocess
import sys

import pytest

import rowcast as rc
from helpers import ONE, eventually, flat, ids, loopback_only, python, run, warns_once


def test_ranks_with_few_blocks_are_told(write):
    path = write(gzip.compress(b"1234567890\n" * 3_200_000, 1))

    def first_batch(**options):
        next(iter(rc.Reader(path, ONE, batch_size=9, shuffle=True, **options)))

    with warns_once("each of 8 ranks only about 4.*shuffle_block=32768"):
        first_batch(shard=(0, 8))
    first_batch()
    first_batch(shard=(0, 8), shuffle_block=32768)


def test_a_mix_that_repeats_too_often_is_refused(write):
    def reader(rows):
        return rc.Reader(rc.Mix({write("1\n2\n"): 1}, rows=rows), ONE, batch_size=999, shuffle=True)

    assert sum(flat(ids(reader(20_000)))) == 30_000
    with pytest.raises(ValueError, match="5000000000 times.*limit.*lower rows="):
        next(iter(reader(10**10)))


@pytest.mark.parametrize("blank", [b"\n", b"\r\n"])
def test_a_long_run_of_blank_lines_is_not_held(write, blank):
    run_of_blanks = gzip.compress(blank * (20_000_000 // len(blank)), 1)
    path = write(gzip.compress(b"1\n" * 100) + run_of_blanks * 12)
    code = """
        import sys, rowcast as rc
        schema = rc.Schema({"id": rc.Number(0, "int64")}, header=False)
        print(len(rc.read(sys.argv[1], schema, threads=1)["id"]))
        print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
    """
    count, kilobytes = map(int, python(code, path).stdout.split())
    assert count == 100 and kilobytes < 160_000


def test_too_many_columns_are_refused_by_that_name(write):
    header = b",".join(b"c%d" % column for column in range(1_200_000))
    with pytest.raises(rc.DecodeError, match="over the limit of 1,000,000 columns"):
        rc.read(write(header + (b"\n" + b"1," * 1_199_999 + b"1") * 3))


def test_a_rank_that_waits_for_the_index_says_so(write, cache):
    path = write(gzip.compress(b"123456789\n" * 2_000_000, 1) * 20)
    code = "import sys, rowcast as rc; rc.Reader(sys.argv[1], rc.Schema({'x': rc.Number(0)}), batch_size=9).num_batches()"
    command = [sys.executable, "-c", code, path]
    with subprocess.Popen(command) as first:
        try:
            assert eventually(lambda: any(cache.rglob("*.rowcast-part")))
            first.send_signal(signal.SIGSTOP)
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
                said = second.stderr.readline()
                second.kill()
        finally:
            first.kill()
    assert "waiting for another process" in said


def test_convert_names_a_full_disk(write, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=64k none "$0" && exec "$@"'
    convert = [
        sys.executable,
        "-m",
        "rowcast",
        "convert",
        write("x\n" + "1.5\n" * 100_000),
        "-o",
        disk,
    ]
    said = run(
        *loopback_only(), "unshare", "-m", "sh", "-c", script, disk, *convert, status=2
    ).stderr
    assert os.strerror(errno.ENOSPC) in said and f"{disk}" in said and ".rowcast-" not in said


def test_check_leaves_defaults_out_of_its_figures(write):
    schema = rc.Schema({"x": rc.Number("x", default=-1000), "y": rc.Number("y")})
    path = write("x,y\n" + "10,1\n,1\n30,1\n" * 50)
    said = run(
        sys.executable,
        "-m",
        "rowcast",
        "check",
        path,
        "--schema",
        write(schema.to_json(), "s.json"),
    ).stdout
    (line,) = (line for line in said.splitlines() if line.startswith("x "))
    assert "mean 20, sd 10" in line


def test_without_a_namespace_ci_fails(monkeypatch):
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(pytest.fail.Exception):
        loopback_only.__wrapped__()
