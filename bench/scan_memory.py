"""DuckDB sums a column of a file through rc.scan. Prints the sum, the time and the memory."""

import json
import re
import sys
import time
from pathlib import Path

import duckdb

import rowcast as rc


def _memory(kind: str) -> int:
    return 1024 * int(re.findall(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def main(path: str, column: str) -> None:
    database = duckdb.connect(config={"threads": 1})
    before, start = _memory("VmRSS"), time.perf_counter()
    [(total,)] = database.from_arrow(rc.scan(path)).sum(column).fetchall()
    # The peak has DuckDB's own work in it too.
    costs = {"seconds": time.perf_counter() - start, "bytes": _memory("VmHWM") - before}
    print(json.dumps({"sum": total, **costs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
