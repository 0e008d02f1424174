"""The dataframe libraries as peers. Each reads a file to row-major arrays: (numbers, the rest).

Polars and DuckDB hash the categories in their own ways; Arrow and pandas stop at dictionary codes.
"""

from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv

from workloads import BUCKETS, Workload


def _types(workload: Workload, number: Any, text: Any) -> dict[str, Any]:
    return {
        f"c{i}": number if i < workload.numeric else text
        for i in range(workload.numeric + workload.text)
    }


def polars_frame(workload: Workload, path: Path) -> Any:
    """Read to a Polars frame, with no hashing and no conversion to arrays."""
    schema = _types(workload, pl.Float32, pl.String)
    return pl.read_csv(path, has_header=False, separator=workload.delimiter, schema=schema)


def polars_read(workload: Workload, path: Path) -> tuple[Any, Any]:
    return polars_arrays(workload, polars_frame(workload, path))


def polars_arrays(workload: Workload, frame: Any) -> tuple[Any, Any]:
    dense, strings = frame[:, : workload.numeric].to_numpy(order="c"), frame[:, workload.numeric :]
    if workload.hashed:
        return dense, strings.select(pl.all().hash() % BUCKETS).to_numpy(order="c")
    return dense, strings.to_numpy()


def arrow_read(workload: Workload, path: Path) -> tuple[Any, Any]:
    string = pa.dictionary(pa.int32(), pa.string()) if workload.hashed else pa.string()
    types = _types(workload, pa.float32(), string)
    prose = workload.text > 0 and not workload.hashed
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=4 << 20),
        pyarrow.csv.ParseOptions(delimiter=workload.delimiter, newlines_in_values=prose),
        pyarrow.csv.ConvertOptions(column_types=types),
    )
    batches = table.select(range(workload.numeric)).to_batches()
    dense = [batch.to_tensor(null_to_nan=True, row_major=True).to_numpy() for batch in batches]
    return dense, table[workload.numeric].to_numpy() if prose else table


def duckdb_read(workload: Workload, path: Path) -> tuple[Any, Any]:
    types = _types(workload, "FLOAT", "VARCHAR")
    picks = [
        f"hash({name}) % {BUCKETS}" if workload.hashed and kind == "VARCHAR" else name
        for name, kind in types.items()
    ]
    query = (
        f"SELECT {', '.join(picks)} FROM read_csv('{path}', header=false, auto_detect=false,"
        f" delim='{workload.delimiter}', quote='\"', escape='\"', columns={types})"
    )
    columns = list(duckdb.connect(config={"threads": 1}).sql(query).fetchnumpy().values())
    dense, rest = columns[: workload.numeric], columns[workload.numeric :]
    numbers = np.stack([np.ma.filled(column, 0) for column in dense], axis=1)
    return numbers, np.stack(rest, axis=1) if workload.hashed else rest


def pandas_read(workload: Workload, path: Path) -> tuple[Any, Any]:
    types = _types(workload, np.float32, "category" if workload.hashed else str)
    frame = pd.read_csv(path, names=list(types), sep=workload.delimiter, dtype=types)
    dense, rest = frame.iloc[:, : workload.numeric], frame.iloc[:, workload.numeric :]
    return np.ascontiguousarray(dense), rest


PEERS = {"Polars": polars_read, "Arrow": arrow_read, "DuckDB": duckdb_read, "pandas": pandas_read}


def check(peer: str, ours: dict[str, Any], theirs: tuple[Any, Any]) -> None:
    dense, rest = theirs
    dense = np.nan_to_num(np.concatenate(dense) if isinstance(dense, list) else dense)
    # pandas parses to float64 first, so its float32 may differ in the last bit.
    np.testing.assert_allclose(ours["dense"], dense, rtol=2e-7 if peer == "pandas" else 0)
    if "rest" in ours and ours["rest"].dtype == object:
        np.testing.assert_array_equal(ours["rest"].ravel(), np.asarray(rest, object).ravel())
