"""Arrow columns, in memory and read lazily."""

from dataclasses import fields
from typing import Any

from rowcast import _core
from rowcast._errors import report
from rowcast._files import Files, Reopenable
from rowcast._inference import schema_or_inference
from rowcast._options import BatchOptions, takes_options
from rowcast._reader import Reader
from rowcast._schema import Schema


def _to_pandas(table: Any) -> Any:
    """pyarrow would turn integers with gaps into floats, which lose digits."""
    import pandas as pd
    import pyarrow as pa

    frame = table.to_pandas()
    for at, column in enumerate(table.columns):
        if column.null_count and (pa.types.is_integer(column.type) or column.type == pa.bool_()):
            nullable = pd.array(column[:0].to_numpy()).dtype
            frame.isetitem(at, nullable.__from_arrow__(column))
    return frame


class Table:
    """Arrow columns, for `pl.DataFrame(table)`, `pa.table(table)` and DuckDB. Reusable."""

    def __init__(self, native: _core.Table, has_views: bool = True) -> None:
        self._native = native
        self._has_views = has_views

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream(self._has_views, requested_schema)

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`, with text as `large_string`, which it can sort, filter and join."""
        import pyarrow as pa

        return pa.table(Table(self._native, has_views=False))

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`, by way of pyarrow. Integers and bools with gaps are nullable."""
        return _to_pandas(self.to_arrow())

    def to_polars(self) -> Any:
        """A `polars.DataFrame`."""
        import polars as pl

        return pl.DataFrame(self)

    def __repr__(self) -> str:
        return "<rowcast table of {:,} rows and {:,} columns>".format(*self._native.shape())


class Scan:
    """A stream of Arrow batches that reads the files anew each time. It pickles."""

    def __init__(self, files: Files, schema: Schema | None, options: dict[str, Any]) -> None:
        own = {each.name for each in fields(BatchOptions) if each.init}
        self._options = {name: options[name] for name in own if options.get(name) is not None}
        self._schema_options = {name: options[name] for name in options.keys() - own}
        self._schema = schema
        self._files = Reopenable(files, options.get("storage_options"))
        self._plan: tuple[Schema, BatchOptions] | None = None
        self._reader()

    def _reader(self) -> Reader:
        if self._plan is None:
            given = schema_or_inference(self._schema, self._schema_options)
            native, batch_size, notices = _core.plan_scan(self._files.opened, *given)
            options = BatchOptions(**{"batch_size": batch_size, **self._options})
            self._plan = Schema._wrap(native), options
            report(notices)
        reader = Reader.__new__(Reader)
        reader._start(self._files.opened, *self._plan)
        return reader

    def __getstate__(self) -> dict[str, Any]:
        # The same sample gives the same types again.
        return {**vars(self), "_plan": None}

    def __arrow_c_schema__(self) -> object:
        return self._reader().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader().__arrow_c_stream__(requested_schema)

    def to_arrow(self) -> Any:
        """All of it, as a `pyarrow.Table`."""
        import pyarrow as pa

        return pa.table(self)

    def to_pandas(self) -> Any:
        """All of it, as a `pandas.DataFrame`."""
        return _to_pandas(self.to_arrow())

    def __repr__(self) -> str:
        return f"<rowcast scan of {self._reader()._epochs.blank_table().shape()[1]:,} columns>"


@takes_options(keeps_others=True)
def scan(
    files: Files,
    schema: Schema | None = None,
    *,
    batch_size: int | None = None,
    **schema_options: Any,
) -> Scan:
    """`table`'s columns as a stream of Arrow batches, in bounded memory. It takes `Reader`'s
    options, and with no schema `infer`'s. Text is `large_string`.

    Args:
        schema: Without one, the types come from a sample. A later cell that does not fit, or a new
            key, is then an error.
        batch_size: By default, the rows of about 16 MiB, and at most 65,536.
    """
    return Scan(files, schema, {"batch_size": batch_size, **schema_options})
