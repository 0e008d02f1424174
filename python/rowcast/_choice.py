"""Writes the options that choose rows as JSON for the core, which checks what they mean."""

import datetime
import math
import numbers
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import numpy as np

from rowcast import _json

Condition: TypeAlias = tuple[str, str, Any]
Filters: TypeAlias = list[Condition] | list[list[Condition]]
Sample: TypeAlias = float | tuple[str, Mapping[Any, float]]

_TESTS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_EXAMPLE = '[("day", ">=", "2024-01-05"), ("y", "in", [1, 2])]'


def _literal(value: object, condition: object) -> tuple[str, str, object]:
    """Return a condition's value as (its JSON key, its meaning, its JSON value)."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, bool | np.bool_):
        return "numbers", "bools", int(value)
    if isinstance(value, numbers.Integral):
        return "numbers", "plain", int(value)
    if isinstance(value, numbers.Real) and not math.isnan(value):
        return "numbers", "plain", _json.write_value(value)
    if isinstance(value, str | bytes):
        return "texts", "plain", value
    if isinstance(value, datetime.date):
        return "texts", "times", value.isoformat()
    if value is None or isinstance(value, numbers.Real):
        raise ValueError(
            f"in {condition!r:.200}: a missing value passes no test; "
            "to choose such rows, give the field a default and test for that"
        )
    raise TypeError(
        f"in {condition!r:.200}: expected a number, a string, a bool or a date, "
        f"not {type(value).__name__}"
    )


def _condition(condition: Any) -> dict[str, Any]:
    if not _is_condition(condition) or len(condition) != 3:
        raise TypeError(f"filters is a list such as {_EXAMPLE}, and has {condition!r:.200}")
    name, test, given = condition
    test = "==" if test == "=" else test
    if test not in _TESTS:
        raise ValueError(f"in {condition!r:.200}: the tests are {', '.join(_TESTS)}")
    if not test.endswith("in"):
        given = [given]
    elif isinstance(given, str | bytes) or not isinstance(given, Collection):
        raise TypeError(f"in {condition!r:.200}: {test!r} takes a list of values")
    literals = {_literal(value, condition) for value in given}
    kinds = {literal[:2] for literal in literals} or {("texts", "plain")}
    if len(kinds) > 1:
        raise TypeError(f"in {condition!r:.200}: the values must be of one type")
    ((key, meaning),) = kinds
    # Sort the values, since states and indexes are keyed by this JSON and a set's order differs
    # between processes.
    values = sorted((literal[2] for literal in literals), key=repr)
    return {"name": name, "test": test, "meaning": meaning, key: values}


def _is_condition(item: object) -> bool:
    return isinstance(item, tuple | list) and len(item) > 0 and isinstance(item[0], str)


def is_flat(filters: Collection[object]) -> bool:
    """Whether the filters are one list of conditions, rather than a list of lists."""
    return any(_is_condition(each) or not isinstance(each, tuple | list) for each in filters)


def write_filters(filters: object) -> list[list[dict[str, Any]]]:
    if not isinstance(filters, tuple | list) or _is_condition(filters):
        raise TypeError(f"filters is a list such as {_EXAMPLE}, not {filters!r:.200}")
    return [list(map(_condition, each)) for each in ([filters] if is_flat(filters) else filters)]


def _share(share: object) -> float:
    if isinstance(share, bool) or not isinstance(share, numbers.Real):
        raise TypeError(f'sample is a share such as 0.1, or ("y", {{0: 0.1}}), not {share!r:.200}')
    if not 0 <= float(share) <= 1:
        raise ValueError(f"a share in sample must be from 0 to 1, not {share!r}")
    return float(share)


def write_sample(sample: Any) -> list[dict[str, Any]]:
    if not (_is_condition(sample) and len(sample) == 2 and isinstance(sample[1], Mapping)):
        return [{"share": _share(sample)}]
    name, shares = sample
    return [
        {"share": _share(shares[value]), "of": _condition((name, "==", value))}
        for value in sorted(shares, key=str)
    ]


def name_of(option: str, name: object) -> str:
    if not isinstance(name, str) or not name:
        raise TypeError(f"{option} must be the name of one field or column, not {name!r:.200}")
    return name
