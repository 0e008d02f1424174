"""Files as a lazy stream of Arrow batches, which can be cut into shards and narrowed to a query."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from rowcast import _core, _pushdown
from rowcast._errors import report
from rowcast._files import Files, Reopenable
from rowcast._inference import schema_or_inference
from rowcast._options import ASSUMED_GROUP_ROWS, BatchOptions, count_of, takes_options
from rowcast._progress import Progress
from rowcast._reader import Reader
from rowcast._schema import Schema
from rowcast._shard import SettledSchema, ShardFiles
from rowcast._table import Table, pandas_of

_PACKED_POSITIONS = 2**19

# A function that runs `Scan._scan_for_cuts` in another process, given the files and the request.
Helper = Callable[[ShardFiles, bytes], bytes]


class Scan:
    """A lazy stream of Arrow batches, as `scan` returns it.

    It reads the files again each time that it is consumed, and can be pickled.
    """

    def __init__(self, files: Files, schema: Schema | None, given: dict[str, Any]) -> None:
        given = {name: value for name, value in given.items() if value is not None}
        self._has_batch_size = "batch_size" in given
        parse_dates = given.pop("parse_dates", False)
        options = BatchOptions.take_from(given)
        self._files: Reopenable | ShardFiles = Reopenable(files, options.storage_options)
        opened = self._files.opened
        wanted = schema_or_inference(schema, given, options, parse_dates)
        native, rows, self._rows_per_byte, self._row_size, notices = _core.plan_scan(
            opened, *wanted, options.native(opened)
        )
        if not self._has_batch_size:
            # With `group`, batch_size counts groups.
            rows = rows // ASSUMED_GROUP_ROWS if options.group else rows
            rows = _PACKED_POSITIONS // options.pack if options.pack else rows
            options = replace(options, batch_size=max(rows, 1))
        self._settled = SettledSchema(Schema._wrap(native), is_inferred=schema is None)
        # The settled schema has these already.
        self._options = replace(options, partitions=None, file_column=None, union=None)
        # (i, n): this scan is run i of n runs of batches. Options that count rows shard this way.
        self._run = 0, 1
        self._columns: list[str] | None = None
        self._may_keep_nothing = False
        report(notices)
        self._reader()

    def _changed(self, **changes: Any) -> "Scan":
        scan = copy.copy(self)
        vars(scan).update(changes)
        return scan

    def _reader(self) -> Reader:
        return Reader._of(
            self._files.opened,
            self._settled.schema,
            self._options,
            self._columns,
            self._may_keep_nothing,
        )

    def _batches(self, reader: Reader) -> Iterator[Any]:
        """One pass, which begins when its first batch is asked for."""
        yield from reader._begin(*self._run, is_one_run=self._run[1] > 1, gives_tables=True)

    def _tables(self, has_views: bool) -> Iterator[Table]:
        """Yield the batches as tables, and one empty table if there is no batch.

        Unlike an Arrow stream, this lets a DecodeError reach the caller with its type.
        """
        reader, is_empty = self._reader(), True
        for batch in self._batches(reader):
            is_empty = False
            yield Table(batch, has_views)
        if is_empty:
            yield Table(reader._epochs.blank_table(), has_views)

    def __arrow_c_schema__(self) -> object:
        return self._reader().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = self._reader()
        return reader._epochs.blank_table().stream(False, requested_schema, self._batches(reader))

    def to_arrow(self) -> Any:
        """Read all rows into a `pyarrow.Table`."""
        import pyarrow as pa

        return pa.concat_tables(map(pa.table, self._tables(has_views=False)))

    def to_pandas(self) -> Any:
        """Read all rows into a `pandas.DataFrame`."""
        return pandas_of(self.to_arrow())

    def to_polars(self) -> Any:
        """Return a `polars.LazyFrame` that decodes only the columns and rows a query needs."""
        from rowcast._polars import lazy_frame

        return lazy_frame(self)

    def shards(self, n: int) -> list["Scan"]:
        """Split the scan into smaller scans, to be read in other processes.

        A shard's pickle is small, and a shard reads only its own part of the files. Reading it
        raises `OSError` if one of those files has changed since the split. If a file cannot be cut
        safely without an index, this call makes the index.

        Args:
            n: The most shards to make.

        Returns:
            Up to `n` scans, in order, that together have every row once. There are fewer if the
            data is too small or cannot be cut.

        Example:
            ```python
            assert sum(len(shard.to_arrow()) for shard in rc.scan("clicks.csv").shards(2)) == 4
            ```
        """
        count = count_of("n", n, 1)
        if not self._options.counts_rows or not self._files.is_shareable:
            return self._cut(count)
        whole = self._pinned()._with_batches_for(count)
        mine, of = self._run
        batches = whole._reader().num_batches()
        own = batches * (mine + 1) // of - batches * mine // of
        return whole._cut(max(min(count, own), 1))

    def _pinned(self) -> "Scan":
        """Return the same scan, tied to the current versions of its files."""
        if isinstance(self._files, ShardFiles) or not self._files.is_shareable:
            return self
        (packed,) = self._reader()._epochs.shards(1, 0, None, 0, None)
        return self._changed(_files=ShardFiles(packed, self._files.stores))

    def _with_batches_for(self, count: int) -> "Scan":
        """Shrink the default batch size so that there are enough batches for `count` shards.

        With options that count rows, shards can be cut only between batches.
        """
        options = self._options
        if self._has_batch_size or options.drop_remainder:
            return self
        group_rows = ASSUMED_GROUP_ROWS if options.group else 1
        rows = int(self._estimate_rows() / group_rows) // (8 * count)
        options = replace(options, batch_size=min(options.batch_size, max(rows, 1)))
        return self._changed(_options=options, _has_batch_size=True)

    def _cut(
        self, count: int, least_file: int = 0, helper: Helper | None = None, helpers: int = 0
    ) -> list["Scan"]:
        """Cut into shards, which may be empty. Files under `least_file` bytes stay whole."""
        if not self._files.is_shareable:
            return [self]
        if self._options.counts_rows:
            whole, (mine, of) = self._pinned()._with_batches_for(count), self._run
            return [whole._changed(_run=(mine * count + i, of * count)) for i in range(count)]
        reader, stores = self._reader(), self._files.stores

        def scan(packed: bytes, request: bytes) -> bytes:
            assert helper is not None
            return helper(ShardFiles(packed, stores), request)

        with Progress(self._files.opened, self._options.progress) as bar:
            pieces = reader._epochs.shards(count, least_file, helper and scan, helpers, bar.tick)
        report(reader._epochs.take_notices())
        return [
            self._changed(_files=ShardFiles(packed, stores), _may_keep_nothing=True)
            for packed in pieces
        ]

    def _scan_for_cuts(self, files: ShardFiles, request: bytes) -> bytes:
        scan = self._changed(_files=files, _may_keep_nothing=True)
        return scan._reader()._epochs.scan_for_cuts(request)

    def _estimate_rows(self) -> float:
        """Estimate the rows of a pinned scan, assuming that the filters keep them all."""
        options = self._options
        rows = sum(self._files.opened.planned_sizes()) * self._rows_per_byte
        rows = min(rows, rows if options.limit is None else options.limit)
        start, stop = options.split or (0, 1)
        share = options.sample if isinstance(options.sample, float) else 1
        return rows * (stop - start) * share / (options.shard or (0, 1))[1]

    def _narrowed(
        self,
        columns: Sequence[str] | None = None,
        filters: _pushdown.Filters = None,
        limit: int | None = None,
    ) -> "Scan":
        """Return a scan that may leave out the columns and rows that a query does not need.

        It still has these columns, and the first `limit` rows that pass the filters. The caller
        must select, filter and count for itself, so this changes only the speed.
        """
        options, scan = self._options, self
        if limit is not None and not self._has_batch_size and not options.counts_rows:
            options = replace(options, batch_size=min(options.batch_size, max(limit, 1)))
        # To skip or mask rows, every column must be decoded, since any may have the bad cell.
        if options.on_error == "raise" and not options.pack:
            scan = scan._changed(_columns=None if columns is None else list(columns))
            # Filters run before limits, splits, samples and groups, and would change those.
            if filters is not None and not options.counts_rows and not options.group:
                options = replace(options, filters=_pushdown.both(options.filters, filters))
                scan = scan._changed(_may_keep_nothing=True)
        return scan._changed(_options=options)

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
    """Read files lazily, as a stream of Arrow batches, in bounded memory.

    The columns are those that `table` gives, with text as `large_string`.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: The fields. Without it, the types come from a sample. A later cell that does not
            fit, or a new key, is then an error.
        batch_size: The number of rows in a batch. By default, as many as take about 16 MiB, and at
            most 65,536.
        parse_dates: Whether `Time` fields, and inferred columns of ISO 8601 dates and times, become
            Arrow's dates and timestamps.
        **schema_options: Passed on as options of `Reader`. With no schema, the options of `infer`
            apply too, such as `delimiter`, `columns` and `types`.

    Returns:
        A `Scan`. DuckDB and pyarrow take it as it is, and its `to_polars` gives a `LazyFrame`.

    Example:
        ```python
        lazy = rc.scan("clicks.csv").to_polars()
        assert lazy.select("age").max().collect().item() == 45
        ```
    """
    return Scan(
        files,
        schema,
        {"batch_size": batch_size, "parse_dates": parse_dates, **schema_options},
    )
