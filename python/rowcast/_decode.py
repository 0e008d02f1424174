"""Lines in memory to NumPy arrays."""

from collections.abc import Iterable

from rowcast._errors import OnError, report
from rowcast._outputs import Batch
from rowcast._schema import Schema, check_schema


def decode(lines: Iterable[str | bytes], schema: Schema, *, on_error: OnError = "raise") -> Batch:
    """Decode records to a dict of arrays. Nothing is detected, and row i answers line i.

    Args:
        lines: One record each, with or without its line end.
        on_error: "raise" for the earliest bad record; "skip" to drop it and warn; "mask" to keep
            its row, zeroed, and add a bool array named "valid".
    """
    if isinstance(lines, str | bytes):
        raise TypeError("decode takes a list of lines; wrap one line as [line]")
    records = tuple(lines)
    if check_schema(schema).encoding is not None:
        kinds = {isinstance(record, str) for record in records}
        if len(kinds) > 1:
            raise TypeError("with encoding=, lines must be all str or all bytes")
        if True in kinds:
            schema = schema._for_str
    batch, errors = schema._decoder(on_error).decode(records)
    if on_error == "skip" or (errors is not None and errors.unlabelled):
        report(errors=errors)
    return batch
