"""Files and predicates for the engines that push a query into a scan."""

import datetime
import json
import operator
import random

import rowcast as rc

_CELLS = {
    "i": [-3, 0, 1, 2, 2**53 + 1, None],
    "f": [-0.5, 0.0, 0.1, 2.0, float("nan"), float("inf"), None],
    "s": ["", "a", "NA", "10", "9", "é", None],
    "d": ["2024-01-01", "2024-02-29", None],
}
_LITERALS = {
    "i": [0, 1, -3, 2**53 + 1, 2**53],
    "f": [0.1, 0.0, 2.0, -0.5],
    "s": ["", "a", "NA", "10", "z"],
    "d": [datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)],
    "day": ["b", "c"],
}
_TESTS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]

SCHEMA = rc.Schema(
    {
        "id": rc.Number("id", "int32"),
        "i": rc.Number("i", "int64"),
        "f": rc.Number("f", na=[""]),
        "s": rc.Text("s"),
        "d": rc.Time("d", unit="D"),
        "day": rc.Text("day"),
    }
)


def write_days(folder, format):
    """Returns the options that read the folder with no schema."""
    rng = random.Random(0)
    for number, day in enumerate("abcd"):
        rows = [
            {"id": 100 * number + i, **{name: rng.choice(cells) for name, cells in _CELLS.items()}}
            for i in range(100)
        ]
        lines = list(map(json.dumps, rows))
        if format == "csv":
            cells = (["" if cell is None else str(cell) for cell in row.values()] for row in rows)
            lines = list(map(",".join, [rows[0], *cells]))
        (folder / f"day={day}").mkdir(parents=True)
        (folder / f"day={day}" / f"rows.{format}").write_text("\n".join(lines) + "\n")
    return {"partitions": True, "parse_dates": True}


def predicate(rng, col, depth=2):
    """For an engine whose `col` gives expressions."""
    if depth and rng.random() < 0.5:
        left, right = (predicate(rng, col, depth - 1) for _ in range(2))
        return rng.choice([left & right, left | right, left & ~right])
    name = rng.choice(list(_LITERALS))
    if rng.random() < 0.2:
        return (
            col(name).is_in(rng.sample(_LITERALS[name], 2)) if name != "f" else col(name).is_null()
        )
    return rng.choice(_TESTS)(col(name), rng.choice(_LITERALS[name]))
