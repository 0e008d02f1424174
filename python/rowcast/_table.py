"""Arrow columns, in memory and read lazily."""

from dataclasses import replace
from typing import Any

from rowcast import _core, _preview
from rowcast._errors import report
from rowcast._files import Files, Reopenable
from rowcast._inference import schema_or_inference
from rowcast._options import BatchOptions, takes_options
from rowcast._reader import Reader
from rowcast._schema import Schema

_PACKED_POSITIONS = 2**19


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

    def __len__(self) -> int:
        return self._native.shape()[0]

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return _preview.as_text(self._native)

    def _repr_html_(self) -> str:
        return _preview.as_html(self._native)


class Scan:
    """A stream of Arrow batches that reads the files anew each time. It pickles."""

    def __init__(self, files: Files, schema: Schema | None, given: dict[str, Any]) -> None:
        given = {name: value for name, value in given.items() if value is not None}
        self._has_batch_size = "batch_size" in given
        self._parse_dates = given.pop("parse_dates", False)
        self._options = BatchOptions.take_from(given)
        self._schema, self._schema_options = schema, given
        self._files = Reopenable(files, self._options.storage_options)
        self._plan: tuple[Schema, BatchOptions] | None = None
        self._reader()

    def _reader(self) -> Reader:
        if self._plan is None:
            options, files = self._options, self._files.opened
            given = schema_or_inference(
                self._schema, self._schema_options, options, self._parse_dates
            )
            native, rows, notices = _core.plan_scan(files, *given, options.native(files))
            if not self._has_batch_size:
                # It counts groups, whose sizes are not known yet.
                rows = rows // 64 if options.group else rows
                rows = _PACKED_POSITIONS // options.pack if options.pack else rows
                options = replace(options, batch_size=max(rows, 1))
            # The planned schema has these already.
            self._plan = (
                Schema._wrap(native),
                replace(options, partitions=None, file_column=None, union=None),
            )
            report(notices)
        return Reader._of(self._files.opened, *self._plan)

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
    parse_dates: bool = False,
    **schema_options: Any,
) -> Scan:
    """`table`'s columns as a stream of Arrow batches, in bounded memory. It takes `Reader`'s
    options, and with no schema `infer`'s. Text is `large_string`.

    Args:
        schema: Without one, the types come from a sample. A later cell that does not fit, or a new
            key, is then an error.
        batch_size: By default, the rows of about 16 MiB, and at most 65,536.
        parse_dates: As for `table`.
    """
    return Scan(
        files,
        schema,
        {"batch_size": batch_size, "parse_dates": parse_dates, **schema_options},
    )
