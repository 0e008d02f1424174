"""A scan as a Ray Data source."""

import copy
import inspect
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa
import ray
from ray.data import Datasource, ReadTask
from ray.data.block import BlockMetadata

from rowcast._pushdown import Conditions
from rowcast._scan import Scan
from rowcast._shard import ShardFiles
from rowcast.ray._predicates import columns_in, filters_of

# Ray asks for the tasks several times while it plans. Newer versions give a context only when the
# tasks are to run, so that nothing is indexed for a schema or a size.
_RAY_PASSES_CONTEXT = "data_context" in inspect.signature(Datasource.get_read_tasks).parameters
_MOST_HELPERS = 256


@dataclass(frozen=True)
class _Query:
    columns: list[str] | None = None
    predicate: Any = None
    limit: int | None = None

    def narrow(self, scan: Scan) -> Scan:
        if self.predicate is None:
            return scan._narrowed(self.columns, None, self.limit)
        tested = columns_in(self.predicate)
        needed = None if self.columns is None or tested is None else [*self.columns, *tested]
        conditions = Conditions(scan._settled, nan_is_greatest=False)
        return scan._narrowed(needed, filters_of(self.predicate, conditions))


def _read(common: Any, own: dict[str, Any], query: _Query) -> Iterator[Any]:
    """Yield a task's blocks. A retried task yields the same ones, so Ray can skip those it has."""
    left = query.limit
    for batch in ray.get(common)._changed(**own)._tables(has_views=False):
        table = pa.table(batch)
        if query.predicate is not None:
            table = table.filter(query.predicate.to_pyarrow())
        if left is not None:
            table = table.slice(0, left)
            left -= table.num_rows
        yield table if query.columns is None else table.select(query.columns)
        if left == 0:
            return


_scan_for_cuts = ray.remote(Scan._scan_for_cuts)


class RowcastDatasource(Datasource):
    """A Ray Data source for a scan, with projection and predicate pushdown.

    It keeps the default repr, since Ray logs that and the scan may hold secrets.
    """

    def __init__(
        self,
        scan: Scan,
        size: int,
        least_file: int,
        threads: int,
        slots: int,
        remote_args: dict[str, Any],
    ) -> None:
        super().__init__()
        self._scan, self._size, self._least_file = scan, size, least_file
        self._threads, self._slots, self._remote_args = threads, slots, remote_args
        self._schema = pa.schema(scan)
        self._query = _Query()

    def estimate_inmemory_data_size(self) -> int:
        share = len(self._query.columns or self._schema) / len(self._schema)
        return max(int(self._size * share), 1)

    def supports_projection_pushdown(self) -> bool:
        return True

    def get_projection_map(self) -> dict[str, str] | None:
        columns = self._query.columns
        return None if columns is None else {name: name for name in columns}

    def apply_projection(self, projection_map: dict[str, str] | None) -> "RowcastDatasource":
        if projection_map is None:
            return self
        known = self._query.columns or self._schema.names
        if unknown := set(projection_map) - set(known):
            raise KeyError(f"no column is named {min(unknown)!r}; the first are {known[:20]}")
        # A block with no column would lose its count of rows.
        return self._asking(columns=list(projection_map) or known[:1])

    def supports_predicate_pushdown(self) -> bool:
        return True

    def get_current_predicate(self) -> Any:
        return self._query.predicate

    def apply_predicate(self, predicate_expr: Any) -> "RowcastDatasource":
        earlier = self._query.predicate
        return self._asking(
            predicate=predicate_expr if earlier is None else earlier & predicate_expr
        )

    def _asking(self, **changes: Any) -> "RowcastDatasource":
        source = copy.copy(self)
        source._query = replace(self._query, **changes)
        return source

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[Any]:
        query = replace(self._query, limit=per_task_row_limit)
        if _RAY_PASSES_CONTEXT and data_context is None:
            return self._outline(parallelism, query)
        scan = query.narrow(self._scan)
        # A few rows are not worth a pass for the index.
        least_file = self._least_file if query.limit is None else 2**63
        shards = self._cut(scan, parallelism, least_file)
        # What the shards have in common may be large: a vocabulary, or the list of all files.
        common = ray.put(self._for_task(shards[0]))
        tasks = []
        for shard in shards:
            own = {"_run": shard._run} if scan._options.counts_rows else {"_files": shard._files}
            tasks.append(self._task(partial(_read, common, own, query), len(shards)))
        return tasks

    def _cut(self, scan: Scan, count: int, least_file: int) -> list[Scan]:
        # Each helper is sent its own files, so leave out the list of all files.
        helping = ray.put(self._for_task(scan)._changed(_files=None))
        remote = _scan_for_cuts.options(**self._remote_args)

        def helper(files: ShardFiles, request: bytes) -> bytes:
            return bytes(ray.get(remote.remote(helping, files, request)))

        return scan._cut(count, least_file, helper, min(self._slots, _MOST_HELPERS))

    def _for_task(self, scan: Scan) -> Scan:
        return scan._changed(_options=replace(scan._options, threads=self._threads))

    def _outline(self, count: int, query: _Query) -> list[Any]:
        """Return placeholder tasks for Ray's planning, without cutting the files.

        If they were run, the first would read everything and the others nothing.
        """

        def read_all() -> Iterator[Any]:
            return _read(ray.put(query.narrow(self._scan)), {}, query)

        names = list(map(os.fsdecode, self._scan._files.opened.names()))
        return [self._task(read_all, count, names)] + [self._task(list, count)] * (count - 1)

    def _task(self, read: Any, count: int, names: list[str] | None = None) -> Any:
        size = self.estimate_inmemory_data_size() // count + 1
        metadata = BlockMetadata(num_rows=None, size_bytes=size, input_files=names, exec_stats=None)
        columns = self._query.columns
        schema = self._schema if columns is None else pa.schema(map(self._schema.field, columns))
        # Ray names a task's function in its warnings, and a partial has no name.
        return ReadTask(lambda: read(), metadata, schema=schema)
