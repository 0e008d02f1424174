"""The `rowcast` command: its arguments, and how it fails."""

import json
import re
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

import rowcast as rc
from rowcast import _core
from rowcast._cli._advice import for_the_shell
from rowcast._cli._choosing import chooses_rows
from rowcast._cli._terminal import safe, wrapped
from rowcast._errors import report
from rowcast._files import StorageOptions, open_files
from rowcast._inference import infer_schema
from rowcast._options import BatchOptions
from rowcast._progress import Progress
from rowcast._schema import OPTIONS

_Command = Callable[..., None]


def _unescaped(_context: object, _option: object, value: str | None) -> str | None:
    """Accept spellings of the delimiters that are hard to type in a shell."""
    return {"\\t": "\t", "tab": "\t", "\\x01": "\x01"}.get(value or "", value)


def _names(_context: object, _option: object, value: str | None) -> list[str] | None:
    return None if value is None else value.split(",")


def _column(_context: object, _option: object, value: str | None) -> int | str | None:
    return int(value) if value is not None and re.fullmatch(r"-?[0-9]{1,7}", value) else value


def _words(_context: object, _option: object, values: tuple[str, ...]) -> list[str] | None:
    """Split the values of a flag, which may be repeated, at commas."""
    return ",".join(values).split(",") if values else None


def _columns(_context: object, _option: object, values: tuple[str, ...]) -> list[object] | None:
    return [_column(None, None, each) for each in _words(None, None, values) or ()] or None


def _types(_context: object, _option: object, values: tuple[str, ...]) -> dict[object, str] | None:
    pairs = [each.rpartition("=") for each in _words(None, None, values) or ()]
    if not all(equals for _, equals, _ in pairs):
        raise click.BadParameter("it must be COLUMN=TYPE, as in zip=str,3=int32.")
    usual = {"int": "int64", "float": "float64"}
    return {
        _column(None, None, column): usual.get(dtype, dtype) for column, _, dtype in pairs
    } or None


def _keep_storage_options(context: click.Context, _option: object, value: str | None) -> None:
    try:
        context.meta["storage_options"] = json.loads(value or "null")
    except ValueError:
        raise click.BadParameter("it must be JSON, as in '{\"anon\": true}'.") from None


_SHARED = (
    click.argument("files", nargs=-1, required=True),
    click.option("--schema", "schema_file", metavar="FILE", help="Schema JSON. Default: inferred."),
    click.option(
        "--format",
        type=click.Choice(["csv", "jsonl", "json", "libsvm"]),
        help="How records are written.",
    ),
    click.option(
        "-d",
        "--delimiter",
        callback=_unescaped,
        help=r"Its characters, \t, or \s+ for runs of spaces.",
    ),
    click.option("--quote", help='The quote character, or "" for none.'),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
    click.option("--names", callback=_names, help="The columns' names, separated by commas."),
    click.option("--width", type=int, help="The columns in every record."),
    click.option("--skip-rows", type=int, help="Lines to pass over at the top of each file."),
    click.option("--skip-blank/--no-skip-blank", default=None, help="Drop blank rows."),
    click.option("--comment", help="Drop lines that start with this."),
    click.option("--trim/--no-trim", default=None, help="Remove spaces around cells."),
    click.option("--decimal", help='The decimal mark: "." or ",".'),
    click.option("--encoding", help="The files' encoding, if it is not UTF-8."),
    click.option("--escape", help="A character that makes the next one text."),
    click.option("--uneven/--no-uneven", default=None, help="Fill short rows, and cut long ones."),
    click.option(
        "--replace-surrogates",
        is_flag=True,
        default=None,
        help="Keep half an emoji in JSON, as U+FFFD.",
    ),
    click.option("--records", help="The path of the array of records in a JSON object."),
    click.option(
        "--partitions/--no-partitions",
        default=None,
        help="Read folders named key=value as columns.",
    ),
    click.option("--file-column", metavar="NAME", help="Add the file's path as a column."),
    click.option("--union/--no-union", default=None, help="Let files lack some columns."),
    click.option(
        "--na",
        multiple=True,
        callback=_words,
        help="Words for a missing number, separated by commas.",
    ),
    click.option(
        "--columns",
        multiple=True,
        callback=_columns,
        help="Read only these names or positions: a,b,-1.",
    ),
    click.option("--exclude", multiple=True, callback=_columns, help="Read all but these."),
    click.option(
        "--types",
        multiple=True,
        callback=_types,
        help="Types that are not inferred: zip=str,3=int32.",
    ),
    click.option("--label", callback=_column, help="Make the fields features, label and the rest."),
    click.option("--weight", callback=_column, help="The column of the rows' weights."),
    click.option(
        "--storage-options",
        metavar="JSON",
        expose_value=False,
        callback=_keep_storage_options,
        help="For fsspec, which opens URLs.",
    ),
)


def _reads_files(command: _Command) -> _Command:
    for option in reversed(_SHARED):
        command = option(command)
    return command


def _storage_options() -> StorageOptions:
    return click.get_current_context().meta["storage_options"]  # type: ignore[no-any-return]


def _open(files: Sequence[str]) -> _core.Files:
    return open_files(
        [sys.stdin.buffer if name == "-" else name for name in files], _storage_options()
    )


def _stored_schema(path: str, dialect: dict[str, Any]) -> rc.Schema:
    """Load a schema's file. Options on the command line override the file's."""
    try:
        text = Path(path).read_text("utf-8-sig")
        if not text.lstrip().startswith("{"):
            raise ValueError(
                "--schema takes JSON, which `rowcast infer` or schema.to_json() writes"
            )
        schema = rc.Schema.from_json(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    given = {name: value for name, value in dialect.items() if value is not None}
    if inferring := sorted(given.keys() - set(OPTIONS)):
        raise ValueError(
            f"--{inferring[0]} is for files with no --schema; set it in the schema's fields"
        )
    return rc.Schema.from_json(json.dumps({**schema._stored, **given}))


def _options_in(flags: dict[str, Any]) -> BatchOptions:
    """Pop the reader's options from `flags`, which leaves the schema's."""
    flags["storage_options"] = _storage_options()
    return BatchOptions.take_from(flags)


def _schema_for(
    inputs: _core.Files, path: str | None, dialect: dict[str, Any], options: BatchOptions
) -> rc.Schema:
    if path is None:
        return infer_schema(inputs, dialect, options)
    return options.applied_to(_stored_schema(path, dialect))


def _show_version(context: click.Context, _option: object, wanted: bool) -> None:
    if wanted:
        click.echo(f"rowcast {rc.__version__} (SIMD target: {_core.simd_target()})")
        context.exit()


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and the SIMD target in use.",
)
def rowcast() -> None:
    """Look at, check, index and convert CSV, JSON Lines and libsvm.

    FILES are paths, globs, folders or URLs, plain or compressed; - is standard input. Options that
    are not given are detected.
    """


@rowcast.command()
@click.option("--python", "as_python", is_flag=True, help="Print Python to paste and edit.")
@_reads_files
def infer(files: tuple[str, ...], schema_file: str | None, as_python: bool, **dialect: Any) -> None:
    """Print a schema for FILES as JSON. With --schema, fill in its unset options."""
    inputs = _open(files)
    schema = _schema_for(inputs, schema_file, dialect, _options_in(dialect))
    if schema_file is not None:
        schema = schema.resolve(inputs)
    if as_python:
        click.echo(f"import rowcast as rc\n\nschema = {schema!r}")
        return
    # Print one field on each line. json escapes everything that is not printable ASCII, except DEL.
    stored = json.loads(schema.to_json())
    fields = ",\n".join(f"    {json.dumps(field)}" for field in stored.pop("fields"))
    options = "".join(f'  "{name}": {json.dumps(value)},\n' for name, value in stored.items())
    click.echo(f'{{\n{options}  "fields": [\n{fields}\n  ]\n}}'.replace("\x7f", "\\u007f"))


@rowcast.command()
@click.option("-n", "--rows", default=5, type=click.IntRange(1), help="How many rows. Default: 5.")
@click.option("--all", "every_field", is_flag=True, help="List every field of a wide table.")
@_reads_files
@chooses_rows
def head(
    files: tuple[str, ...], schema_file: str | None, rows: int, every_field: bool, **dialect: Any
) -> None:
    """Show the first rows as they will decode, with dtypes and shapes."""
    from rowcast._cli._head import show_head

    inputs, options = _open(files), _options_in(dialect)
    show_head(
        inputs, _schema_for(inputs, schema_file, dialect, options), options, rows, every_field
    )


@rowcast.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
@click.option("--all", "every_field", is_flag=True, help="List every field of a wide table.")
@_reads_files
@chooses_rows
def check(
    files: tuple[str, ...],
    schema_file: str | None,
    as_json: bool,
    every_field: bool,
    **dialect: Any,
) -> None:
    """Read everything, and report bad records and what each field holds.

    Exits with status 1 if any record is bad.
    """
    from rowcast._cli._check import Report

    inputs, options = _open(files), _options_in(dialect)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = Report(inputs, _schema_for(inputs, schema_file, dialect, options), options)
    found.warnings = list(
        dict.fromkeys(for_the_shell(str(each.message).removeprefix("rowcast: ")) for each in caught)
    )
    if as_json:
        click.echo(json.dumps(found.as_json()).replace("\x7f", "\\u007f"))
    else:
        found.show(every_field, inferred=schema_file is None)
    sys.exit(1 if found.errors else 0)


@rowcast.command()
@click.option("-o", "--output", required=True, type=Path, metavar="DIR", help="Where to write.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
@click.option(
    "--on-error",
    type=click.Choice(["raise", "skip", "mask"]),
    default="raise",
    help="What to do with a bad record. Default: raise.",
)
@_reads_files
@chooses_rows
def convert(
    files: tuple[str, ...],
    schema_file: str | None,
    output: Path,
    force: bool,
    **dialect: Any,
) -> None:
    """Write DIR/FIELD.npy for each field. Inferred types fit every cell."""
    from rowcast._cli._convert import convert_files

    options = _options_in(dialect)
    schema = None if schema_file is None else _stored_schema(schema_file, dialect)
    rows, count = convert_files(files, _open, schema, dialect, output, force, options)
    click.echo(f"wrote {rows:,} rows to {count:,} files in {safe(str(output))}")


@rowcast.command()
@_reads_files
@chooses_rows
def index(files: tuple[str, ...], schema_file: str | None, **dialect: Any) -> None:
    """Make the index that shuffling and sharding need, ahead of training.

    With --index or ROWCAST_INDEX it also serves copies of FILES at other paths.
    """
    inputs, options = _open(files), _options_in(dialect)
    epochs = options.open(inputs, _schema_for(inputs, schema_file, dialect, options))
    with Progress(inputs, None) as bar:
        epochs.store_index(bar.tick)
    report(epochs.take_notices())
    unit = "groups" if options.group else "rows"
    count = epochs.count_files()
    click.echo(f"indexed {epochs.num_batches(None):,} {unit} in {count:,} file{'s' * (count != 1)}")


def _say(kind: str, message: object) -> None:
    text = safe(for_the_shell(str(message).removeprefix("rowcast: ")))
    click.echo(wrapped(f"rowcast: {kind}: {text}", sys.stderr), err=True)


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Turn these signals into SystemExit, so that `convert` removes its temporary files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    warnings.showwarning = lambda message, *_: _say("warning", message)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        rowcast(prog_name="rowcast", standalone_mode=False)
        return
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        if len(sys.argv) == 1:
            error.show()
        else:
            _say("error", f"{error.format_message()} Try --help.")
    except OSError as error:
        _say(
            "error",
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error,
        )
    except (ValueError, TypeError) as error:
        _say("error", error)
    except MemoryError:
        _say("error", "out of memory")
    sys.exit(2)
