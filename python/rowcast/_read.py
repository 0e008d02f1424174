"""Whole files at once."""

from collections.abc import Callable, Mapping
from typing import Any

from rowcast import _core
from rowcast._errors import Errors, OnError, policy_of, report
from rowcast._files import Files, StorageOptions, open_files
from rowcast._inference import infer_schema, schema_or_inference
from rowcast._mix import Mix
from rowcast._options import threads_of
from rowcast._outputs import Batch
from rowcast._progress import Progress
from rowcast._schema import Schema
from rowcast._table import Table


def read(
    files: Files,
    schema: Schema | None = None,
    *,
    on_error: OnError = "raise",
    threads: int | None = None,
    progress: bool | None = None,
    storage_options: StorageOptions = None,
    **schema_options: Any,
) -> Batch:
    """Read whole files to a dict of arrays. With no schema it takes `infer`'s options.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: Without one, each column gets the first type that loses no digit of any cell.
        on_error: "raise", "skip" or "mask", as for `decode`.
        threads: By default, the cores that the process may use.
        progress: Whether to show a bar. By default, for a long read on a terminal.
        storage_options: For fsspec, which opens URLs.
        **schema_options: When there is no schema: `Schema`'s options, and those of `infer`.
    """
    batch: Batch = _whole(
        _core.read, files, schema, on_error, threads, progress, storage_options, schema_options
    )
    return batch


def table(
    files: Files,
    schema: Schema | None = None,
    *,
    on_error: OnError = "raise",
    threads: int | None = None,
    progress: bool | None = None,
    storage_options: StorageOptions = None,
    **schema_options: Any,
) -> Table:
    """Read whole files to Arrow columns. It takes `read`'s options, and does not need pyarrow.

    Missing cells are null, so integers with gaps stay integers. Inferred decimals are float64.
    """
    return Table(
        _whole(
            _core.table, files, schema, on_error, threads, progress, storage_options, schema_options
        )
    )


def _whole(
    work: Callable[..., tuple[Any, list[str], Errors]],
    files: Files,
    schema: Schema | None,
    on_error: OnError,
    threads: int | None,
    progress: bool | None,
    storage_options: StorageOptions,
    schema_options: Mapping[str, Any],
) -> Any:
    if isinstance(files, Mix):
        raise TypeError("a Mix has epochs; read it with rc.Reader, or pass its files")
    native, inference = schema_or_inference(schema, schema_options)
    inputs = open_files(files, storage_options)
    with Progress(inputs, progress) as bar:
        result, notices, errors = work(
            inputs,
            native,
            inference,
            policy_of(on_error),
            threads_of(threads),
            bar.tick,
        )
    report(notices, errors)
    return result


def infer(files: Files, *, storage_options: StorageOptions = None, **schema_options: Any) -> Schema:
    """A schema with a field for each column, from a sample taken across the files. It takes
    `Schema`'s options, and `columns`, `exclude`, `types`, `na`, `label` and `weight`.

    It holds the dialect and the names, and prints as Python that can be pasted and edited.

    Args:
        **schema_options: `Schema`'s options, and these, in which a column is a name or a position.
            `columns` and `exclude` pick columns. `types` maps a column to a dtype or `str`. `na` is
            as for `Number`. With `label`, and perhaps `weight`, the fields are `features`, `label`,
            `weight`, and one for each column that float32 does not hold.
    """
    return infer_schema(open_files(files, storage_options), schema_options)
