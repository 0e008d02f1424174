"""Schemas: fields, and how the text is written."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NoReturn

from rowcast import _core, _json, _token_fields
from rowcast._errors import policy_of, report
from rowcast._fields import Field, source_of
from rowcast._files import Files, StorageOptions, open_files
from rowcast._hints import READING_HINTS, hints_for, refuses_foreign_names
from rowcast._outputs import Output, outputs_of
from rowcast._stored_fields import field_from_json
from rowcast._tokenizers import Bound

OPTIONS = (
    "format",
    "delimiter",
    "quote",
    "header",
    "names",
    "width",
    "skip_rows",
    "skip_blank",
    "comment",
    "trim",
    "decimal",
    "encoding",
    "escape",
    "uneven",
    "replace_surrogates",
    "records",
    "partitions",
    "file_column",
    "union",
)
_OF_ANY_FORMAT = ("partitions", "file_column", "union")


def _is_by_name(field: Field) -> bool:
    columns = field._to_json()["columns"]
    return all(
        isinstance(each, str) for each in (columns if isinstance(columns, list) else [columns])
    )


def dialect_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """Check the names of a schema's options, and return those that are set, ready for JSON."""
    for name in options:
        if name not in OPTIONS:
            hint = READING_HINTS.get(name, "")
            start = f"unknown option {name!r}{hints_for(options)}"
            raise TypeError(f"{start}; {hint}a schema's options are {', '.join(OPTIONS)}")
    dialect = {name: value for name, value in options.items() if value is not None}
    names = dialect.get("names")
    if isinstance(names, Iterable) and not isinstance(names, str | bytes):
        dialect["names"] = list(names)
    return dialect


class Schema:
    """Named fields, and the dialect in which the text is written.

    A schema is immutable, and can be compared and pickled. Each option is also an attribute.

    For files, an option that is left as None is detected from the start of each file. For lines in
    memory, nothing is detected.

    Args:
        fields: A dict from each output's name to its field, such as `{"y": rc.Number(0)}`.
        delimiter: The text between two cells: one byte or several, or r"\\s+" for runs of spaces
            and tabs.
        quote: The character that encloses a cell, or "" for no quoting.
        header: Whether a file's first record names its columns.
        names: The columns' names, for lines and for files without a header.
        width: The number of columns in every record.
        skip_rows: The number of lines to skip at the top of each file.
        skip_blank: Whether to drop blank lines and rows of delimiters only.
        comment: Lines of a file that start with this are dropped.
        trim: Whether to remove spaces and tabs around cells.
        decimal: The decimal mark: "." or ",".
        encoding: The encoding of files and of `bytes` lines, if it is not UTF-8.
        escape: A character that makes the next character literal. It is never detected.
        uneven: Whether records may differ in width. Short records then get missing cells, and extra
            cells are ignored.
        format: "csv", "jsonl", "json" or "libsvm". For lines it is "csv" unless it is set.
        replace_surrogates: Whether half of a surrogate pair in JSON becomes U+FFFD. Otherwise it is
            an error.
        records: The dotted path of the array of records, in a JSON document that is an object.
        partitions: Whether folders named `key=value` give columns. If it is unset, they do so only
            for the keys that a field reads.
        file_column: The name of a column that holds the file's path.
        union: Whether a named column that a file lacks reads as missing values there. Otherwise it
            is an error.

    Example:
        ```python
        tabs = rc.Schema({"y": rc.Number(0), "site": rc.Text(1)}, delimiter="\\t")
        assert rc.decode(["1\\tnews"], tabs)["site"].tolist() == ["news"]
        ```
    """

    _native: _core.Schema

    @refuses_foreign_names
    def __init__(
        self,
        fields: Mapping[str, Field],
        *,
        delimiter: str | bytes | None = None,
        quote: str | None = None,
        header: bool | None = None,
        names: Iterable[str] | None = None,
        width: int | None = None,
        skip_rows: int | None = None,
        skip_blank: bool | None = None,
        comment: str | None = None,
        trim: bool | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        escape: str | None = None,
        uneven: bool | None = None,
        format: Literal["csv", "jsonl", "json", "libsvm"] | None = None,
        replace_surrogates: bool | None = None,
        records: str | None = None,
        partitions: bool | None = None,
        file_column: str | None = None,
        union: bool | None = None,
    ) -> None:
        arguments = locals()
        dialect = dialect_of({name: arguments[name] for name in OPTIONS})
        if not isinstance(fields, Mapping):
            raise TypeError('fields must be a dict such as {"label": rc.Number(0)}')
        for name, field in fields.items():
            if not isinstance(name, str) or not isinstance(field, Field):
                raise TypeError(f"fields must map names to fields, not {name!r} to {field!r}")
        stored = [{"name": name, **field._as_written()} for name, field in fields.items()]
        text = _json.dumps({"version": 1, **dialect, "fields": stored})
        vars(self)["_native"] = _core.Schema.from_json(text)

    @classmethod
    def _wrap(cls, native: _core.Schema) -> "Schema":
        schema = object.__new__(cls)
        vars(schema)["_native"] = native
        return schema

    @classmethod
    def from_json(cls, text: str | bytes, *, tokenizers: Iterable[Any] = ()) -> "Schema":
        """Load a schema that `to_json` wrote, in this or an earlier release.

        Args:
            text: The JSON.
            tokenizers: The tokenizers of the schema's `Chat`, and of any `Tokens` that is not
                byte-level BPE. The JSON holds only their fingerprints.

        Example:
            ```python
            assert rc.Schema.from_json(schema.to_json()) == schema
            ```
        """
        text = text.decode() if isinstance(text, bytes) else text
        return cls._with_tokenizers(text, _token_fields.bind_stored(text, tokenizers))

    @classmethod
    def _with_tokenizers(cls, text: str, held: object) -> "Schema":
        """Load JSON that names tokenizers. `held` only keeps them alive for the core to find."""
        return cls._wrap(_core.Schema.from_json(text))

    def to_json(self) -> str:
        """Return the schema as JSON, with its vocabularies. Every later release can load it."""
        return self._native.to_json() if self._large_words else self._text

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        """The fields by name, in order."""
        stored = self._stored["fields"]
        held = {words.key(): words for words in self._large_words}
        readers = dict.fromkeys(_token_fields.KINDS, _token_fields.from_stored)
        return MappingProxyType(
            {
                each["name"]: readers.get(each["type"], field_from_json)(each, held)
                for each in stored
            }
        )

    def replace(self, fields: Mapping[str, Field | None] | None = None, **options: Any) -> "Schema":
        """Return a copy with some fields or options changed.

        With `format="jsonl"` or `"json"`, a schema for CSV loses the options that apply only to
        CSV. A model that was trained on CSV can then take JSON requests.

        Args:
            fields: Fields to add or change, by name. A name that is mapped to None drops that
                field, but the text is still expected to have its columns. For text that lacks them,
                use `without`.
            **options: Options of `Schema` to change.

        Example:
            ```python
            assert list(schema.replace({"y": None}, delimiter=";").fields) == ["x"]
            ```
        """
        dialect_of(options)
        changed = {**self.fields, **(fields or {})}
        if unknown := [
            name for name in changed if changed[name] is None and name not in self.fields
        ]:
            raise ValueError(f"the schema has no field named {unknown[0]!r}")
        dialect = {name: getattr(self, name) for name in OPTIONS}
        kept = {name: field for name, field in changed.items() if field is not None}
        if options.get("format") in ("jsonl", "json") and self._is_for_csv:
            # Fields that use positions still need `names`, which maps those to JSON's keys.
            by_name = all(map(_is_by_name, kept.values()))
            if "names" not in options:
                self._check_spelled_as_in_header()
            dialect = {
                name: dialect[name] for name in (*_OF_ANY_FORMAT, *["names"] * (not by_name))
            }
        return Schema(kept, **dialect | options)

    def _check_spelled_as_in_header(self) -> None:
        """Refuse a field whose column name differs from the header's in case or padding.

        CSV finds such a column, but JSON would miss the key and silently give the default.
        """
        spellings = {name.strip().lower(): name for name in self.names or ()}
        for name in sorted(self._column_names - set(self.names or ())):
            if written := spellings.get(name.strip().lower()):
                raise ValueError(
                    f"a field reads {name!r}, which the header spells {written!r}, and JSON's keys "
                    "match exactly; spell it alike, or pass names=None if requests have the "
                    "field's spelling"
                )

    def without(self, name: str | Iterable[str]) -> "Schema":
        """Return the schema for lines that lack the columns of some fields.

        Use it for serving, where a request has no label.

        Args:
            name: The name of a field, or a list of names.

        Example:
            ```python
            requests = schema.resolve("clicks.csv").without("y")
            assert rc.decode(["31,news"], requests)["x"].tolist() == [[31]]
            ```
        """
        native = self._native
        for each in name if isinstance(name, Iterable) and not isinstance(name, str) else [name]:
            native = native.without(field_name(each))
        return self._wrap(native)

    def resolve(self, files: Files, *, storage_options: StorageOptions = None) -> "Schema":
        """Return a copy whose unset options are detected from these files.

        An option on which the files differ stays unset.

        Args:
            files: A path, glob, folder, URL or binary file object, or a list of them.
            storage_options: Options for fsspec, which opens URLs.

        Example:
            ```python
            assert schema.resolve("clicks.csv").delimiter == ","
            ```
        """
        native, notices = _core.resolve(open_files(files, storage_options), self._native)
        report(notices)
        return self._wrap(native)

    @cached_property
    def _text(self) -> str:
        """The schema's JSON, with each large vocabulary replaced by its key."""
        return self._native.outline()

    @cached_property
    def _large_words(self) -> list[_core.Words]:
        return _core.Words.large_ones(self._native)

    @cached_property
    def _tokenizers(self) -> dict[str, Bound]:
        names = [field["name"] for field in self._stored["fields"] if "tokenizer" in field]
        return {name: vars(self.fields[name])["_bound"] for name in names}

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return dict(json.loads(self._text))

    @property
    def _is_for_csv(self) -> bool:
        """Whether it has an option that no other format takes."""
        return self.format in (None, "csv") and self._native.has_option_of_csv()

    @cached_property
    def _column_names(self) -> set[str]:
        given = (field["columns"] for field in self._stored["fields"])
        listed = (columns if isinstance(columns, list) else [columns] for columns in given)
        return {column for columns in listed for column in columns if isinstance(column, str)}

    @cached_property
    def _decoders(self) -> dict[str, _core.Decoder]:
        return {}

    @cached_property
    def _described(self) -> dict[str, list[Output]]:
        return {}

    @cached_property
    def _for_str(self) -> "Schema":
        """The schema without its `encoding`, for lines that are already `str`."""
        return self.from_json(json.dumps({**self._stored, "encoding": None}))

    def _decoder(self, on_error: str) -> _core.Decoder:
        """The plan for lines in memory, compiled once."""
        if on_error not in self._decoders:
            self._decoders[on_error] = _core.Decoder(self._native, policy_of(on_error))
        return self._decoders[on_error]

    def _outputs(self, on_error: str) -> list[Output]:
        """Describe the outputs for lines in memory. Cached, since eager ops ask at each call."""
        if on_error not in self._described:
            self._described[on_error] = outputs_of(self._decoder(on_error).outputs())
        return self._described[on_error]

    def __getattr__(self, name: str) -> Any:
        if name not in OPTIONS:
            raise AttributeError(f"'Schema' object has no attribute {name!r}")
        return _json.read_text(self._stored.get(name))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Schema is immutable; make another")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._tokenizers:
            return Schema._with_tokenizers, (self.to_json(), self._tokenizers)
        return Schema.from_json, (self.to_json(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        """Python to paste and edit, given `import rowcast as rc`."""
        fields = "".join(f"        {name!r}: {field!r},\n" for name, field in self.fields.items())
        options = "".join(
            f"    {name}={source_of(getattr(self, name))},\n"
            for name in OPTIONS
            if name in self._stored
        )
        return f"rc.Schema(\n    {{\n{fields}    }},\n{options})"


def field_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(f"expected the name of one field, not {name!r}")
    return name


def check_schema(schema: object) -> Schema:
    if not isinstance(schema, Schema):
        raise TypeError(
            f"schema must be a rowcast.Schema, not {type(schema).__name__}; "
            "rc.infer(files) makes one"
        )
    return schema
