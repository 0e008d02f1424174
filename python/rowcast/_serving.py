"""The checks that every kind of export makes of a schema and its options."""

from collections.abc import Iterable

from rowcast._errors import OnError
from rowcast._schema import Schema, check_schema
from rowcast._tokenizers import IN_PYTHON


def check_settled(schema: Schema) -> None:
    """Refuse a schema that a saved model could not decode as training did.

    That is one whose tokenizer needs Python, or one that leaves a relevant option to detection.
    """
    for name, bound in check_schema(schema)._tokenizers.items():
        if bound.native.description().startswith(IN_PYTHON):
            raise ValueError(
                f"field {name!r} is a Chat, or has a tokenizer that is not byte-level BPE, so it "
                "needs Python, which a saved model lacks; tokenise before the model"
            )
    if schema.format not in (None, "csv"):
        return
    kinds = {field["type"] for field in schema._stored["fields"]}
    matters = {
        "delimiter": True,
        "trim": bool(kinds - {"number", "digits", "time"}),
        "decimal": "number" in kinds and schema.delimiter != ",",
    }
    if unset := [name for name in matters if matters[name] and getattr(schema, name) is None]:
        raise ValueError(
            f"the schema leaves {', '.join(unset)} to be detected, and lines get no detection; "
            "use schema.resolve(training_files), or set each"
        )


def check_export(
    schema: Schema, on_error: OnError, passthrough: Iterable[str], features: str | None
) -> list[str]:
    """Check an export's arguments, and return the names of the fields to pass through."""
    check_settled(schema)
    if on_error == "skip":
        raise ValueError('with on_error="skip" answers would not line up with lines; use "mask"')
    passed = [passthrough] if isinstance(passthrough, str) else list(passthrough)
    dense = [output.name for output in schema._outputs("raise") if not output.ragged]
    if unfit := [name for name in passed if name not in dense]:
        raise ValueError(
            f"passthrough takes fields that are not ragged, such as {dense[:20]}, not {unfit[0]!r}"
        )
    if features is not None and features not in schema.fields:
        raise ValueError(f"features={features!r} is none of the fields {list(schema.fields)[:20]}")
    return passed
