"""Advice for a caller who passes an argument of another function or library."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MISSING = "use na=, or in a schema the na= of rc.Number"
_DATES = "use rc.Time(column, format) in a schema"
_WORDS = "use rc.Lookup(column, {word: number}) in a schema"
_BATCHES = "use batch_size= with rc.Reader or rc.scan"
_BOUNDED = "rc.Reader and rc.scan read in bounded memory"

# The arguments of read_csv, read_json and json_normalize that rowcast spells otherwise or lacks.
_PANDAS_HINTS = {
    "sep": "use the schema option delimiter=",
    "delim_whitespace": r'use the schema option delimiter=r"\s+"',
    "quotechar": "use the schema option quote=",
    "quoting": 'quotes are read by default, and the schema option quote="" turns that off',
    "doublequote": "doubled quotes are read by default, and the schema option escape= adds escapes",
    "escapechar": "use the schema option escape=",
    "skipinitialspace": "use the schema option trim=True",
    "skiprows": "use the schema option skip_rows=, a number of lines",
    "skip_blank_lines": "use the schema option skip_blank=",
    "skipfooter": 'read with limit=, or with on_error="skip" to drop a footer that does not decode',
    "lineterminator": "leave it out, since LF, CRLF and CR are detected",
    "compression": "leave it out, since compression is detected",
    "lines": 'JSON Lines is detected, or use the schema option format="jsonl"',
    "record_path": "use the schema option records=",
    "usecols": "use columns= or exclude=, or in a schema the fields, which name their columns",
    "index_col": "results have no index, so read the column like any other, or use exclude=",
    "dtype": "use types=, or in a schema each field's dtype",
    "converters": "use types=, or in a schema a field such as rc.Lookup, rc.Time or rc.List",
    "na_values": _MISSING,
    "keep_default_na": f"{_MISSING}, which replaces the usual words",
    "na_filter": _MISSING,
    "true_values": _WORDS,
    "false_values": _WORDS,
    "thousands": "rowcast reads no thousands separators, so make the column str with types=",
    "float_precision": "leave it out, since floats are always correctly rounded",
    "parse_dates": f"use parse_dates=True with rc.table or rc.scan, or {_DATES}",
    "date_format": _DATES,
    "date_parser": _DATES,
    "dayfirst": _DATES,
    "nrows": "read with limit=",
    "chunksize": _BATCHES,
    "iterator": _BATCHES,
    "low_memory": _BOUNDED,
    "memory_map": _BOUNDED,
    "engine": "leave it out, since rowcast has one engine",
    "dtype_backend": "rc.read gives NumPy arrays, and rc.table gives Arrow columns",
    "on_bad_lines": 'read with on_error="skip"',
    "error_bad_lines": 'read with on_error="skip"',
    "encoding_errors": 'read with on_error="skip", or use rc.Text(column, bytes) in a schema',
}


# The same for TensorFlow's CSV functions and PyTorch's DistributedSampler.
_FRAMEWORK_HINTS = {
    "field_delim": _PANDAS_HINTS["sep"],
    "use_quote_delim": _PANDAS_HINTS["quoting"],
    "compression_type": _PANDAS_HINTS["compression"],
    "label_name": "use label= with rtf.dataset",
    "ignore_errors": _PANDAS_HINTS["on_bad_lines"],
    **dict.fromkeys(["rank", "world_size", "num_replicas"], "use shard=(rank, world)"),
}
_CLAUSES = {name: f"; for pandas' {name}=, {hint}" for name, hint in _PANDAS_HINTS.items()} | {
    name: f"; for {name}=, {hint}" for name, hint in _FRAMEWORK_HINTS.items()
}
# For a reader's option that is passed where a schema's options go.
READING_HINTS = {"filter": "did you mean filters? "} | dict.fromkeys(
    ["batch_size", "shuffle", "drop_remainder"], "for batches, use rc.Reader; "
)


def hints_for(names: Iterable[str]) -> str:
    """Return a clause to append to an error for each of these keywords that has a hint."""
    return "".join(_CLAUSES.get(name, "") for name in names)


def refuses_foreign_names(function: _Function) -> _Function:
    """Add the hints to the TypeError of a function that takes none of the names that have one."""

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords:
            if name in _CLAUSES:
                raise TypeError(
                    f"{function.__qualname__}() got an unexpected keyword argument {name!r}"
                    f"{hints_for(keywords)}"
                )
        return function(*arguments, **keywords)

    return cast(_Function, checked)
