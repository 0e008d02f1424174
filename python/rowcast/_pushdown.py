"""Translates a query engine's predicate to `filters`.

The filters keep every row that the predicate keeps, and perhaps more. The engine's own predicate is
applied afterwards, so any condition that might mean something else to rowcast is left out.
"""

import datetime
import math
from typing import Any, TypeAlias

import numpy as np

from rowcast._choice import Condition, is_flat
from rowcast._shard import SettledSchema

# A row is kept if it passes all conditions of any one list. None keeps every row.
Filters: TypeAlias = list[list[Condition]] | None

MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MOST_LISTS = 32


def both(left: Any, right: Filters) -> Filters:
    """Combine filters with AND.

    If the result would be too large, only `right` is dropped, since `left` may be the user's.
    """
    if not left:
        return right
    lists: list[list[Condition]] = [left] if is_flat(left) else left
    if right is None or len(lists) * len(right) > _MOST_LISTS:
        return lists
    return [[*one, *other] for one in lists for other in right]


def either(left: Filters, right: Filters) -> Filters:
    if left is None or right is None or len(left) + len(right) > _MOST_LISTS:
        return None
    return left + right


class Conditions:
    """Makes the conditions on one scan's columns that mean the same to rowcast and an engine."""

    def __init__(self, settled: SettledSchema, nan_is_greatest: bool) -> None:
        self._dtypes: dict[str, str] = {}
        for field in settled.schema._stored["fields"]:
            # With no schema, a condition reads the file's column as its literal's type.
            is_read_alike = not settled.is_inferred or (
                field["columns"] == field["name"] and field.get("dtype") != "float32"
            )
            if is_read_alike and isinstance(field["columns"], str | int) and "list" not in field:
                self._dtypes[field["name"]] = _dtype_of(field)
        # An engine lets NaN pass these tests and rowcast does not, so they are not pushed down for
        # floats.
        self._passed_by_nan = ("!=", "not in", *((">", ">=") if nan_is_greatest else ()))

    def on(self, name: str, test: str, given: Any) -> Filters:
        dtype = self._dtypes.get(name, "")
        is_list = test.endswith("in")
        if is_list and not isinstance(given, list | tuple | set):
            return None
        values = [_as_type(value, dtype) for value in (given if is_list else [given])]
        if not values or None in values or ("float" in dtype and test in self._passed_by_nan):
            return None
        # Some engines let a null pass "not in".
        return None if test == "not in" else [[(name, test, values if is_list else values[0])]]


def _dtype_of(field: dict[str, Any]) -> str:
    if field["type"] == "time":
        return "date" if field.get("unit") == "D" else ""
    return field["dtype"] if field["type"] in ("number", "text") else ""


def _as_type(value: object, dtype: str) -> object:
    """Return the value in the column's type, or None if that type cannot hold it exactly."""
    if "int" in dtype and type(value) is int:
        return value if np.iinfo(dtype).min <= value <= np.iinfo(dtype).max else None
    if dtype in ("float32", "float64") and type(value) in (int, float):
        assert isinstance(value, int | float)
        is_exact = abs(value) < 2**100 and float(np.dtype(dtype).type(value)) == value
        return float(value) if is_exact and math.isfinite(value) else None
    if dtype == "date":
        return value if type(value) is datetime.date else None
    return value if dtype == "str" and type(value) is str else None
