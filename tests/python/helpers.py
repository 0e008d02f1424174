import contextlib
import functools
import os
import struct
import subprocess
import sys
import textwrap
import time
import zlib
from pathlib import Path

import pytest

import rowcast as rc

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
PROGRAMS = ROOT / "tests" / "python" / "programs"

ID = rc.Schema({"id": rc.Number(0, "int64"), "note": rc.Text(1)}, header=False)
ONE = rc.Schema({"id": rc.Number(0, "int64")}, header=False)
SIMD_TARGETS = ["scalar", "sse4", "avx2", "avx3", "avx3_dl", "neon"]

_NAMESPACE = ["unshare", "-rn", "sh", "-c", 'PATH=$PATH:/sbin ip link set lo up && exec "$@"', "sh"]


def numbered(stop, start=0):
    """Rows for ID, some of them two lines long."""
    return "".join(f'{i},"a\n{i},b"\n' if i % 5 == 0 else f"{i},c\n" for i in range(start, stop))


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def bgzf_block(data):
    body = zlib.compress(data, 1)[2:-4]
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
    return header + body + struct.pack("<II", zlib.crc32(data), len(data))


def plain(batch):
    """Arrays or tensors as lists."""
    return {
        name: value.to_list()
        if hasattr(value, "to_list")
        else (value.numpy() if hasattr(value, "numpy") else value).tolist()
        for name, value in batch.items()
    }


def ids(batches):
    return [plain(batch)["id"] for batch in batches]


def flat(lists):
    return [item for part in lists for item in part]


@contextlib.contextmanager
def warns_once(pattern):
    with pytest.warns(UserWarning, match=pattern) as caught:
        yield
    assert len(caught) == 1, [str(each.message) for each in caught]


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def python(code, *arguments, **options):
    return run(sys.executable, "-c", textwrap.dedent(code), *arguments, **options)


def cli(*arguments, **options):
    return run(sys.executable, "-m", "rowcast", *arguments, **options)


def environment_for(target):
    """Forces a SIMD target, and skips the test if this processor lacks it."""
    if not _can_run(target):
        pytest.skip(f"this processor lacks {target}")
    return os.environ | {"ROWCAST_SIMD": target}


@functools.cache
def _can_run(target):
    command = [sys.executable, "-c", "import rowcast as rc; print(rc._core.simd_target())"]
    environment = os.environ | {"ROWCAST_SIMD": target}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    is_forced = done.stdout.strip() == target
    assert is_forced or (target != "scalar" and "can run only" in done.stderr), done.stderr
    return is_forced


@functools.cache
def loopback_only():
    """A prefix for commands whose servers listen on every interface."""
    try:
        subprocess.run([*_NAMESPACE, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("this user cannot make a network namespace")
    return _NAMESPACE


def run_with_servers(checks, folder):
    """Runs a file of tests in `servers`, where nothing but loopback can be reached."""
    environment = os.environ | {
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up-secret",
        "AWS_EC2_METADATA_DISABLED": "true",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    command = [sys.executable, "-m", "pytest", "-qx", "--tb=short", "--basetemp", folder / "inner"]
    run(*loopback_only(), *command, f"tests/python/servers/{checks}", cwd=ROOT, env=environment)


def reading_threads():
    names = []
    for task in Path("/proc/self/task").iterdir():
        try:
            names.append((task / "comm").read_text())
        except OSError:
            continue
    return names.count("rowcast\n")


def eventually(condition):
    for _ in range(2000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])
