"""Time rowcast beside its peers, in one process pinned to one core, with results checked equal."""

import argparse
import importlib
import json
import os
import re
from importlib.metadata import version
from pathlib import Path

from harness import Bench, on_cores
from rowcast import _core

SUITES = (
    "lines",
    "files",
    "training",
    "release",
    "first",
    "wheel",
    "cores",
    "scale",
    "gzip",
    "remote",
    "features",
    "dialects",
    "formats",
    "choosing",
    "tokens",
    "engines",
    "serving",
    "glue",
    "real",
    "dropin",
    "cliffs",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; by default all")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="for the files")
    parser.add_argument("--mb", type=float, default=64, help="the size of each workload")
    parser.add_argument("--real", type=Path, nargs="*", default=[], help="your own files, to time")
    parser.add_argument("--chart", type=Path, help="where to draw; by default in the folder")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is named {unknown.pop()}")
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(model[1] if model else os.uname().machine, "; SIMD target ", _core.simd_target(), sep="")
    packages = ("tensorflow", "polars", "pyarrow", "duckdb", "pandas", "numpy")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    bench = Bench(folder, arguments.mb, arguments.real)
    # The peers size their thread pools when they are imported.
    with on_cores(1):
        for name in arguments.suites or SUITES:
            importlib.import_module(f"suite_{name}").run(bench)
            (folder / "results.json").write_text(json.dumps(bench.tables, indent=1))
    if "rc.read, MB/s" in bench.tables:
        importlib.import_module("chart").draw(bench.tables, arguments.chart or folder / "speed.png")


if __name__ == "__main__":
    main()
