"""Whole files at once."""

from collections.abc import Callable
from typing import Any

from rowcast import _core
from rowcast._errors import Errors, report
from rowcast._files import Files, open_files
from rowcast._inference import infer_schema, schema_or_inference
from rowcast._mix import Mix
from rowcast._options import WHOLE, BatchOptions, takes_options
from rowcast._outputs import Batch
from rowcast._progress import Progress
from rowcast._schema import Schema
from rowcast._table import Table

_READ = (*WHOLE, "group_length", "pack", "pack_whole")


@takes_options(*_READ, keeps_others=True)
def read(files: Files, schema: Schema | None = None, **schema_options: Any) -> Batch:
    """Read whole files into NumPy arrays.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: The fields. Without it, each column gets the first type that holds all of its cells
            without losing a digit.
        **schema_options: Passed on as options of `Reader`. Those that apply are `filters`, `limit`,
            `sample`, `seed`, `split`, `split_seed`, `split_by`, `group`, `group_length`, `pack`,
            `pack_whole`, `partitions`, `file_column`, `union`, `on_error`, `threads`, `progress`,
            `index` and `storage_options`. With no schema, the options of `infer` apply too, such as
            `delimiter`, `columns` and `types`.

    Returns:
        A dict from each field's name to an array, a `Ragged` or a `Sparse`. With no schema, the
        fields are those that `infer` makes.

    Example:
        ```python
        assert rc.read("clicks.csv")["site"].tolist() == ["news", "shop", "shop", "news"]
        assert rc.read("clicks.csv", schema, filters=[("y", "==", 1)])["x"].tolist() == [[31], [45]]
        ```
    """
    batch: Batch = _whole(_core.read, files, schema, schema_options)
    return batch


@takes_options(*_READ, keeps_others=True)
def table(
    files: Files, schema: Schema | None = None, *, parse_dates: bool = False, **schema_options: Any
) -> Table:
    """Read whole files into Arrow columns, for Polars, pandas, pyarrow or DuckDB.

    Missing cells are null, so integers with gaps stay integers. Inferred decimals are float64.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: The fields. Without it, the types are inferred from every cell.
        parse_dates: Whether `Time` fields, and inferred columns of ISO 8601 dates and times, become
            Arrow's dates and timestamps.
        **schema_options: The same options as for `read`.

    Returns:
        A `Table`, which has `to_polars`, `to_pandas` and `to_arrow`.

    Example:
        ```python
        assert rc.table("clicks.csv").to_polars()["age"].to_list() == [31, None, 45, 27]
        ```
    """
    return Table(_whole(_core.table, files, schema, schema_options, parse_dates))


def _whole(
    work: Callable[..., tuple[Any, list[str], Errors]],
    files: Files,
    schema: Schema | None,
    given: dict[str, Any],
    parse_dates: bool = False,
) -> Any:
    if isinstance(files, Mix):
        raise TypeError("a Mix has epochs; read it with rc.Reader, or pass its files")
    options = BatchOptions.take_from(given, _READ)
    native, inference = schema_or_inference(schema, given, options, parse_dates)
    inputs = open_files(files, options.storage_options)
    with Progress(inputs, options.progress) as bar:
        result, notices, errors = work(inputs, native, inference, options.native(inputs), bar.tick)
    report(notices, errors)
    return result


@takes_options("storage_options", keeps_others=True)
def infer(files: Files, **schema_options: Any) -> Schema:
    """Infer a schema from a sample taken across the files.

    In the options, a column is a name or a position.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        **schema_options: The keywords below, `storage_options` as for `Reader`, and the options of
            `Schema`, such as `delimiter`.

    Keyword Args:
        columns: The columns to read, in that order.
        exclude: The columns to leave out.
        types: A dict from a column to its dtype or `str`, for columns whose type is not to be
            inferred.
        na: The words that mean a missing number, as for `Number`.
        label: The column of labels. The fields are then `features`, a float32 matrix of the numeric
            columns; `label`; and one for each column that float32 does not hold.
        weight: With `label`, the column that becomes the field `weight`.

    Returns:
        A `Schema` with the dialect, the column names and, unless `label` is set, a field for each
        column. It prints as Python that you can paste and edit.

    Example:
        ```python
        assert list(rc.infer("clicks.csv", label="y").fields) == ["features", "label", "site"]
        ```
    """
    options = BatchOptions.take_from(schema_options, ["storage_options"])
    return infer_schema(open_files(files, options.storage_options), schema_options, options)
