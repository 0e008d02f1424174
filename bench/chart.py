"""Draws the manual's chart of speeds."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

# Each panel shows one table. A bar is the fastest of the columns listed for it, and rowcast's
# comes first.
_PANELS: dict[str, dict[str, tuple[str, ...]]] = {
    "rtf.dataset, MB/s": {
        "rtf.dataset": ("rtf.dataset",),
        "TensorFlow's faster reader": ("decode_csv", "CsvDataset"),
    },
    "rc.read, MB/s": {
        "rc.read": ("rc.read",),
        "Polars, to its own frame": ("Polars' own frame",),
        "the fastest dataframe library, to the same arrays": (
            "Polars",
            "Arrow",
            "DuckDB",
            "pandas",
        ),
    },
}
_COLOURS = ("#1f6feb", "#9aa4af", "#59636e")


def draw(tables: dict[str, list[dict[str, Any]]], path: Path) -> None:
    plt.switch_backend("agg")
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.6), sharey=True, layout="constrained")
    for panel, (table, series) in zip(panels, _PANELS.items(), strict=True):
        rows, height = tables[table], 0.8 / len(series)
        for number, (label, columns) in enumerate(series.items()):
            speeds = [max(row[column] or 0 for column in columns) for row in rows]
            places = [0.4 - at - (number + 0.5) * height for at in range(len(rows))]
            bars = panel.barh(places, speeds, height, color=_COLOURS[number], label=label)
            panel.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=8)
        panel.set_yticks([-at for at in range(len(rows))], [row["workload"] for row in rows])
        panel.set_xlabel("MB of text a second: one core, synthetic files, with a schema")
        panel.margins(x=0.12)
        panel.spines[["top", "right"]].set_visible(False)
        panel.legend(loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    figure.savefig(path, dpi=110)
