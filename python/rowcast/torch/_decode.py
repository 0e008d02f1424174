"""Lines in memory to tensors."""

from collections.abc import Iterable

from rowcast import _decode
from rowcast._errors import OnError
from rowcast._outputs import Batch
from rowcast._schema import Schema
from rowcast.torch._transfer import to_tensors


def decode(lines: Iterable[str | bytes], schema: Schema, *, on_error: OnError = "raise") -> Batch:
    """`rc.decode`, as the tensors that `Dataset` gives. Text stays a NumPy object array.

    Args:
        lines: One record each, with or without its line end.
        on_error: "raise", "skip" or "mask", as for `rc.decode`.
    """
    return to_tensors(_decode.decode(lines, schema, on_error=on_error))
