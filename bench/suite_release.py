"""One core, against version 0.1 built from this repository's history; and the kernels alone."""

import subprocess
from typing import Any

from harness import Bench, against, on_cores, rates
from processes import ROOT, Process, check_same
from workloads import WORKLOADS

# A job, its options, and its target for all workloads but wide.
_JOBS: dict[str, tuple[str, dict[str, Any], float]] = {
    "Reader": ("Reader", {}, 1.25),
    "Reader, shuffled": ("Reader", {"shuffle": True}, 0.95),
    "rc.read": ("rc.read", {}, 0.95),
    "rtf.dataset": ("rtf.dataset", {}, 1.25),
}


def run(bench: Bench) -> None:
    with Process() as ours, Process(bench.folder) as release:
        for what, (job, options, target) in _JOBS.items():
            for name, workload in WORKLOADS.items():
                request = (job, bench.file(workload), name, 1)
                check_same([ours, release], *request, **options)
                now, before = rates(
                    request[1], *(process.timer(*request, **options) for process in (ours, release))
                )
                row = {"job": what, "workload": name, "now": now, "version 0.1": before}
                bench.add(
                    "One core, MB/s",
                    row | against(now / before, 0.95 if name == "wide" else target),
                )
    build = ROOT / "build" / "release"
    with on_cores(2):
        subprocess.run(
            ["cmake", "--build", build, "-t", "time_kernels"], check=True, stdout=subprocess.DEVNULL
        )
    print("\n### Kernels, ns a cell\n", flush=True)
    subprocess.run([build / "tests" / "time_kernels"], check=True)
