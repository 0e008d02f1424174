"""Counting the words of a field."""

from typing import Any

from rowcast import _core
from rowcast._errors import report
from rowcast._files import Files, open_files
from rowcast._options import WHOLE, BatchOptions, count_of, takes_options
from rowcast._progress import Progress
from rowcast._schema import Schema, field_name


@takes_options(*WHOLE)
def vocabulary(
    files: Files,
    schema: Schema,
    name: str,
    *,
    max_size: int | None = None,
    min_count: int = 1,
    **options: Any,
) -> list[str]:
    """List the distinct values of a field, to make a vocabulary for `Vocab`.

    If the field has several columns, they are counted together.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: A schema that has the field.
        name: The name of a Text, Hash or Vocab field, or of a List of one.
        max_size: Keep only this many of the most frequent values.
        min_count: Leave out values that occur less often than this.
        **options: Passed on as options of `Reader`. Those that apply are `filters`, `limit`,
            `sample`, `seed`, `split`, `split_seed`, `split_by`, `group`, `partitions`,
            `file_column`, `union`, `on_error`, `threads`, `progress`, `index` and
            `storage_options`.

    Returns:
        The values, with the most frequent first. Values with equal counts are in the order of their
        bytes. A field with the dtype `bytes` gives `bytes`.

    Example:
        ```python
        sites = rc.Schema({"site": rc.Text("site")})
        assert rc.vocabulary("clicks.csv", sites, "site") == ["news", "shop"]
        ```
    """
    return _count(files, schema, name, max_size, min_count, options, by_column=False)[0]


@takes_options(*WHOLE)
def vocabularies(
    files: Files,
    schema: Schema,
    name: str,
    *,
    max_size: int | None = None,
    min_count: int = 1,
    **options: Any,
) -> list[list[str]]:
    """Make a `vocabulary` for each of a field's columns, in one pass.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: A schema that has the field.
        name: The name of a Text, Hash or Vocab field, or of a List of one.
        max_size: Keep only this many of each column's most frequent values.
        min_count: Leave out values that occur less often than this in their column.
        **options: Passed on as options of `Reader`, as for `vocabulary`.

    Returns:
        A list of values for each column, which `Vocab` takes as it is.

    Example:
        ```python
        both = rc.Schema({"ids": rc.Text(["y", "site"])})
        assert rc.vocabularies("clicks.csv", both, "ids") == [["0", "1"], ["news", "shop"]]
        ```
    """
    return _count(files, schema, name, max_size, min_count, options, by_column=True)


def _count(
    files: Files,
    schema: Schema,
    name: str,
    max_size: int | None,
    min_count: int,
    given: dict[str, Any],
    by_column: bool,
) -> list[list[str]]:
    options = BatchOptions.take_from(given)
    inputs = open_files(files, options.storage_options)
    with Progress(inputs, options.progress) as bar:
        words, notices, errors = _core.vocabularies(
            inputs,
            options.applied_to(schema)._native,
            field_name(name),
            by_column,
            None if max_size is None else count_of("max_size", max_size, 0, 2**63),
            count_of("min_count", min_count, 0, 2**63),
            options.native(inputs),
            bar.tick,
        )
    report(notices, errors)
    return words
