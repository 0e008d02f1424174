"""The options for files that have no schema, and the call that infers one."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rowcast import _core, _json
from rowcast._errors import report
from rowcast._fields import Field, columns_of, dtype_name, write_columns
from rowcast._options import BatchOptions
from rowcast._progress import Progress
from rowcast._schema import OPTIONS, Schema, dialect_of
from rowcast._words import words_of


def _types(types: object) -> list[object]:
    if not isinstance(types, Mapping):
        raise TypeError(f'types must be a dict such as {{"zip": str, 3: "int32"}}, not {types!r}')
    if any(isinstance(dtype, Field) for dtype in types.values()):
        raise TypeError("types takes dtypes; put a field such as rc.Time in a schema")
    return [[columns_of(column), dtype_name(dtype)] for column, dtype in types.items()]


_WRITERS: dict[str, Callable[[Any], object]] = {
    "na": lambda na: [word if isinstance(word, bytes) else str(word) for word in words_of(na)],
    "columns": lambda columns: write_columns(columns_of(columns)),
    "exclude": lambda columns: write_columns(columns_of(columns)),
    "types": _types,
    "label": lambda column: column,
    "weight": lambda column: column,
}


def inference_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of inference and dialect that are set, ready for JSON."""
    own = {
        name: _WRITERS[name](value)
        for name, value in options.items()
        if name in _WRITERS and value is not None
    }
    return {**dialect_of({name: options[name] for name in options if name not in _WRITERS}), **own}


def schema_or_inference(
    schema: Schema | None,
    schema_options: Mapping[str, Any],
    options: BatchOptions,
    parse_dates: bool = False,
) -> tuple[_core.Schema | None, str]:
    """Return the core's schema, or None, and the inference options as JSON.

    Passing both a schema and an option of inference is a TypeError.
    """
    inference = inference_of(schema_options)
    if schema is not None and inference:
        name = next(iter(inference))
        if name not in OPTIONS:
            raise TypeError(f"{name}= is for files with no schema; here its fields say that")
        raise TypeError(f"set {name}= on the schema, not on read")
    if schema is None and options.pack is not None:
        raise TypeError('pack needs a schema, such as rc.Schema({"ids": rc.Tokens("text", ...)})')
    if not isinstance(parse_dates, int | np.bool_):
        raise TypeError(
            f"parse_dates is True or False, not {parse_dates!r:.200}; "
            "to keep a column of dates as text, give it str in types="
        )
    inference |= {**options.layout, "parse_dates": bool(parse_dates)}
    return None if schema is None else options.applied_to(schema)._native, _json.dumps(inference)


def infer_schema(
    files: _core.Files,
    schema_options: Mapping[str, Any],
    options: BatchOptions,
    fully: bool = False,
) -> Schema:
    """Infer a schema from a sample or, with `fully`, from every cell."""
    inference = _json.dumps(inference_of({**schema_options, **options.layout}))
    with Progress(files, None if fully else False) as bar:
        native, notices = _core.infer(files, inference, fully, options.native(files), bar.tick)
    report(notices)
    return Schema._wrap(native)
