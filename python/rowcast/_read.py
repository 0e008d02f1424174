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
    """Read whole files to a dict of arrays. With no schema it takes `infer`'s options.

    The options that are listed are those of `Reader`.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: Without one, each column gets the first type that loses no digit of any cell.
        **schema_options: When there is no schema: `Schema`'s options, and those of `infer`.
    """
    batch: Batch = _whole(_core.read, files, schema, schema_options)
    return batch


@takes_options(*_READ, keeps_others=True)
def table(
    files: Files, schema: Schema | None = None, *, parse_dates: bool = False, **schema_options: Any
) -> Table:
    """Read whole files to Arrow columns. It takes `read`'s options, and does not need pyarrow.

    Missing cells are null, so integers with gaps stay integers. Inferred decimals are float64.

    Args:
        parse_dates: Give `Time` fields, and inferred columns of ISO 8601 dates and times, as
            Arrow's dates and timestamps.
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
    """A schema with a field for each column, from a sample taken across the files. It takes
    `Schema`'s options, and `columns`, `exclude`, `types`, `na`, `label` and `weight`.

    It holds the dialect and the names, and prints as Python that can be pasted and edited.

    Args:
        **schema_options: `Schema`'s options, and these, in which a column is a name or a position.
            `columns` and `exclude` pick columns. `types` maps a column to a dtype or `str`. `na` is
            as for `Number`. With `label`, and perhaps `weight`, the fields are `features`, `label`,
            `weight`, and one for each column that float32 does not hold.
    """
    options = BatchOptions.take_from(schema_options, ["storage_options"])
    return infer_schema(open_files(files, options.storage_options), schema_options, options)
