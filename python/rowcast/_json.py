"""Converts Python values to and from a schema's JSON. The core checks what they mean."""

import json
import math
import numbers
from typing import Any

import numpy as np


def dumps(value: object) -> str:
    return json.dumps(value, default=_plain, allow_nan=False)


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return {"bytes": list(value)}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a schema cannot hold {value!r}")


def write_value(value: object) -> object:
    """Return a value for JSON. NaN and infinities, which JSON lacks, become strings."""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        number = float(value)
        if math.isnan(number):
            return "-nan" if math.copysign(1, number) < 0 else "nan"
        return number if math.isfinite(number) else str(number)
    return value


def read_text(value: Any) -> Any:
    """Convert text, or a list of texts, from JSON. Text that is not UTF-8 is stored as bytes."""
    if isinstance(value, list):
        return tuple(map(read_text, value))
    return bytes(value["bytes"]) if isinstance(value, dict) else value


def to_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()
