"""Lines in memory to tensors."""

from collections.abc import Iterable

from rowcast import _decode
from rowcast._errors import OnError
from rowcast._outputs import Batch
from rowcast._schema import Schema
from rowcast.torch._transfer import to_tensors


def decode(lines: Iterable[str | bytes], schema: Schema, *, on_error: OnError = "raise") -> Batch:
    """Decode records in memory to PyTorch tensors, as `rc.decode` does to NumPy arrays.

    Args:
        lines: The records, each with or without its line end.
        schema: The fields and the dialect.
        on_error: "raise" stops at the earliest bad record. "skip" drops bad records and warns.
            "mask" keeps their rows, zeroed, and adds a bool output named "valid".

    Returns:
        A dict of tensors, like a batch of `Dataset`. Text stays a NumPy object array.

    Example:
        ```python
        import rowcast.torch

        assert rowcast.torch.decode(["1,2"], rc.Schema({"x": rc.Number([0, 1])}))["x"].sum() == 3
        ```
    """
    return to_tensors(_decode.decode(lines, schema, on_error=on_error))
