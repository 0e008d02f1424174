"""Large files and long runs: `make test-slow`."""

import json
import os

import numpy as np
import pytest

import rowcast as rc
from helpers import ID, numbered, python

pytestmark = pytest.mark.slow

# Before a script: `peak()` is the most memory that it has had, in MB.
PRELUDE = """
import json, re, sys, time, numpy as np, rowcast as rc
def memory(name): return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
def peak(): return memory("VmHWM")
imports = peak()
"""
WIDE = (",".join("0123456789" * 198) + "\n").encode()


def measure(code, *arguments):
    found = json.loads(python(PRELUDE + code, *arguments).stdout.splitlines()[-1])
    print(found)
    return found


@pytest.fixture
def large(tmp_path):
    def large(*parts):
        with open(tmp_path / "large.csv", "wb") as file:
            for block, size in parts:
                block *= 2**22 // len(block) + 1
                for _ in range(int(size / len(block)) + 1):
                    file.write(block)
        return tmp_path / "large.csv"

    yield large
    for path in [*tmp_path.rglob("*.csv"), *tmp_path.rglob("*.npy")]:
        path.unlink()


def test_streaming_10_gb_takes_the_memory_of_1(large):
    code = """
schema = rc.Schema({"x": rc.Number(slice(None))})
for batch in rc.Reader([sys.argv[1]] * int(sys.argv[2]), schema, batch_size=1024): pass
print(peak() - imports)
"""
    path = large((WIDE, 1e9))
    one, ten = measure(code, path, 1), measure(code, path, 10)
    assert ten < min(256, one + 32)


def test_a_sorted_gigabyte_is_mixed_in_bounded_memory(large):
    code = """
reader = rc.Reader(sys.argv[1], rc.Schema({"y": rc.Number(0)}), batch_size=256, shuffle=True)
shares = np.array([batch["y"].mean() for batch in reader][:-1])
stretches = np.convolve(shares, np.ones(20) / 20, "valid")
print(json.dumps([float(np.abs(stretches - shares.mean()).max()), peak()]))
"""
    worst, megabytes = measure(
        code, large(*((b"%d," % y + b"x" * 200 + b"\n", 5e8) for y in (0, 1)))
    )
    assert worst < 0.1
    assert megabytes < 512


def test_offsets_over_4_gib_and_converting_5_gb(large, tmp_path):
    path = large((b"1," + WIDE, 5e9))
    rows = path.stat().st_size // (len(WIDE) + 2)
    schema = rc.Schema({"id": rc.Number(0, "int64"), "x": rc.Number(slice(1, None), "uint8")})
    (tmp_path / "schema.json").write_text(schema.to_json())
    code = "import rowcast._cli; rowcast._cli.main(); print(peak())"
    assert (
        measure(code, "convert", path, "-o", tmp_path, "--schema", tmp_path / "schema.json") < 512
    )
    converted = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert (converted.shape, converted[-1, -1]) == ((rows, 1980), 9)

    with path.open("ab") as file:
        file.write(b"2," + WIDE + b"oops," + WIDE)
    first, second = (rc.Reader(path, schema, batch_size=rows // 1000 or 1) for _ in range(2))
    with pytest.raises(rc.DecodeError, match=f"line {rows + 2},"):
        for _ in first:
            state = first.state_dict()
    assert state["offset"] > 2**32
    second.load_state_dict(state)
    for reader in (second, rc.Reader(path, schema, batch_size=1000, shard=(99, 100))):
        with pytest.raises(rc.DecodeError, match=f"line {rows + 2},"):
            list(reader)


def test_converting_5_gb_with_no_schema(large, tmp_path):
    row = (",".join(["1", "2.5", "word", *["0.123456"] * 20]) + "\n").encode()
    path = large((row, 5e9))
    code = "import rowcast._cli; rowcast._cli.main(); print(peak())"
    assert measure(code, "convert", path, "-o", tmp_path) < 512
    words = np.load(tmp_path / "column_2.npy", mmap_mode="r")
    assert (len(words), words[-1]) == (path.stat().st_size // len(row), "word")


def test_a_million_cases_against_decode_csv():
    import csv_cases

    assert sum(csv_cases.check(*case) for case in csv_cases.cases(1, 1_000_000)) > 300_000


def test_memory_is_flat_over_a_long_run(write):
    code = f"""
import gzip, warnings
warnings.simplefilter("ignore")
schema, end, samples = rc.Schema.from_json({ID.to_json()!r}), time.time() + float(sys.argv[2]), []
open(packed := sys.argv[1] + ".gz", "wb").write(gzip.compress(open(sys.argv[1], "rb").read()))
while time.time() < end:
    for shuffle in (False, True):
        reader = rc.Reader([sys.argv[1], packed], schema, batch_size=999, shuffle=shuffle, on_error="skip")
        next(iter(reader)), sum(1 for _ in reader), reader.state_dict(), reader.errors
    rc.read(packed, on_error="skip"), rc.decode(["1,é", "x"] * 99, schema, on_error="mask")
    samples.append(memory("VmRSS"))
quarter = len(samples) // 4
print(json.dumps([np.median(samples[quarter : 2 * quarter]), np.median(samples[-quarter:]), len(samples)]))
"""
    early, late, _ = measure(
        code, write(numbered(200_000) + "x\n"), os.environ.get("ROWCAST_SOAK_SECONDS", 1800)
    )
    assert late < early + 16
