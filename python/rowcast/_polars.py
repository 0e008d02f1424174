"""A scan as a source for Polars' lazy queries."""

import datetime
import io
import json
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl
from polars.io.plugins import register_io_source

from rowcast._pushdown import MIRRORED, Conditions, Filters, both, either
from rowcast._table import Table

if TYPE_CHECKING:
    from rowcast._scan import Scan

_TESTS = {"Eq": "==", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}


def lazy_frame(scan: "Scan") -> Any:
    blank = pl.DataFrame(Table(scan._reader()._epochs.blank_table()))
    return register_io_source(partial(_frames, scan), schema=blank.schema)


def _frames(
    scan: "Scan", columns: list[str] | None, predicate: Any, limit: int | None, _rows: int | None
) -> Iterator[Any]:
    """Yield the frames of a query.

    Polars relies on its source to apply the columns, the predicate and the limit. The limit counts
    rows before the predicate.
    """
    needed, filters = columns, None
    if predicate is not None and columns is not None:
        needed = [*columns, *predicate.meta.root_names()]
    if predicate is not None and limit is None:
        filters = _filters_of(predicate, Conditions(scan._settled, nan_is_greatest=True))
    for table in scan._narrowed(needed, filters, limit)._tables(has_views=True):
        frame = pl.DataFrame(table)
        if limit is not None:
            frame = frame.head(limit)
            limit -= frame.height
        if predicate is not None:
            frame = frame.filter(predicate)
        yield frame if columns is None else frame.select(map(frame.get_column, columns))
        if limit == 0:
            return


def _filters_of(predicate: Any, conditions: Conditions) -> Filters:
    """Translate a predicate to filters, or return None.

    Polars exposes an expression only as JSON, whose form may change. A failure here costs only
    speed, since the predicate itself is applied afterwards.
    """
    try:
        return _translate(json.loads(predicate.meta.serialize(format="json")), conditions)
    except (pl.exceptions.PolarsError, AttributeError, RecursionError, TypeError, ValueError):
        return None


def _translate(node: Any, conditions: Conditions) -> Filters:
    match node:
        case {"BinaryExpr": {"op": "And" | "Or" as op, "left": left, "right": right}}:
            sides = _translate(left, conditions), _translate(right, conditions)
            return both(*sides) if op == "And" else either(*sides)
        case {"BinaryExpr": {"op": op, "left": {"Column": name}, "right": value}} if op in _TESTS:
            return conditions.on(name, _TESTS[op], _value_of(value))
        case {"BinaryExpr": {"op": op, "left": value, "right": {"Column": name}}} if op in _TESTS:
            return conditions.on(name, MIRRORED[_TESTS[op]], _value_of(value))
        case {"Function": {"input": [{"Column": name}, *given], "function": {"Boolean": test}}}:
            match test, list(map(_value_of, given)):
                case {"IsIn": _}, [values]:
                    return conditions.on(name, "in", values)
                case {"IsBetween": _}, [low, high]:
                    return both(conditions.on(name, ">=", low), conditions.on(name, "<=", high))
    return None


def _value_of(node: Any) -> object:
    match node:
        case {"Literal": {"Scalar": {"Date": int(days)}}}:
            return datetime.date(1970, 1, 1) + datetime.timedelta(min(max(days, -719162), 2932896))
        case {"Literal": {"Scalar": {"List": list(stream)}}}:
            return pl.read_ipc_stream(io.BytesIO(bytes(stream))).to_series().to_list()
        case {"Literal": {"Scalar": dict(typed)}} if len(typed) == 1:
            ((dtype, value),) = typed.items()
            return value if dtype.startswith(("Int", "UInt", "Float", "String")) else None
    return None
