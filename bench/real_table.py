"""Time reading a real file with no schema: real_table.py FILE FOLDER MEGABYTES.

The file's rows are repeated up to that size. The peers are told the dialect, and infer their types
from as many rows as they need.
"""

import json
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.csv
from polars.testing import assert_frame_equal

import rowcast as rc
from harness import CORES, check_equal, rates, timer


def _speeds(source: Path, path: Path, megabytes: float) -> list[float]:
    schema = rc.infer(source)
    header, rows = b"", source.read_bytes().rstrip(b"\r\n") + b"\n"
    if schema.header:
        header, rows = rows[: rows.index(b"\n") + 1], rows[rows.index(b"\n") + 1 :]
    path.write_bytes(header + rows * int(megabytes * 1e6 / len(rows) + 1))
    options: dict[str, Any] = {
        "separator": schema.delimiter,
        "has_header": schema.header,
        "decimal_comma": schema.decimal == ",",
    }
    try:
        frame = pl.read_csv(path, **options)
    except pl.exceptions.ComputeError:
        options["infer_schema_length"] = rows.count(b"\n")
        frame = pl.read_csv(path, **options)
    all_rows = len(frame)
    frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    expected = pl.DataFrame(rc.table(path))
    for ours, theirs in zip(expected, frame, strict=True):
        # Polars keeps the spaces that rowcast trims, and so reads such numbers as text.
        is_padded = schema.trim and theirs.dtype == pl.String
        if not ours.equals((theirs.str.strip_chars(" ") if is_padded else theirs).cast(ours.dtype)):
            raise AssertionError(f"{source.name}: column {ours.name} differs")

    def check_arrays(arrays: dict[str, Any]) -> None:
        for array, column in zip(arrays.values(), expected, strict=True):
            is_text = array.dtype == object
            check_equal(
                [array],
                [
                    column.fill_null("").to_numpy()
                    if is_text
                    else column.to_numpy().astype(array.dtype)
                ],
            )

    def check_rows(found: Any) -> None:
        check_equal([len(found)], [all_rows])

    pyarrow.set_cpu_count(len(CORES))
    arrow = partial(
        pyarrow.csv.read_csv,
        path,
        pyarrow.csv.ReadOptions(autogenerate_column_names=not schema.header),
        pyarrow.csv.ParseOptions(delimiter=schema.delimiter, newlines_in_values=b'"' in rows),
        pyarrow.csv.ConvertOptions(decimal_point=schema.decimal),
    )
    jobs: tuple[tuple[Any, Any], ...] = (
        (
            lambda: pl.DataFrame(rc.table(path)),
            partial(assert_frame_equal, expected, check_exact=True),
        ),
        (partial(rc.read, path), check_arrays),
        (partial(pl.read_csv, path, **options), check_rows),
        (arrow, check_rows),
    )
    return rates(path, *(timer(job, len(CORES), check) for job, check in jobs))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "rowcast: dropped")
    print(
        json.dumps(_speeds(Path(sys.argv[1]), Path(sys.argv[2], "table.txt"), float(sys.argv[3])))
    )
