"""Arrow columns in memory."""

from typing import Any

from rowcast import _core, _preview


def pandas_of(table: Any) -> Any:
    """Convert a pyarrow table to pandas, with nullable types for integers and bools with gaps.

    pyarrow alone would turn such integers into floats, which lose digits.
    """
    import pandas as pd
    import pyarrow as pa

    frame = table.to_pandas()
    for at, column in enumerate(table.columns):
        if column.null_count and (pa.types.is_integer(column.type) or column.type == pa.bool_()):
            nullable = pd.array(column[:0].to_numpy()).dtype
            frame.isetitem(at, nullable.__from_arrow__(column))
    return frame


class Table:
    """Arrow columns in memory, as `table` returns them.

    `pl.DataFrame`, `pa.table` and DuckDB can take a table any number of times. `len` gives its
    number of rows.
    """

    def __init__(self, native: _core.Table, has_views: bool = True) -> None:
        self._native = native
        self._has_views = has_views

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream(self._has_views, requested_schema)

    def to_arrow(self) -> Any:
        """Convert to a `pyarrow.Table`.

        Text becomes `large_string`, which pyarrow can sort, filter and join.
        """
        import pyarrow as pa

        return pa.table(Table(self._native, has_views=False))

    def to_pandas(self) -> Any:
        """Convert to a `pandas.DataFrame`. This needs pyarrow.

        Integers and bools with missing values get pandas' nullable types.
        """
        return pandas_of(self.to_arrow())

    def to_polars(self) -> Any:
        """Convert to a `polars.DataFrame`."""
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
