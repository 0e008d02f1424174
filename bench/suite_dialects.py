"""Other ways to write a table, each beside the same table with commas."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import rowcast as rc
from harness import Bench, against, best_seconds, check_equal, drain, timer
from workloads import BATCH, WORKLOADS

_SAMPLE_BYTES = 8 << 20


def _written(rows: list[list[str]], **rules: Any) -> str:
    csv.writer(out := io.StringIO(), lineterminator="\n", **rules).writerows(rows)
    return out.getvalue()


def _cases(name: str, rows: list[list[str]]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    if name == "reviews":
        spark = _written(rows, escapechar="\\", doublequote=False)
        mysql = _written(rows, escapechar="\\", quotechar=None, quoting=csv.QUOTE_NONE)
        yield "Spark's escapes", spark, {"escape": "\\"}
        yield "MySQL's escapes", mysql, {"escape": "\\", "quote": ""}
        return
    yield "::", "".join("::".join(row) + "\n" for row in rows), {"delimiter": "::"}
    widths = [1 + max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = "".join("".join(map(str.rjust, row, widths)) + "\n" for row in rows)
    yield "aligned spaces", aligned, {"delimiter": r"\s+"}


def run(bench: Bench) -> None:
    for name in ("floats", "clicks", "reviews"):
        workload = WORKLOADS[name]
        with bench.file(workload).open(newline="") as file:
            sample = io.StringIO(file.read(_SAMPLE_BYTES), newline="")
        # Aligned spaces cannot express an empty cell, so fill those. The last row may be cut short.
        rows = [
            [cell or "0" for cell in row]
            for row in csv.reader(sample, delimiter=workload.delimiter)
        ][:-1]

        def reader(
            text: str, file: str, fields: Any = workload.schema.fields, **dialect: Any
        ) -> rc.Reader:
            (path := bench.folder / file).write_text(text * 8, newline="")
            return rc.Reader(
                path, rc.Schema(fields, **{"delimiter": ",", **dialect}), batch_size=BATCH
            )

        commas = reader(usual := _written(rows), "commas.txt")
        for kind, text, dialect in _cases(name, rows):
            other = reader(text, "dialect.txt", **dialect)
            for ours, expected in zip(other, commas, strict=True):
                check_equal(ours.values(), expected.values())
            times = best_seconds(*(timer(partial(drain, each)) for each in (other, commas)))
            speeds = [
                8 * len(each.encode()) / took / 1e6
                for each, took in zip((text, usual), times, strict=True)
            ]
            row = {"written with": kind, "workload": name, "MB/s": speeds[0], "commas": speeds[1]}
            bench.add(
                "Dialects, with the ratio in rows a second", row | against(times[1] / times[0], 0.5)
            )
