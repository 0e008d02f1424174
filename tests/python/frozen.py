"""The files behind the frozen orders, states and checkpoints. Their bytes must never change."""

import functools
import hashlib
import struct
import zlib

import numpy as np

import rowcast as rc

SCHEMA = rc.Schema({"id": rc.Number(0, "int64")}, header=False)

# Rows in each file, and whether it is gzipped. Each set is more than two windows of text.
SETS = {
    "plain": [(70_000, False), (0, False), (3, False), (50_000, False)],
    "gzip": [(60_000, True), *[(6_000, True)] * 10],
    "mixed": [(40_000, True), (50_000, False), (900, True), (29_000, False)],
}


@functools.cache
def _rows(start, stop):
    """Long rows, rows of two lines, and stretches so short that a block ends by its count."""

    def note(i):
        return "s" if i // 2000 % 5 == 0 else '"a\n1,b"' if i % 7 == 0 else "x" * (i * 31 % 900)

    return "".join(f"{i},{note(i)}\n" for i in range(start, stop)).encode()


def _gzip(text):
    """With stored blocks, since no compressor promises the same bytes in every version."""
    parts = [b"\x1f\x8b\x08\0\0\0\0\0\0\xff"]
    for at in range(0, len(text), 60_000):
        block = text[at : at + 60_000]
        parts += [struct.pack("<BHH", 0, len(block), len(block) ^ 0xFFFF), block]
    return b"".join([*parts, b"\x01\0\0\xff\xff", struct.pack("<II", zlib.crc32(text), len(text))])


def write_set(name, folder):
    paths, start = [], 0
    for number, (rows, packed) in enumerate(SETS[name]):
        text = _rows(start, start + rows)
        start += rows
        paths.append(folder / f"{name}-{number:02}")
        paths[-1].write_bytes(_gzip(text) if packed else text)
    return paths


def digest(batches):
    """Of every id, in order, and of where each batch ends."""
    found = hashlib.sha256()
    for batch in batches:
        found.update(np.asarray(batch["id"]).astype("<i8").tobytes() + b"|")
    return found.hexdigest()[:16]


def write_document(folder):
    """An indented array of records, inside an object."""
    rows = (f' {{\n  "id": {i},\n  "note": "]{"x" * (i * 31 % 900)}"\n }}' for i in range(60_000))
    path = folder / "document.json"
    path.write_text('{"n": 1, "rows": [\n' + ",\n".join(rows) + "\n]}\n")
    return path, rc.Schema({"id": rc.Number("id", "int64")}, records="rows")


def write_folders(folder):
    """Patterns for which the release of state version 2 chose other files, by their names."""
    names = ["a/0.csv", "a/1.csv", "a/README.md", "b/0.csv", "b/_temporary/0.csv", "b/sub/0.csv"]
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_rows(number * 1000, number * 1000 + 1000))
    (folder / "b" / "_SUCCESS").touch()
    (folder / "a" / "latest.csv").symlink_to("1.csv")
    return {name: f"{folder}/{name}" for name in ("a", "b/*", "b/**/*.csv")}
