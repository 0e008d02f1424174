"""Checks an installed rowcast that may have nothing beside it but NumPy."""

import bz2
import ctypes
import gzip
import importlib
import importlib.metadata
import io
import lzma
import pkgutil
import platform
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import rowcast as rc
import rowcast.onnx

EXTRAS = ("tensorflow", "torch", "transformers", "ray")
TEXT = "id,name\n" + "".join(f"{i},é{i * i % 9973}\n" for i in range(300_000))


def check_imports():
    names = [
        module.name for module in pkgutil.walk_packages(rc.__path__, "rowcast.", lambda _: None)
    ]
    assert len(names) > 40 and "site-packages" in rc.__file__
    for name in names:
        if name.startswith(("rowcast.lib", "rowcast.__main__")):
            continue
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            extra = name.split(".")[1]
            if extra in EXTRAS:
                assert f"pip install 'rowcast[{extra}]'" in str(error), error
            else:
                assert error.name in ("click", "rich", "polars", "jinja2"), error
    assert ctypes.CDLL(rowcast.onnx.library_path()).rowcast_c_api_version() >= 1
    for extra, call in (
        ("onnx", lambda: rowcast.onnx.export(None, None, "")),
        ("remote", lambda: rc.read("memory://a.csv")),
    ):
        try:
            call()
        except (ImportError, OSError) as error:
            assert f"pip install 'rowcast[{extra}]'" in str(error), error
        else:
            raise AssertionError(f"nothing asked for the extra {extra}")


def zstd(data):
    """A frame of raw blocks, since Python has no zstd of its own before 3.14."""
    blocks = [data[at : at + 65536] for at in range(0, len(data), 65536)]
    heads = [
        (len(block) << 3 | (at + 1 == len(blocks))).to_bytes(3, "little")
        for at, block in enumerate(blocks)
    ]
    return b"\x28\xb5\x2f\xfd\x00\x58" + b"".join(map(bytes.__add__, heads, blocks))


def zipped(data):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", data)
    return out.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("a.csv")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def check_codecs(folder):
    schema = rc.Schema(
        {"id": rc.Number("id", "int64"), "name": rc.Text("name"), "hash": rc.Hash("name", 2**40)}
    )
    packers = [
        bytes,
        gzip.compress,
        bz2.compress,
        lambda data: lzma.compress(data, preset=0),
        zstd,
        zipped,
        tarred,
    ]
    for number, pack in enumerate([*packers, lambda data: data.decode().encode("utf-16")]):
        (path := folder / str(number)).write_bytes(pack(TEXT.encode()))
        found = rc.read(path, schema)
        assert found["id"].tolist() == list(range(300_000)) and found["name"][3] == "é9"
        # This makes an index, whose seek points for gzip are compressed with zstd.
        batches = rc.Reader(
            path, schema, batch_size=9999, shuffle=True, index=folder / "index", progress=False
        )
        assert sum(batch["id"].sum() for batch in batches) == found["id"].sum()


def check_notices():
    """A wheel for others must carry them."""
    if "manylinux" in importlib.metadata.distribution("rowcast").read_text("WHEEL"):
        found = {
            path.stem
            for path in Path(rc.__path__[0], "notices").iterdir()
            if path.stat().st_size > 300
        }
        assert found == {
            "bzip2",
            "farmhash",
            "fast_float",
            "highway",
            "isal",
            "json",
            "nanobind",
            "robin-map",
            "utf8proc",
            "xz",
            "zlib",
            "zstd",
        }, found
        assert not Path(rc.__path__[0]).with_suffix(".libs").exists(), "it needs more than glibc"


check_imports()
with tempfile.TemporaryDirectory() as made:
    check_codecs(Path(made))
check_notices()
print("rowcast", rc.__version__, "works on Python", sys.version.split()[0], *platform.libc_ver())
