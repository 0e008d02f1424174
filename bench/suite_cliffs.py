"""Performance cliffs: unusual inputs, each timed against the most similar workload."""

import csv
import itertools
import os
import re
import shutil
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import rowcast as rc
from harness import Bench, Timer, best_seconds, check_equal, drain, rates, reader_timer, timer
from rowcast._cli._check import Report
from rowcast._files import open_files
from rowcast._options import BatchOptions
from workloads import BATCH, WORKLOADS

_SAMPLE_BYTES = 4 << 20

# A case is its title, the most similar workload, its text, its schema, and Reader's options.
Case = tuple[str, str, bytes, rc.Schema, dict[str, Any]]


def _sample(bench: Bench, name: str) -> bytes:
    with bench.file(WORKLOADS[name]).open("rb") as file:
        return file.read(_SAMPLE_BYTES) + file.readline()


def _table(cells: Any, width: int) -> bytes:
    rows = (b",".join(cells[at : at + width]) for at in range(0, len(cells) - width + 1, width))
    return b"\n".join(rows) + b"\n"


def _numbers(columns: Any, dtype: str = "float32") -> rc.Schema:
    return rc.Schema({"x": rc.Number(columns, dtype, default=0)}, delimiter=",")


def _cases(bench: Bench) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    floats, wide, clicks = (_sample(bench, name) for name in ("floats", "wide", "clicks"))
    cells = [cell or b"0" for cell in re.split(b"[,\n]", floats)]
    every = _numbers(slice(None))
    yield "CRLF", "floats", floats.replace(b"\n", b"\r\n"), every, {}
    yield "every cell quoted", "floats", _table([b'"%b"' % cell for cell in cells], 101), every, {}
    yield "a space after each comma", "floats", floats.replace(b",", b", "), every, {}
    for word, what in ((b"", "empty"), (b"NA", "NA")):
        gapped = [
            word if gap else c for c, gap in zip(cells, rng.random(len(cells)) < 0.5, strict=True)
        ]
        yield f"half the cells {what}", "floats", _table(gapped, 101), every, {}
    long = _table([repr(value).encode() for value in rng.normal(size=200_000).tolist()], 100)
    yield "17-digit floats", "floats", long, every, {}
    yield "17-digit floats to float64", "floats", long, _numbers(slice(None), "float64"), {}
    yield "float16", "floats", floats, _numbers(slice(None), "float16"), {}
    kinds = (partial(rc.Number, default=0), partial(rc.Hash, buckets=1000))
    alternating = rc.Schema({f"c{i}": kinds[i % 2](i) for i in range(101)})
    yield "alternating types, a field each", "floats", floats, alternating, {}
    yield "3 columns", "floats", _table(cells, 3), every, {}
    yield "100,000 columns", "floats", _table(cells, 100_000), every, {"batch_size": 8}
    picked = rc.Schema({"x": rc.Number([3, 400, 900, 1500, 1977])})
    yield "5 columns of 1,978", "wide", wide, picked, {}
    longer = re.sub(b"9,9,", b"99,9,", wide)
    yield "one-digit cells with a few longer", "wide", longer, every, {}
    for name, text in (("wide", wide), ("clicks", clicks)):
        schema = WORKLOADS[name].schema
        yield "batches of 32", name, text, schema, {"batch_size": 32}
        yield "batches of 1", name, text, schema, {"batch_size": 1}
        lines = text.splitlines(keepends=True)
        for at in range(50, len(lines), 100):
            lines[at] = lines[at][2:] if at % 200 == 50 else b"oops" + lines[at]
        yield "1% bad rows skipped", name, b"".join(lines), schema, {"on_error": "skip"}


def _check_numbers(files: Any, text: bytes, schema: rc.Schema, **options: Any) -> None:
    """Check the first field of the first rows against Python's csv and float."""
    name, field = next(iter(schema.fields.items()))
    assert isinstance(field, rc.Number)
    columns: Any = field.columns
    reader = rc.Reader(files, schema, **{"batch_size": BATCH, **options})
    found = np.concatenate([batch[name] for batch in itertools.islice(reader, 200)])[:200]
    rows = csv.reader(text.decode().splitlines(), delimiter=reader.schema.delimiter)
    good = (r for r in rows if len(r) == reader.schema.width and not r[0].startswith("oops"))
    cells = np.array(list(itertools.islice(good, len(found))))[:, columns]
    expected = (
        np.where(np.isin(np.char.strip(cells), ["", "NA"]), "0", cells)
        .astype(float)
        .astype(found.dtype)
    )
    check_equal([found[: len(expected)]], [expected])


def _slice_rows(arrays: dict[str, Any]) -> None:
    dense, rest = arrays.values()
    drain({"dense": dense[at : at + 1], "rest": rest[at : at + 1]} for at in range(len(dense)))


def _read_files(paths: list[str]) -> None:
    for path in paths:
        file = os.open(path, os.O_RDONLY)
        os.read(file, 1 << 16)
        os.close(file)


def _repeated(bench: Bench, body: bytes) -> Path:
    path = bench.folder / "case.txt"
    path.write_bytes(body * max(round(bench.megabytes * 1e6 / len(body)), 1))
    return path


def _cliffs(bench: Bench) -> None:
    def add(what: str, near: str, size: int, timed: Timer) -> None:
        path = bench.file(WORKLOADS[near])
        seconds, usual = best_seconds(timed, reader_timer(path, WORKLOADS[near].schema))
        row = {"input": what, "nearest workload": near, "MB/s": size / seconds / 1e6}
        slower = seconds / size / (usual / path.stat().st_size)
        bench.add("Off the main path, Reader", row | {"times slower": slower})

    for what, near, text, schema, options in _cases(bench):
        path = _repeated(bench, text)
        _check_numbers(path, text, schema, **options)
        add(what, near, path.stat().st_size, reader_timer(path, schema, **options))

    folder = bench.folder / "few-rows"
    folder.mkdir(exist_ok=True)
    clicks = WORKLOADS["clicks"]
    lines = bench.file(clicks).read_bytes().splitlines(keepends=True)
    step = max(len(lines) // 10_000, 1)
    size = sum(
        (folder / f"{i:05}.txt").write_bytes(b"".join(lines[i * step : (i + 1) * step]))
        for i in range(10_000)
    )
    _check_numbers(folder / "*", b"".join(lines[:200]), clicks.schema)
    add("10,000 small files", "clicks", size, reader_timer(folder / "*", clicks.schema))

    # These controls time what Python and the system cost in two of the cases, with no decoding.
    reading = timer(partial(_read_files, sorted(map(str, folder.iterdir()))))
    add("control: only opening and reading those files", "clicks", size, reading)
    slicing = timer(partial(_slice_rows, rc.read(bench.file(clicks), clicks.schema)))
    add("control: only slicing arrays into batches of 1", "clicks", sum(map(len, lines)), slicing)
    shutil.rmtree(folder)


def _check(path: Path, schema: rc.Schema) -> Report:
    return Report(open_files(path), schema, BatchOptions.take_from({}))


def _checking(bench: Bench) -> None:
    for name, workload in WORKLOADS.items():
        path = bench.file(workload)
        check_equal(
            [_check(path, workload.schema).as_json()["rows"]],
            [len(rc.read(path, workload.schema)["dense"])],
        )
        reading, checking = rates(
            path, reader_timer(path, workload.schema), timer(partial(_check, path, workload.schema))
        )
        row = {"workload": name, "Reader": reading, "check": checking, "ratio": checking / reading}
        bench.add("rowcast check, MB/s", row)


def run(bench: Bench) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _cliffs(bench)
        _checking(bench)
