"""What a user says of files that have no schema."""

from collections.abc import Mapping
from typing import Any

from rowcast import _core, _json
from rowcast._errors import report
from rowcast._fields import words_of
from rowcast._progress import Progress
from rowcast._schema import Schema, dialect_of


def inference_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, for JSON."""
    dialect = dict(options)
    na = dialect.pop("na", None)
    words = (
        {} if na is None else {"na": [w if isinstance(w, bytes) else str(w) for w in words_of(na)]}
    )
    return {**dialect_of(dialect), **words}


def infer_schema(files: _core.Files, options: Mapping[str, Any], fully: bool = False) -> Schema:
    """From a sample, or from every cell."""
    with Progress(files, None if fully else False) as bar:
        native, notices = _core.infer(files, _json.dumps(inference_of(options)), fully, bar.tick)
    report(notices)
    return Schema._wrap(native)
