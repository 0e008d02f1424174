"""Lines in memory to NumPy arrays."""

from collections.abc import Iterable

from rowcast._errors import OnError, report
from rowcast._outputs import Batch
from rowcast._schema import Schema, check_schema


def decode(lines: Iterable[str | bytes], schema: Schema, *, on_error: OnError = "raise") -> Batch:
    """Decode records in memory to NumPy arrays.

    The dialect is not detected, and no header or blank line is dropped. So row i comes from line i,
    unless `on_error` is "skip".

    Args:
        lines: The records, each with or without its line end.
        schema: The fields and the dialect.
        on_error: "raise" stops at the earliest bad record. "skip" drops bad records and warns.
            "mask" keeps their rows, zeroed, and adds a bool output named "valid".

    Returns:
        A dict from each field's name to an array, a `Ragged` or a `Sparse`.

    Example:
        ```python
        pair = rc.Schema({"x": rc.Number([0, 1])})
        assert rc.decode(["1,2", "3,4"], pair)["x"].tolist() == [[1, 2], [3, 4]]
        ```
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
