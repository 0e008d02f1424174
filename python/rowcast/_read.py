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
    """Read whole files to a dict of NumPy arrays.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: The fields. Without it, each column gets the first type that loses no digit of any
            cell.
        **schema_options: Those of `Reader` that choose rows, `on_error`, `threads`, `progress`,
            `index` and `storage_options`. With no schema, also the options of `infer`.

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
    """Read whole files to Arrow columns, for Polars, pandas, pyarrow or DuckDB.

    Missing cells are null, so integers with gaps stay integers. Inferred decimals are float64.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: The fields. Without it, the types are inferred from every cell.
        parse_dates: Whether `Time` fields, and inferred columns of ISO 8601 dates and times, become
            Arrow's dates and timestamps.
        **schema_options: The options of `read`.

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
    """A schema with a field for each column, from a sample taken across the files.

    It holds the dialect and the names, and prints as Python that you can paste and edit. In the
    options, a column is a name or a position.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        **schema_options: The options of `Schema`, and `storage_options`.

    Keyword Args:
        columns: The columns to read, in that order.
        exclude: The columns to leave out.
        types: A dict from some columns to a dtype or `str`.
        na: The words that mean a missing number, as for `Number`.
        label: A column. The fields are then `features`, `label`, and one for each column that
            float32 does not hold.
        weight: With `label`, a column for the field `weight`.

    Example:
        ```python
        assert list(rc.infer("clicks.csv", label="y").fields) == ["features", "label", "site"]
        ```
    """
    options = BatchOptions.take_from(schema_options, ["storage_options"])
    return infer_schema(open_files(files, options.storage_options), schema_options, options)
