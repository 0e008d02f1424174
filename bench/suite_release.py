"""One core, against the last release built from this repository; and the kernels alone."""

import subprocess
from typing import Any

import format_workloads
from harness import Bench, against, on_cores, paired_ratio
from processes import ROOT, Process, check_same
from workloads import WORKLOADS, Workload

_JOBS: dict[str, tuple[str, dict[str, Any]]] = {
    "Reader": ("Reader", {}),
    "Reader, shuffled": ("Reader", {"shuffle": True}),
    "Reader, batches of 16": ("Reader", {"batch_size": 16}),
    "rc.read": ("rc.read", {}),
    "rc.read, no schema": ("rc.read, no schema", {}),
    "rc.table": ("rc.table", {}),
    "rtf.dataset": ("rtf.dataset", {}),
}


def run(bench: Bench) -> None:
    others = {
        name: Workload(getattr(format_workloads, name), 0)
        for name in format_workloads.SCHEMAS
        if name != "ffm"  # The release cannot read it.
    }
    with Process() as ours, Process(bench.folder) as release:
        for what, (job, options) in _JOBS.items():
            for name, workload in (WORKLOADS | ({} if job == "rtf.dataset" else others)).items():
                request = (job, bench.file(workload), name, 1)
                check_same([ours, release], *request, **options)
                ratio = paired_ratio(
                    ours.timer(*request, **options), release.timer(*request, **options)
                )
                bench.add(
                    "Against the release", {"job": what, "workload": name} | against(ratio, 0.97)
                )
    build = ROOT / "build" / "release"
    with on_cores(2):
        subprocess.run(
            ["cmake", "--build", build, "-t", "time_kernels"], check=True, stdout=subprocess.DEVNULL
        )
    print("\n### Kernels, ns a cell\n", flush=True)
    subprocess.run([build / "tests" / "time_kernels"], check=True)
