"""The README's chart."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

_PANELS = (
    (
        "rtf.dataset, MB/s",
        "rtf.dataset",
        ("decode_csv", "CsvDataset"),
        "TensorFlow's faster reader",
    ),
    (
        "rc.read, MB/s",
        "rc.read",
        ("Polars", "Arrow", "DuckDB", "pandas"),
        "the fastest dataframe library",
    ),
)


def draw(tables: dict[str, list[dict[str, Any]]], path: Path) -> None:
    plt.switch_backend("agg")
    figure, panels = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
    for panel, (table, ours, peers, label) in zip(panels, _PANELS, strict=True):
        rows = tables[table][::-1]
        places = range(len(rows))
        speeds = [row[ours] for row in rows]
        others = [max(row[peer] or 0 for peer in peers) for row in rows]
        bars = panel.barh([at + 0.2 for at in places], speeds, 0.4, color="#1f6feb", label=ours)
        panel.bar_label(bars, [f"{row['ratio']:.1f}x" for row in rows], padding=3)
        panel.barh([at - 0.2 for at in places], others, 0.4, color="#9aa4af", label=label)
        panel.set_yticks(places, [row["workload"] for row in rows])
        panel.set_xlabel("MB of text a second, one core")
        panel.set_xlim(0, 1.15 * max(speeds))
        panel.spines[["top", "right"]].set_visible(False)
        panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    figure.savefig(path, dpi=110)
