"""Whole files at once."""

from typing import Any

from rowcast import _core, _json
from rowcast._errors import OnError, policy_of, report
from rowcast._files import Files, StorageOptions, open_files
from rowcast._inference import infer_schema, inference_of
from rowcast._mix import Mix
from rowcast._options import count_of, threads_of
from rowcast._outputs import Batch
from rowcast._progress import Progress
from rowcast._schema import Schema, check_schema, field_name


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
    """Read whole files to a dict of arrays.

    Args:
        files: A path, glob, folder, URL or binary file object, or a list of them.
        schema: Without one, each column gets the first type that loses no digit of any cell.
        on_error: "raise", "skip" or "mask", as for `decode`.
        threads: By default, the cores that the process may use.
        progress: Whether to show a bar. By default, for a long read on a terminal.
        storage_options: For fsspec, which opens URLs.
        **schema_options: When there is no schema: `Schema`'s options, and `na` as for `Number`.
    """
    if isinstance(files, Mix):
        raise TypeError("a Mix has epochs; read it with rc.Reader, or pass its files")
    inference = inference_of(schema_options)
    if schema is not None and inference:
        raise TypeError(f"set {next(iter(inference))}= on the schema, not on read")
    native = None if schema is None else check_schema(schema)._native
    inputs = open_files(files, storage_options)
    with Progress(inputs, progress) as bar:
        batch, notices, errors = _core.read(
            inputs,
            native,
            _json.dumps(inference),
            policy_of(on_error),
            threads_of(threads),
            bar.tick,
        )
    report(notices, errors)
    return batch


def infer(files: Files, *, storage_options: StorageOptions = None, **schema_options: Any) -> Schema:
    """A schema with a field for each column, from a sample taken across the files.

    It holds the dialect and the names, and prints as Python that can be pasted and edited.
    """
    return infer_schema(open_files(files, storage_options), schema_options)


def vocabulary(
    files: Files,
    schema: Schema,
    name: str,
    *,
    max_size: int | None = None,
    min_count: int = 1,
    on_error: OnError = "raise",
    threads: int | None = None,
    progress: bool | None = None,
    storage_options: StorageOptions = None,
) -> list[str]:
    """The values of a Text, Hash or Vocab field, or of a List of one, by falling count.

    Equal counts are in the order of their bytes. Only this field's columns are converted.
    """
    inputs = open_files(files, storage_options)
    with Progress(inputs, progress) as bar:
        words, notices, errors = _core.vocabulary(
            inputs,
            check_schema(schema)._native,
            field_name(name),
            None if max_size is None else count_of("max_size", max_size, 0, 2**63),
            count_of("min_count", min_count, 0, 2**63),
            policy_of(on_error),
            threads_of(threads),
            bar.tick,
        )
    report(notices, errors)
    return words
