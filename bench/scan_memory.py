"""DuckDB sums a column of a file through rc.scan. Prints the sum, the time and the memory."""

import json
import sys
import time

import duckdb

import rowcast as rc
from harness import peak_bytes, resident_bytes


def main(path: str, column: str) -> None:
    database = duckdb.connect(config={"threads": 1})
    before, start = resident_bytes(), time.perf_counter()
    [(total,)] = database.from_arrow(rc.scan(path)).sum(column).fetchall()
    # The peak includes DuckDB's own memory.
    costs = {"seconds": time.perf_counter() - start, "bytes": peak_bytes() - before}
    print(json.dumps({"sum": total, **costs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
