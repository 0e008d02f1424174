"""The files that `--real` names, to a dataframe with no schema."""

import statistics

from harness import Bench, against
from processes import run_script


def run(bench: Bench) -> None:
    for cores in (1, 2) if bench.real_files else ():
        title = f"Real files to a dataframe on {'one core' if cores == 1 else 'two cores'}, MB/s"
        ratios = []
        for source in bench.real_files:
            ours, arrays, *theirs = run_script(
                "real_table", cores, source, bench.folder, bench.megabytes
            )
            ratios.append(ours / max(theirs))
            row = dict(
                zip(
                    ("file", "rc.table", "rc.read", "Polars", "Arrow"),
                    (source.name, ours, arrays, *theirs),
                    strict=True,
                )
            )
            bench.add(title, row | against(ratios[-1], 2))
        bench.add(
            title, dict.fromkeys(row) | {"file": "median"} | against(statistics.median(ratios), 4)
        )
