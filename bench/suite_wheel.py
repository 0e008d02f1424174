"""The wheel that `make wheel` built, if there is one, against the local build."""

import os
import shutil
import statistics

import format_workloads
from harness import Bench, against, gzipped, paired_ratio
from processes import ROOT, Process, check_same
from workloads import WORKLOADS, Workload


def run(bench: Bench) -> None:
    files = {name: bench.file(workload) for name, workload in WORKLOADS.items()}
    files["events"] = bench.file(Workload(format_workloads.events, 0))
    packed = gzipped(files["clicks"])
    for built in (ROOT / "dist").glob(f"*{os.uname().machine}.whl"):
        shutil.unpack_archive(built, folder := bench.folder / "wheel", "zip")
        table, ratios = f"Reader from {built.name}, against the local build", []
        with Process(wheel=folder) as wheel, Process() as local:
            for name, path in [*files.items(), ("clicks", packed)]:
                job = ("Reader", path, name, 1)
                check_same([wheel, local], *job)
                ratios.append(paired_ratio(wheel.timer(*job), local.timer(*job)))
                bench.add(table, {"file": path.name} | against(ratios[-1], 0.97))
        bench.add(table, {"file": "median"} | against(statistics.median(ratios), 0.97))
