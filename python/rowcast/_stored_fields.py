"""From a schema's JSON back to its fields."""

from collections.abc import Mapping
from typing import Any

from rowcast import _core, _json
from rowcast._fields import (
    Digits,
    Field,
    Hash,
    Json,
    List,
    Lookup,
    Number,
    Pairs,
    Text,
    Time,
    Vocab,
)

_KINDS = {
    kind.__name__.lower(): kind for kind in (Number, Digits, Text, Hash, Vocab, Time, Lookup, Json)
}


def field_from_json(stored: dict[str, Any], held: Mapping[str, _core.Words]) -> Field:
    """Make a field from the core's canonical JSON. `held` has the large vocabularies, by key."""
    options = dict(stored)
    del options["name"]
    kind, columns, as_list = options.pop("type"), options.pop("columns"), options.pop("list", None)
    outer_lists = options.pop("outer_lists", [])
    if isinstance(columns, dict) and "slice" in columns:
        start, stop, step = columns["slice"]
        columns = slice(start, stop, None if step == 1 else step)
    elif isinstance(columns, dict) and "range" in columns:
        columns = range(*columns["range"])
    else:
        columns = _json.read_text(columns)

    def read(name: str, value: Any) -> Any:
        if isinstance(value, dict) and "held" in value:
            return held[value["held"]]
        if name in ("default", "values", "vocabulary") and isinstance(value, list):
            return [read(name, each) for each in value]
        is_special = (
            name in ("default", "pad", "values")
            and kind not in ("text", "json")
            and isinstance(value, str)
        )
        return float(value) if is_special else _json.read_text(value)

    options = {name: read(name, value) for name, value in options.items()}
    if kind == "lookup":
        options["mapping"] = dict(zip(options.pop("words"), options.pop("values"), strict=True))
    field: Any = _KINDS[kind](columns, **options)
    if as_list is None:
        return field  # type: ignore[no-any-return]
    if "pairs" in as_list:
        return Pairs(field, as_list["separator"], **as_list["pairs"])
    for each in (as_list, *reversed(outer_lists)):
        field = List(field, **{name: read(name, value) for name, value in each.items()})
    return field  # type: ignore[no-any-return]
